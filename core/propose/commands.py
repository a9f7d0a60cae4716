"""The commands that install a set, ready to copy into a terminal."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from cudamend.core import versions
from cudamend.core.catalog import Supply
from cudamend.core.paths import PathRules
from cudamend.core.predict.orders import is_store_python
from cudamend.core.propose.target import Target
from cudamend.core.snapshot import PythonEnvironment

OLDEST_FROM_UV = "3.8"


def name_for(tensorflow: str) -> str:
    return "tf" + versions.short(tensorflow).replace(".", "")


def usable(environment: PythonEnvironment) -> bool:
    bits = environment.executable.bits if environment.executable else None
    return not environment.problem and bits != 32 and not is_store_python(environment)


def bases(target: Target) -> dict[str, PythonEnvironment]:
    """A Python of each version at hand, from which a new environment can be made."""
    return {
        versions.short(e.version): e for e in reversed(target.pythons) if e.version and usable(e)
    }


def takes_packages(paths: PathRules, environment: PythonEnvironment) -> bool:
    """A system's Python is left alone, as are the packages that `pip install --user` shares."""
    site = environment.site
    return bool(usable(environment) and site and paths.contains(environment.prefix, site))


@dataclass(frozen=True)
class Recipe:
    target: Target
    tensorflow: str
    python: str
    packages: tuple[str, ...]
    supply: Supply
    needs_pin: bool  # this TensorFlow does not look into NVIDIA's wheels by itself

    def into(self, environment: PythonEnvironment) -> Iterator[str]:
        python, kind = environment.python, environment.kind
        present = {
            name
            for framework in environment.frameworks
            for name in (framework.distribution, *framework.overwritten)
            if name and framework.name == "tensorflow"
        }
        # They share one folder, so removing one breaks the others: if one goes, all must.
        if present - {re.split(r"[\[=]", self.packages[0])[0]}:
            yes = () if kind == "uv" else ("-y",)
            yield self._pip(python, kind, "uninstall", *yes, *sorted(present))
        yield from self._fill(python, kind)

    def afresh(self) -> Iterator[str]:
        name = name_for(self.tensorflow)
        windows, base = self.target.system == "windows", bases(self.target).get(self.python)
        has_conda = any(other.kind == "conda" for other in self.target.pythons)
        if self._conda or (
            not base and (has_conda or not versions.at_least(self.python, OLDEST_FROM_UV))
        ):
            python = f"python={self.python}"
            yield self._line("conda", "create", "-y", "-n", name, python, "pip", *self._conda)
            yield self._line("conda", "activate", name)
            yield from self._fill("python", "conda")
            return
        if base:
            yield self._line(base.python, "-m", "venv", name)
        else:  # uv fetches the Python itself
            uv = ("py", "-m", "uv") if windows else ("pipx", "run", "uv")
            yield from ["py -m pip install uv"] if windows else []
            yield self._line(*uv, "venv", "--seed", "--python", self.python, name)
        python = rf"{name}\Scripts\python.exe" if windows else f"{name}/bin/python"
        yield from self._fill(python, "venv")

    @property
    def _conda(self) -> tuple[str, ...]:
        supply = self.supply
        return ("-c", supply.channel, *supply.packages) if supply.route == "conda" else ()

    def _fill(self, python: str, kind: str) -> Iterator[str]:
        yield self._pip(python, kind, "install", *self.packages)
        if self.needs_pin or self._conda:
            yield self._line("cudamend", "fix", "--python", python)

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
