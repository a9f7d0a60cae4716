"""Sample the GPUs and those who hold their memory, through whatever happens to the driver."""

import threading
import time
from collections.abc import Callable

from cudamend.core.machine import host, nvml, pci
from cudamend.core.machine.live import usage
from cudamend.core.machine.live.ledger import Ledger, Page, Share
from cudamend.core.machine.live.roster import Entry, Roster
from cudamend.core.machine.live.usage import Usage
from cudamend.core.monitor import words
from cudamend.core.monitor.readings import NEARLY_FULL, QUIET_LOAD, Holder, Reading, Sample, State
from cudamend.core.snapshot import Driver, Gpu

PATIENCE = 15.0
HUNG = Driver("failed", error="it has hung")
_SPILL = 512 * 2**20  # every process keeps a little in system memory on purpose
_ASLEEP = "Asleep, to save power. cudamend leaves it so until a program wakes it."


class Sampler:
    def __init__(self, wake: bool = False, clock: Callable[[], float] = time.monotonic) -> None:
        self._wake, self._clock = wake, clock
        self._lock = threading.Lock()
        self._connection = nvml.Connection()
        self._ledger = Ledger()
        self._roster = Roster()
        self._sleeping: list[pci.Address] = []
        self._known: dict[pci.Address, Gpu] = {}  # to name a card while it sleeps
        self._asked = time.time() - 2

    @property
    def is_connected(self) -> bool:
        return self._connection.is_open

    def release(self) -> None:
        """Let go of the driver until the next sample."""
        with self._lock:
            self._connection.close()

    def close(self) -> None:
        self.release()
        with self._lock:
            self._ledger.close()

    def sample(self) -> Sample:
        with self._lock:
            now = self._clock()
            try:
                cards = self._cards()
            except nvml.DriverError as error:
                self._connection.close()
                return Sample(now, driver=error.driver)
            if not cards:
                self._connection.close()
                return Sample(now, driver=Driver("no-gpu"))
            return Sample(now, self._readings(cards, now))

    def _cards(self) -> list[list[Usage]]:
        awake: list[pci.Address] | None = None
        # A card that we are connected to cannot have fallen asleep.
        if not self._wake and (self._sleeping or not self._connection.is_open):
            power = pci.asleep()
            self._sleeping = [address for address in power if power[address]]
            awake = [address for address in power if not power[address]] if self._sleeping else None
        cards = []
        if awake == []:
            self._connection.close()
        else:
            self._connection.open()
            since, self._asked = self._asked, time.time()
            cards = usage.read(since, awake)
            if any(card[0].stale for card in cards):
                self._connection.close()
            self._known |= {c[0].address: c[0].gpu for c in cards if c[0].address and c[0].gpu.uuid}
        if self._sleeping:
            cards += [[Usage(self._known.get(a, Gpu()), a)] for a in self._sleeping]
            cards.sort(key=lambda card: card[0].address or ())  # as NVML numbers them
        return cards

    def _readings(self, cards: list[list[Usage]], now: float) -> tuple[Reading, ...]:
        numbered = [(number, one) for number, card in enumerate(cards) for one in card]
        usages = [one for _, one in numbered]
        states = [self._state(one) for one in usages]
        counted = host.system() == "windows" and "awake" in states
        pages = self._ledger.read(usages, now) if counted else [Page({}, {})] * len(usages)
        shares = [_shares(one, page) for one, page in zip(usages, pages, strict=True)]
        loads = [(one.loads or {}) | page.loads for one, page in zip(usages, pages, strict=True)]
        working = {pid for load in loads for pid in load}
        for one, held, load in zip(usages, shares, loads, strict=True):
            # The card's work is somebody's. If the driver does not say whose, no one is idle.
            explained = max(QUIET_LOAD, 4 * sum(load.values()))  # the two are measured apart
            if (not load) if one.load is None else one.load > explained:
                working.update(held or ())
        pids = {pid for held in shares for pid in held or ()}
        entries = self._roster.update(pids, working, now, complete=set(states) == {"awake"})
        readings = []
        for index, (number, one) in enumerate(numbered):
            holders = _holders(one, shares[index], loads[index], entries, now)
            place = f"{number}" if one.part is None else f"{number}.{one.part}"
            name = one.gpu.name.removeprefix("NVIDIA ") if one.gpu.name else "NVIDIA GPU"
            awake = states[index] == "awake"
            readings.append(
                Reading(
                    key=one.gpu.uuid or place,
                    label=f"GPU {place}: {name}" if len(numbered) > 1 else name,
                    gpu=one.gpu,
                    state=states[index],
                    memory_used=one.memory_used,
                    load=one.load,
                    temperature=one.temperature,
                    power=one.power,
                    power_limit=one.power_limit,
                    throttles=words.throttles(one.throttles),
                    holders=holders if awake else None,
                    notes=_notes(one, pages[index], holders) if awake else (one.fault or _ASLEEP,),
                )
            )
        return tuple(readings)

    def _state(self, one: Usage) -> State:
        return "failed" if one.fault else "asleep" if one.address in self._sleeping else "awake"


def _shares(one: Usage, page: Page) -> dict[int, Share] | None:
    """NVML's figure where it has one, and otherwise Windows'."""
    if one.processes is None and not page.shares:
        return None
    shares = dict(page.shares)
    for pid, memory in (one.processes or {}).items():
        counted = shares.get(pid, Share(None))
        shares[pid] = Share(memory, False, counted.shared_memory) if memory else counted
    listed = one.processes or {}
    # Windows has a row for every process that ever drew a window, most of them empty.
    return {
        pid: share
        for pid, share in shares.items()
        if share.memory or (share.memory is None and pid in listed) or _holds_much_ram(share)
    }


def _holds_much_ram(share: Share) -> bool:
    return (share.shared_memory or 0) >= _SPILL


def _holders(
    one: Usage,
    shares: dict[int, Share] | None,
    loads: dict[int, int],
    entries: dict[int, Entry],
    now: float,
) -> tuple[Holder, ...] | None:
    if shares is None:
        return None
    full = (one.memory_used or 0) >= NEARLY_FULL * (one.gpu.memory_total or float("inf"))
    holders = [
        Holder(
            program=entry.program,
            memory=share.memory,
            over_reported=share.over_reported,
            shared_memory=share.shared_memory,
            spilling=full and _holds_much_ram(share),
            load=loads.get(pid),
            idle_for=None if entry.idle_since is None else now - entry.idle_since,
        )
        for pid, share in shares.items()
        if (entry := entries.get(pid))
    ]
    holders.sort(key=lambda h: (-(h.memory or 0), h.program.system, h.program.name, h.program.pid))
    return tuple(holders)


def _notes(one: Usage, page: Page, holders: tuple[Holder, ...] | None) -> tuple[str, ...]:
    notes = ["The driver does not report this GPU's memory."] if one.memory_used is None else []
    unmeasured = any(holder.memory is None for holder in holders or ())
    if host.system() == "wsl" and (unmeasured or not holders):
        notes.append(
            "WSL does not say how much each process holds, and may list none. The total includes "
            "Windows' programs: run cudamend on Windows to see those."
        )
    elif page.why_not and (unmeasured or not holders):
        notes.append(page.why_not)
    elif holders is None:
        notes.append("The driver does not list this GPU's processes.")
    elif unmeasured:
        notes.append("The driver does not say how much some of these processes hold.")
    if any(holder.over_reported for holder in holders or ()):
        notes.append(
            "A figure marked ? is more than the whole card has in use. Windows is known to "
            "over-report like this, so do not trust it."
        )
    return tuple(notes)
