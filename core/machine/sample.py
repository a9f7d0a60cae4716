"""One reading of each GPU's memory and of the processes that hold it."""

import contextlib
import os
from dataclasses import dataclass

import psutil

from cudamend.core.machine import nvml
from cudamend.core.snapshot import Gpu


@dataclass(frozen=True)
class Holder:
    pid: int
    name: str
    memory: int | None


@dataclass(frozen=True)
class Reading:
    gpu: Gpu
    memory_used: int | None
    load: int | None
    temperature: int | None
    holders: tuple[Holder, ...] | None  # largest first; None if they cannot be listed


def sample() -> list[Reading] | None:
    """None while the driver does not answer."""
    usages = nvml.usage()
    if usages is None:
        return None
    return [
        Reading(u.gpu, u.memory_used, u.load, u.temperature, _holders(u.processes)) for u in usages
    ]


def _holders(processes: dict[int, int | None] | None) -> tuple[Holder, ...] | None:
    if processes is None:
        return None
    holders = (Holder(pid, _name(pid), memory) for pid, memory in processes.items())
    return tuple(sorted(holders, key=lambda holder: (-(holder.memory or 0), holder.name)))


def _name(pid: int) -> str:
    """A Python goes by the name of its script."""
    name = f"process {pid}"
    with contextlib.suppress(psutil.Error, OverflowError):
        process = psutil.Process(pid)
        name = process.name()
        for argument in process.cmdline()[1:] if name.lower().startswith("python") else ():
            if argument.startswith("ipykernel"):
                return "Jupyter kernel"
            if argument.endswith(".py"):
                return os.path.basename(argument)
    return name
