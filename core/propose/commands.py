"""The commands that install a set, ready to copy into a terminal."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from cudamend.core import versions
from cudamend.core.catalog import Supply
from cudamend.core.predict.orders import is_store_python
from cudamend.core.propose.target import Target
from cudamend.core.snapshot import PythonEnvironment

ENTER_WSL = ("wsl --install", "wsl")
_OLDEST_FROM_UV = "3.8"


def _usable(environment: PythonEnvironment) -> bool:
    bits = environment.executable.bits if environment.executable else None
    return not environment.problem and bits != 32 and not is_store_python(environment)


def can_install_into(environment: PythonEnvironment, supply: Supply) -> bool:
    if supply.route == "conda":
        return environment.kind == "conda" and not environment.name.startswith("base (")
    # The system's Python and uv's own downloads refuse pip.
    managed = environment.prefix == "/usr" or "cpython-" in environment.prefix
    return _usable(environment) and not managed


@dataclass(frozen=True)
class Recipe:
    target: Target
    tensorflow: str
    python: str
    packages: tuple[str, ...]
    supply: Supply
    needs_path: bool  # this TensorFlow does not look into NVIDIA's wheels by itself

    def into(self, environment: PythonEnvironment) -> Iterator[str]:
        if self._conda:
            yield self._line("conda", "activate", environment.prefix)
            yield self._line("conda", "install", *self._conda)
        wanted = re.split(r"[\[=]", self.packages[0])[0]
        for framework in environment.frameworks:
            # Every TensorFlow package unpacks into one folder, so another one has to go first.
            if framework.name == "tensorflow" and framework.distribution not in (wanted, None):
                yield self._pip(
                    environment.python, environment.kind, "uninstall", framework.distribution or ""
                )
        yield from self._fill(environment.python, environment.kind)

    def afresh(self) -> Iterator[str]:
        name = "tf" + versions.short(self.tensorflow).replace(".", "")
        windows, pythons = self.target.system == "windows", self.target.pythons
        bases = [
            e for e in pythons if _usable(e) and versions.short(e.version or "") == self.python
        ]
        by_conda = any(e.kind == "conda" for e in pythons) or not versions.at_least(
            self.python, _OLDEST_FROM_UV
        )
        if self._conda or (by_conda and not bases):
            yield self._line(
                "conda", "create", "-n", name, f"python={self.python}", "pip", *self._conda
            )
            yield self._line("conda", "activate", name)
            yield from self._fill("python", "conda")
            return
        if bases:
            yield self._line(bases[0].python, "-m", "venv", name)
        else:  # uv fetches the Python itself
            uv = ("py", "-m", "uv") if windows else ("pipx", "run", "uv")
            yield from ["py -m pip install uv"] if windows else []
            yield self._line(*uv, "venv", "--seed", "--python", self.python, name)
        yield from self._fill(
            rf"{name}\Scripts\python.exe" if windows else f"{name}/bin/python", "venv"
        )

    @property
    def _conda(self) -> tuple[str, ...]:
        supply = self.supply
        return ("-c", supply.channel, *supply.packages) if supply.route == "conda" else ()

    def _fill(self, python: str, kind: str) -> Iterator[str]:
        yield self._pip(python, kind, "install", *self.packages)
        if self.needs_path:
            yield self._line("cudamend", "fix", "--python", python)
        elif self._conda and self.target.system != "windows":
            yield 'conda env config vars set LD_LIBRARY_PATH="$CONDA_PREFIX/lib"'

    def _pip(self, python: str, kind: str, action: str, *packages: str) -> str:
        if kind == "uv":  # its environments have no pip
            return self._line("uv", "pip", action, "--python", python, *packages)
        return self._line(python, "-m", "pip", action, *packages)

    def _line(self, *words: str) -> str:
        if self.target.system != "windows":
            return shlex.join(words)
        return " ".join(
            word if re.fullmatch(r"[\w.:\\=-]+", word) else f'"{word}"' for word in words
        )
