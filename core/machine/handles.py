"""For each kind of change: how it stands on this computer, and bringing it about or back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cudamend.core.changes.change import AnyChange, Change, PackageChange, PinChange, State
from cudamend.core.errors import InputError, NewerFormatError
from cudamend.core.machine import pin_store
from cudamend.core.machine.children import Watch
from cudamend.core.machine.install.building import Building
from cudamend.core.machine.install.swap import Swap
from cudamend.core.machine.store import open_store


class Handle(Protocol):
    def state(self) -> State: ...

    def current(self) -> str | None:
        """What stands there now, for showing a conflict."""

    def need_undoable(self) -> None:
        """Raise if going back now would do harm."""
        return

    def write(self, goal: State, watch: Watch) -> None:
        """Bring about "before" or "after". Going back can be repeated, from any point."""


@dataclass(frozen=True)
class _Variable(Handle):
    change: Change

    def state(self) -> State:
        return open_store().state(self.change)

    def current(self) -> str | None:
        return open_store().current(self.change)

    def write(self, goal: State, watch: Watch) -> None:
        open_store().write(self.change, goal)


@dataclass(frozen=True)
class _Pin(Handle):
    change: PinChange

    def state(self) -> State:
        site = Path(self.change.site)
        try:
            pin = pin_store.read(site)
        except NewerFormatError:
            raise
        except InputError:
            return "partial"
        if pin == self.change.before or not site.is_dir():
            return "before"
        return "after" if pin == self.change.after else "other"

    def current(self) -> str:
        return "another pin" if pin_store.is_in(Path(self.change.site)) else "removed"

    def write(self, goal: State, watch: Watch) -> None:
        change = self.change
        pin = change.after if goal == "after" else change.before
        pin_store.write(Path(change.site), change.prefix, pin)


def handle(change: AnyChange) -> Handle:
    if isinstance(change, Change):
        return _Variable(change)
    if isinstance(change, PinChange):
        return _Pin(change)
    return Swap(change) if isinstance(change, PackageChange) else Building(change)
