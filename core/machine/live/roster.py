"""The processes on the GPUs, followed from one sample to the next."""

from collections.abc import Collection
from dataclasses import dataclass

import psutil

from cudamend.core.machine.live.programs import field, identify
from cudamend.core.monitor.readings import Program

_BUSY_SHARE = 0.02  # of one core
_CLOCK_TICKS = 0.05  # seconds: CPU time is counted in coarse steps


@dataclass
class Entry:
    program: Program
    seen: float
    cpu_time: float | None = None
    idle_since: float | None = None


class Roster:
    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}

    def update(
        self, pids: Collection[int], maybe_working: set[int], now: float
    ) -> dict[int, Entry]:
        """A process is idle while it does no work on a GPU, and next to none on the CPU."""
        entries, ended = {}, {}
        for pid in pids:
            entry = self._entries.get(pid)
            process = entry and entry.program.handle
            if isinstance(process, psutil.Process):
                if not process.is_running():
                    if not psutil.pid_exists(pid):
                        ended[pid] = self._entries[pid]  # the driver lists it a moment longer
                        continue
                    entry = None  # its PID has gone to another
            elif entry and psutil.pid_exists(pid):
                entry = None
            entry = entries[pid] = entry or Entry(identify(pid), now)
            _time(entry, pid in maybe_working, now)
        self._entries = entries | ended
        return entries


def _time(entry: Entry, maybe_working: bool, now: float) -> None:
    process = entry.program.handle
    if entry.program.system or not isinstance(process, psutil.Process):
        return
    times = field(process.cpu_times)
    spent = times.user + times.system if times else None
    allowance = _CLOCK_TICKS + _BUSY_SHARE * (now - entry.seen)
    quiet = spent is not None and entry.cpu_time is not None and spent - entry.cpu_time <= allowance
    if maybe_working or not quiet:
        entry.idle_since = None
    elif entry.idle_since is None:
        entry.idle_since = entry.seen
    entry.seen, entry.cpu_time = now, spent
