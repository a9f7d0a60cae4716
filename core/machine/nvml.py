"""The driver's own account of the GPUs. This module alone meets NVML's errors and versions."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pynvml

from cudamend.core.snapshot import Driver, DriverState, Gpu

_STATES: dict[int, DriverState] = {9: "not-loaded", 12: "absent", 18: "mismatch", 28: "no-gpu"}


class Usage(NamedTuple):
    gpu: Gpu
    memory_used: int | None
    load: int | None
    temperature: int | None
    processes: dict[int, int | None] | None  # memory by PID; None if they cannot be listed


def _ask(function: Callable[..., Any], *arguments: Any) -> Any:
    """One field, or None. Old and odd drivers raise more than NVMLError."""
    try:
        return function(*arguments)
    except Exception:
        return None


@contextlib.contextmanager
def _session() -> Iterator[list[Any]]:
    # Shutting down each time lets a laptop's GPU sleep, and survives a driver update.
    pynvml.nvmlInit()
    try:
        count = pynvml.nvmlDeviceGetCount()
        yield [_ask(pynvml.nvmlDeviceGetHandleByIndex, index) for index in range(count)]
    finally:
        _ask(pynvml.nvmlShutdown)


def driver_and_gpus() -> tuple[Driver, tuple[Gpu, ...]]:
    try:
        with _session() as handles:
            cuda = _ask(pynvml.nvmlSystemGetCudaDriverVersion)
            driver = Driver(
                state="working" if handles else "no-gpu",
                version=_ask(pynvml.nvmlSystemGetDriverVersion),
                cuda=f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else None,
            )
            return driver, tuple(map(_gpu, handles))
    except pynvml.NVMLError as error:
        return Driver(_STATES.get(error.value, "failed"), error=str(error)), ()


def usage() -> list[Usage] | None:
    """None while the driver does not answer."""
    try:
        with _session() as handles:
            return [_usage(handle) for handle in handles if handle]
    except pynvml.NVMLError:
        return None


def _gpu(handle: Any) -> Gpu:
    if handle is None:
        return Gpu()
    capability = _ask(pynvml.nvmlDeviceGetCudaComputeCapability, handle)
    memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    return Gpu(
        uuid=_ask(pynvml.nvmlDeviceGetUUID, handle),
        name=_ask(pynvml.nvmlDeviceGetName, handle),
        compute_capability=f"{capability[0]}.{capability[1]}" if capability else None,
        memory_total=memory.total if memory else None,
    )


def _usage(handle: Any) -> Usage:
    memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    rates = _ask(pynvml.nvmlDeviceGetUtilizationRates, handle)
    lists = [
        _ask(pynvml.nvmlDeviceGetGraphicsRunningProcesses, handle),
        _ask(pynvml.nvmlDeviceGetComputeRunningProcesses, handle),
    ]
    # A process in both lists holds its memory once.
    processes = {row.pid: row.usedGpuMemory for rows in lists for row in rows or ()}
    return Usage(
        gpu=_gpu(handle),
        memory_used=memory.total - memory.free if memory else None,
        load=rates.gpu if rates else None,
        temperature=_ask(pynvml.nvmlDeviceGetTemperature, handle, pynvml.NVML_TEMPERATURE_GPU),
        processes=None if lists == [None, None] else processes,
    )
