"""A change as data. The journal stores these, so their fields are never renamed or removed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from msgspec import field

from cudamend.core.snapshot import Operation, Pin, Record

State = Literal["before", "after", "partial", "other"]

_WORDS = {
    "set": "Set {o.name} to {o.value}",
    "unset": "Unset {o.name}",
    "first": "Put {o.value} first on {o.name}",
    "last": "Add {o.value} to {o.name}",
    "remove": "Take {o.value} off {o.name}",
    "once": "List {o.value} only once on {o.name}",
    "before": "Move {o.value} ahead of {o.anchor} on {o.name}",
}


class Change(Record, frozen=True, tag="variable", tag_field="kind"):
    """One variable. On Windows the values are the registry's own, and are what is written.
    On Linux the operations are written, and the values are what this process would see."""

    name: str
    before: str | None
    after: str | None
    before_expands: bool = False
    after_expands: bool = False
    operations: tuple[Operation, ...] = ()


class PinChange(Record, frozen=True, tag="pin", tag_field="kind"):
    python: str
    prefix: str
    site: str
    before: Pin | None
    after: Pin | None


class PackageChange(Record, frozen=True, tag="packages", tag_field="kind"):
    python: str
    prefix: str
    site: str
    token: str  # names the folder in the environment that keeps the replaced files
    added: tuple[str, ...]  # each as name==version
    removed: tuple[str, ...]
    settings: dict[str, str] = field(default_factory=dict)  # for the pin that follows


class EnvironmentChange(Record, frozen=True, tag="environment", tag_field="kind"):
    python: str
    prefix: str
    token: str  # marks the folder and the kernel as this change's own
    version: str
    added: tuple[str, ...]
    kernel: str
    kernel_title: str
    constraints: tuple[str, ...] = ()
    base: str | None = None
    conda: str | None = None
    channel: str = ""
    conda_packages: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)


Installation = PackageChange | EnvironmentChange
AnyChange = Change | PinChange | Installation


def variables_in(changes: Iterable[AnyChange]) -> list[Change]:
    return [change for change in changes if isinstance(change, Change)]


@dataclass(frozen=True)
class Suggestion:
    """Edits that belong together, in the user's words."""

    title: str
    why: str
    operations: tuple[Operation, ...]
    recommended: bool = True

    @classmethod
    def of(cls, operation: Operation) -> "Suggestion":
        words = _WORDS[operation.action].format(o=operation)
        return cls(words if len(words) < 200 else f"{words[:200]}...", "", (operation,))
