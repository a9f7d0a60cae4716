"""Prepare, apply and undo changes, for the window and the terminal alike."""

import contextlib
import dataclasses
import secrets
from collections.abc import Sequence
from datetime import datetime, timezone

from msgspec.structs import replace

from cudamend.core import variables
from cudamend.core.changes import edits, journal
from cudamend.core.changes.change import Change, State
from cudamend.core.changes.journal import Entry
from cudamend.core.changes.preview import Preview, preview
from cudamend.core.errors import ConflictError, CudamendError, InputError
from cudamend.core.machine import scan
from cudamend.core.machine.store import Store, open_store, read_variables
from cudamend.core.snapshot import Operation, Snapshot


def refreshed(snapshot: Snapshot, also: Sequence[str] = ()) -> Snapshot:
    """With the variables as they are now, those named in `also` included."""
    return scan.complete(replace(snapshot, variables=read_variables(also)))


def edited_names() -> list[str]:
    """The variables that the user has set through cudamend, whether or not they are CUDA's."""
    return [
        c.name for entry in journal.entries()[0] if entry.status != "undone" for c in entry.changes
    ]


def prepare(snapshot: Snapshot, operations: Sequence[Operation]) -> Preview:
    """Plan against this computer's present values, and look into any folder newly named."""
    names = [name for o in operations for name in variables.REFERENCE.findall(o.value)]
    shown = (*edited_names(), *(operation.name for operation in operations))
    before = refreshed(snapshot, [*names, *shown])
    changes = edits.plan(before, operations)
    result = preview(before, scan.complete(edits.simulate(before, changes)), changes, shown)
    store = open_store()
    more = [caution for change in changes for caution in store.cautions(change)]
    return dataclasses.replace(
        result, cautions=(*result.cautions, *more), written_to=tuple(store.locations())
    )


def apply(title: str, changes: Sequence[Change]) -> Entry:
    """Make all the changes, or none."""
    store = open_store()
    named = tuple(
        replace(c, operations=tuple(replace(o, id=secrets.token_hex(3)) for o in c.operations))
        for c in changes
    )
    with journal.exclusive():
        for change in named:
            if store.state(change) != "before":
                raise ConflictError(
                    f"{change.name} has changed since the preview. Nothing was changed."
                )
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        entry = Entry(journal.FORMAT, journal.next_id(), now, title, "applying", named)
        try:
            return _carry_out(store, entry, "after")
        except OSError as error:
            with contextlib.suppress(OSError):
                _carry_out(store, replace(entry, status="undoing"), "before")
            left = any(store.state(change) == "after" for change in named)
            outcome = (
                f"Undo entry {entry.id} to take back the rest." if left else "Nothing was changed."
            )
            where = error.filename or "the variables"
            raise CudamendError(f"Cannot write {where}: {error.strerror}. {outcome}") from error


def to_undo(number: int | None) -> Entry:
    """The numbered entry, or else the newest that is still in effect."""
    if number is not None:
        entry = journal.read(number)
        if entry.status == "undone":
            raise InputError(f"Entry {number} is undone already.")
        return entry
    entries, problems = journal.entries()
    entry_or_none = next((entry for entry in entries if entry.status != "undone"), None)
    if problems and (not entries or entries[0].id != journal.next_id() - 1):
        raise InputError(f"{problems[0]} Name the entry that you want undone.")
    if entry_or_none is None:
        raise InputError("There is nothing to undo.")
    return entry_or_none


def changed_later(entry: Entry) -> set[str]:
    """The entry's variables that a later change, still in effect, has changed again."""
    later = (e for e in journal.entries()[0] if e.id > entry.id and e.status != "undone")
    return {c.name for e in later for c in e.changes} & {c.name for c in entry.changes}


def undo(number: int, force: bool = False) -> Entry:
    """`force` overwrites what others have changed since, and keeps their values in the history."""
    store = open_store()
    with journal.exclusive():
        entry = to_undo(number)
        theirs = [(c.name, store.current(c)) for c in entry.changes if store.state(c) == "other"]
        if theirs and not force:
            values = "".join(f"\n{name} is now: {value or '(not set)'}" for name, value in theirs)
            raise ConflictError(
                f"Undoing entry {number} would overwrite a later change, so nothing was undone.{values}"
            )
        entry = replace(entry, status="undoing", overwritten=(*entry.overwritten, *theirs))
        return _carry_out(store, entry, "before")


def _carry_out(store: Store, entry: Entry, goal: State) -> Entry:
    """Each step can be repeated, so after a crash an undo simply starts from the top."""
    journal.write(entry)
    for change in entry.changes:
        if store.state(change) != goal:
            store.write(change, goal)
    store.announce()
    done = replace(entry, status="applied" if goal == "after" else "undone")
    journal.write(done)
    return done
