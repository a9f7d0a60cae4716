"""A change as data. The journal stores these, so their fields are never renamed or removed."""

from dataclasses import dataclass
from typing import Literal

from cudamend.core.snapshot import Operation, Record

State = Literal["before", "after", "other"]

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

    def reversed(self) -> "Change":
        """For showing what an undo does."""
        return Change(self.name, self.after, self.before)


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
