"""Where the user's variables are kept: the registry on Windows, a start-up file on Linux."""

import os
from collections.abc import Iterable
from typing import Protocol

from cudamend.core import variables
from cudamend.core.changes.change import Change, State
from cudamend.core.machine import host
from cudamend.core.machine.registry_store import RegistryStore
from cudamend.core.machine.shell_store import ShellStore
from cudamend.core.snapshot import Variables


class Store(Protocol):
    def read(self, process: dict[str, str], also: set[str]) -> Variables:
        """The relevant variables and those named in `also`."""

    def locations(self) -> list[str]:
        """What a change writes to."""

    def cautions(self, change: Change) -> list[str]:
        """What could keep the change from having its effect."""

    def state(self, change: Change) -> State: ...

    def current(self, change: Change) -> str | None:
        """What stands there now, for showing a conflict."""

    def write(self, change: Change, state: State) -> None:
        """Bring about the change's "before" or "after". Doing so twice does no harm."""

    def announce(self) -> None:
        """Make new programs see what was written."""


def open_store() -> Store:
    return RegistryStore() if host.IS_WINDOWS else ShellStore()


def process_variables(also: Iterable[str] = ()) -> dict[str, str]:
    wanted = set(map(host.PATHS.variable, also))
    return {n: v for n, v in sorted(os.environ.items()) if variables.is_relevant(n) or n in wanted}


def read_variables(also: Iterable[str] = ()) -> Variables:
    wanted = set(map(host.PATHS.variable, also))
    return open_store().read(process_variables(wanted), wanted)
