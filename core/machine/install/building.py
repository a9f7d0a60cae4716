"""Building a whole environment, and removing it again."""

import contextlib
import os
from pathlib import Path

from cudamend.core import stored
from cudamend.core.changes.change import EnvironmentChange, State
from cudamend.core.changes.jobs import OWN_PYTHON
from cudamend.core.errors import CudamendError
from cudamend.core.machine import children, environment, host, reading
from cudamend.core.machine.children import Watch
from cudamend.core.machine.install import files, installed, pip_settings, precautions, uv
from cudamend.core.predict.places import CONDA_FOLDERS

# What an environment has at its top, beside what its packages' records name.
_ITS_OWN = {
    *(("Scripts", "Lib", "Include") if host.IS_WINDOWS else ("bin", "lib", "lib64", "include")),
    *("pyvenv.cfg", ".gitignore", "CACHEDIR.TAG", ".lock", "conda-meta", ".cudamend", OWN_PYTHON),
    *("constraints.txt", pip_settings.FILE_NAME),
}


class Building:
    def __init__(self, change: EnvironmentChange) -> None:
        self._change, self._prefix = change, Path(change.prefix)
        # It says that the folder is ours to delete. It is empty until all is built.
        self._mark = self._prefix / f".cudamend-{change.token}"

    def state(self) -> State:
        if not self._mark.exists():
            return "partial" if self._kernel_is_ours() else "before"
        return "after" if reading.text(self._mark) else "partial"

    def current(self) -> None:
        return None

    def write(self, goal: State, watch: Watch) -> None:
        if goal == "after":
            self._build(watch)
        else:
            self._remove(watch)

    def _build(self, watch: Watch) -> None:
        change = self._change
        self._prefix.mkdir(parents=True, exist_ok=True)
        if any(self._prefix.iterdir()):
            raise CudamendError(f"{self._prefix} is no longer empty.")
        self._mark.touch()
        (self._with_conda if change.conda else self._with_uv)(watch)
        if change.constraints:
            constraints = self._prefix / "constraints.txt"
            constraints.write_text("\n".join([*change.constraints, ""]))
            # As a URL, since pip would split a path at its spaces.
            setting = f"[install]\nconstraint = {constraints.as_uri()}\n"
            (self._prefix / pip_settings.FILE_NAME).write_text(setting)
        self._add_kernel()
        self._mark.write_text("cudamend built this environment.\n")

    def _with_uv(self, watch: Watch) -> None:
        change, tool = self._change, uv.Uv(watch)
        base: str | Path | None = change.base
        if base is None:  # kept inside, so that the environment needs nothing of cudamend's
            home = self._prefix / OWN_PYTHON
            flags = ("--install-dir", home, "--no-bin", "--no-registry")
            tool.run(
                f"Fetching Python {change.version}", "python", "install", change.version, *flags
            )
            found = map(environment.python_in, reading.matches(home, f"cpython-{change.version}.*"))
            base = next(filter(None, found), None)
        if base is None:
            raise CudamendError(f"The download holds no Python {change.version}.")
        venv = ("venv", self._prefix, "--python", base, "--allow-existing", "--no-project")
        tool.run("Making the environment", *venv)
        command = ("pip", "install", "--python", change.python, *change.added)
        tool.run("Downloading the packages", *command)

    def _with_conda(self, watch: Watch) -> None:
        change = self._change
        # `conda create` refuses a folder that holds our mark. This makes it an empty environment.
        (self._prefix / "conda-meta").mkdir()
        (self._prefix / "conda-meta/history").touch()
        channel = ("--override-channels", "-c", change.channel) if change.channel else ()
        wanted = (f"python={change.version}", "pip", *change.conda_packages)
        variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
        own = {"PYTHONNOUSERSITE": "1", "PATH": self._path(variables.get("PATH", ""))}
        conda = (change.conda, "install", "-y", "-p", self._prefix, *channel, *wanted)
        pip = (change.python, "-m", "pip", "install", "--progress-bar=off", *change.added)
        for doing, command, more in (("Running conda", conda, {}), ("Running pip", pip, own)):
            watch.say(doing)
            result = children.run(command, variables | more, watch)
            if result.status:
                raise uv.failure(doing, result)

    def _path(self, rest: str) -> str:
        """An old conda Python on Windows finds its own DLLs only when activated."""
        folders = ("", *CONDA_FOLDERS) if host.IS_WINDOWS else ("bin",)
        return os.pathsep.join([*(str(self._prefix / folder) for folder in folders), rest])

    def _add_kernel(self) -> None:
        change = self._change
        kernel = {
            "argv": [change.python, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
            "display_name": change.kernel_title,
            "language": "python",
            "env": {"PATH": self._path("${PATH}")} if change.conda else {},
            "metadata": {"debugger": True, "cudamend": change.token},
        }
        Path(change.kernel).mkdir(parents=True)
        stored.write(Path(change.kernel, "kernel.json"), stored.encode(kernel))

    def _kernel_is_ours(self) -> bool:
        return self._change.token in reading.text(Path(self._change.kernel, "kernel.json"))

    def need_undoable(self) -> None:
        if self._mark.exists():
            precautions.need_no_running_python(self._change.prefix)

    def _recorded(self) -> set[str]:
        """What pip's and conda's packages put at the top. Anything else there is the user's."""
        prefix = self._prefix
        sites = reading.matches(prefix, "Lib/site-packages", "lib/python*/site-packages")
        packages = (one for site in sites for one in installed.in_site(str(site)).values())
        paths = [Path(os.path.normpath(file)) for one in packages for file in one.files()]
        for record in map(reading.json_object, reading.matches(prefix, "conda-meta/*.json")):
            paths += [Path(os.path.normpath(prefix / file)) for file in record.get("files", ())]
        inside = (path.relative_to(prefix) for path in paths if prefix in path.parents)
        return {path.parts[0] for path in inside} - _ITS_OWN

    def _remove(self, watch: Watch) -> None:
        if self._mark.exists():
            watch.progress(f"Removing {self._prefix}")
            root = files.deep(self._prefix)
            # The folders that hold the records go last, so that this can be repeated.
            for name in (*self._recorded(), *_ITS_OWN):
                files.delete(root / name)
            self._unregister()
            self._mark.unlink()
            with contextlib.suppress(OSError):
                self._prefix.rmdir()
        if self._kernel_is_ours():
            files.delete(Path(self._change.kernel))

    def _unregister(self) -> None:
        listing = Path.home() / ".conda/environments.txt"
        lines = reading.text(listing).splitlines()
        if self._change.prefix in lines:
            kept = "".join(f"{line}\n" for line in lines if line != self._change.prefix)
            stored.write(listing, kept.encode())
