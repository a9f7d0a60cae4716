"""What a set has to fit: taken from a scan, or from the user's own words."""

import re
from dataclasses import dataclass

from cudamend.core import catalog, gpu_support, versions
from cudamend.core.errors import InputError
from cudamend.core.predict.needs import needs_of
from cudamend.core.snapshot import Distribution, PythonEnvironment, Snapshot, System


@dataclass(frozen=True)
class Holds:
    """The versions that the user wants fixed."""

    tensorflow: str | None = None
    cuda: str | None = None
    python: str | None = None

    def __post_init__(self) -> None:
        for what, value in (
            ("TensorFlow", self.tensorflow),
            ("CUDA", self.cuda),
            ("Python", self.python),
        ):
            require_version(what, value)
        if wanted := self.tensorflow:
            known = [version for version, _ in catalog.releases()]
            series = [version for version in known if versions.agree(wanted, version)]
            if not series or not versions.at_least(series[-1], wanted):
                span = f"runs from {versions.short(known[0])} to {versions.short(known[-1])}"
                nearest = f"has that series up to {series[-1]}" if series else span
                raise InputError(f"The catalog has no TensorFlow {wanted}. It {nearest}.")


@dataclass(frozen=True)
class Target:
    system: System
    capability: str | None = None
    gpu: str | None = None
    driver: str | None = None
    environment: PythonEnvironment | None = None
    installed: str | None = None  # the environment's TensorFlow, if that is a CUDA build
    toolkits: tuple[str, ...] = ()
    pythons: tuple[PythonEnvironment, ...] = ()
    has_card: bool = True
    wsl: tuple[Distribution, ...] = ()


def from_snapshot(snapshot: Snapshot, environment: PythonEnvironment | None) -> Target:
    gpu = gpu_support.main_gpu(snapshot)
    installed = [
        framework.version
        for framework in (environment.frameworks if environment else ())
        if framework.name == "tensorflow" and needs_of(snapshot, framework).cuda_build
    ]
    return Target(
        system=snapshot.system,
        capability=gpu.compute_capability if gpu else None,
        gpu=gpu.name if gpu else None,
        driver=snapshot.driver.version,
        environment=environment,
        installed=next(iter(installed), None),
        toolkits=tuple(toolkit.version for toolkit in snapshot.toolkits if toolkit.version),
        pythons=snapshot.environments,
        has_card=gpu_support.has_card(snapshot),
        wsl=snapshot.wsl,
    )


def require_version(what: str, value: str | None) -> None:
    if value is not None and not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4}){0,3}", value):
        raise InputError(f"{value!r} is not a {what} version. Use numbers and dots only.")


def capability_of(gpu: str) -> str:
    """From "8.6", "sm_86" or a card's name."""
    if match := re.fullmatch(r"(?:sm_)?([2-9]|1\d)\.?(\d)", gpu.strip()):
        return f"{match[1]}.{match[2]}"
    name = re.sub(r"[\s_-]+", " ", gpu.upper()).strip()
    for pattern, capability in catalog.nvidia().cards.patterns:
        if re.search(pattern, name):
            return capability
    raise InputError(
        f"The catalog does not know the GPU {gpu!r}. Give its compute capability, such as 8.6."
    )
