"""Turn the edits that the user asks for into changes, or refuse them."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from cudamend.core import variables
from cudamend.core.changes.change import Change
from cudamend.core.errors import InputError
from cudamend.core.snapshot import Operation, Scope, Snapshot, StoredVariable
from cudamend.core.variables import REFERENCE, Environ

_LONGEST_WINDOWS = 32767  # name, "=", value and terminator
_LONGEST_LINUX = 131072  # beyond this, starting any program fails
_WINDOWS_NAME = re.compile(r'[^\s=%"\x00-\x1f]{1,255}')
_LINUX_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,254}")
_SHELLS_OWN = re.compile(
    r"_|_cm_.*|_cudamend|CUDAMEND_REPLAYED|BASH.*|ZSH_.*|fish_.*|E?[UG]ID|PPID|SHELLOPTS|IFS"
    r"|HOME|PWD|SHLVL|ZDOTDIR|XDG_CONFIG_HOME|USERNAME|path|status|argv|version|history|hostname"
)
_ADDING = ("set", "first", "last")


def plan(snapshot: Snapshot, operations: Sequence[Operation]) -> tuple[Change, ...]:
    """One change for each variable that ends up different."""
    by_name: dict[str, list[Operation]] = {}
    for operation in operations:
        validate(snapshot, operation)
        by_name.setdefault(snapshot.paths.variable(operation.name), []).append(operation)
    make = _windows if snapshot.paths.windows else _linux
    changes = tuple(filter(None, (make(snapshot, group) for group in by_name.values())))
    _refuse_damage(snapshot, changes)
    return changes


def simulate(snapshot: Snapshot, changes: Sequence[Change]) -> Snapshot:
    stored, operations = list(snapshot.variables.stored), snapshot.variables.operations
    for change in changes:
        operations += change.operations
        if snapshot.paths.windows:
            old = _stored(snapshot, change.name)
            place = stored.index(old) if old else len(stored)
            new = StoredVariable("user", change.name, change.after or "", change.after_expands)
            stored[place : place + 1] = [] if change.after is None else [new]
    changed = replace(snapshot.variables, stored=tuple(stored), operations=operations)
    return replace(snapshot, variables=changed)


def validate(snapshot: Snapshot, operation: Operation) -> None:
    paths, name, value = snapshot.paths, operation.name, operation.value
    if not (_WINDOWS_NAME if paths.windows else _LINUX_NAME).fullmatch(name):
        rule = (
            'no space, =, % or "'
            if paths.windows
            else "only letters, digits and _, and no digit first"
        )
        raise InputError(
            f"{name[:60]!r} cannot be a variable's name: use up to 255 characters, with {rule}."
        )
    if not paths.windows and _SHELLS_OWN.fullmatch(name):
        raise InputError(f"The shell itself depends on {name}, so cudamend leaves it alone.")
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise InputError("A value cannot hold a line break or another control character.")
    if operation.action == "set" and paths.windows and not value:
        raise InputError(
            "Windows drops a variable that is empty. Unset it instead; "
            "to hide every GPU, set CUDA_VISIBLE_DEVICES to -1."
        )
    if operation.action in ("first", "last"):
        if paths.separator in value or ";" in value:
            raise InputError(f"{value} holds a separator. Add one folder at a time.")
        if paths.windows and '"' in value:
            raise InputError("Leave the quotes out: Windows finds no DLL in a quoted entry.")
        if not (paths.is_absolute(value) or (paths.windows and REFERENCE.match(value))):
            raise InputError(f"{value!r} is not a full path.")


def _stored(snapshot: Snapshot, name: str, scope: Scope = "user") -> StoredVariable | None:
    stored = snapshot.variables.stored
    return next((v for v in stored if v.scope == scope and v.name.upper() == name.upper()), None)


def _absent(operation: Operation, machines: bool = False) -> InputError:
    if machines:
        return InputError(
            f"{operation.value or operation.name} belongs to the machine's variables, "
            "which only an administrator can change."
        )
    return InputError(f"{operation.name} has no entry {operation.value!r}.")


def _windows(snapshot: Snapshot, operations: list[Operation]) -> Change | None:
    paths, environ = snapshot.paths, Environ(snapshot.variables, snapshot.paths)
    name = operations[0].name
    old, machines = _stored(snapshot, name), _stored(snapshot, name, "machine")
    # A stored entry is what the loader makes of it, and a plain value's %NAME% stays as it is.
    literal = {
        e.raw.upper() for e in environ.entries(name) if e.scope == "user" and e.raw == e.folder
    }

    def key(entry: str) -> str:
        folder = entry if entry.upper() in literal else variables.expand(entry, environ.values)
        return paths.key(folder) if entry else ""

    start = old
    if not old and name.upper() != "PATH" and operations[0].action in ("first", "last"):
        start = machines  # the user's value will replace the machine's, not extend it
    value, expands = (start.value, start.expands) if start else (None, False)
    theirs = set(map(key, paths.split(machines.value if machines else None)))
    for operation in operations:
        present = set(map(key, paths.split(value)))
        if operation.action == "remove" and key(operation.value) not in present:
            quoted = f'"{operation.value}"'  # a shell would have eaten the quotes
            operation = replace(operation, value=quoted) if key(quoted) in present else operation
        if operation.action in ("remove", "before"):
            for entry in filter(None, (operation.value, operation.anchor)):
                if key(entry) not in present:
                    raise _absent(replace(operation, value=entry), key(entry) in theirs)
        if operation.action == "unset" and not old and value is None and machines:
            raise _absent(operation, machines=True)
        # Windows ends its own lists with a semicolon. Keep it at the end.
        in_list = operation.action not in ("set", "unset")
        tail = ";" if in_list and value and value.endswith(";") else ""
        value = variables.replay(value and value.removesuffix(tail), operation, paths, key)
        value = value and value + tail
        expands |= operation.action in _ADDING and bool(REFERENCE.search(operation.value))
    before = (old.value, old.expands) if old else (None, False)
    after = (value, expands and value is not None)
    spelling = old.name if old else "Path" if name.upper() == "PATH" else name
    return None if before == after else Change(spelling, before[0], value, before[1], after[1])


def _as_additions(operation: Operation, present: str | None) -> list[Operation]:
    """`set PATH "/new:$PATH"` means "add /new". Stored as it stands, it would freeze this PATH."""
    if operation.action == "set" and present and variables.is_list(operation.name):
        head, found, tail = f":{operation.value}:".partition(f":{present}:")
        if found:
            firsts = [Operation("first", operation.name, e) for e in head.split(":")[::-1] if e]
            return firsts + [
                Operation("last", operation.name, e) for e in tail.split(":") if e
            ] or [operation]
    return [operation]


def _linux(snapshot: Snapshot, operations: list[Operation]) -> Change | None:
    paths, name = snapshot.paths, operations[0].name
    before = value = Environ(snapshot.variables, paths).get(name)
    spelt: list[Operation] = []
    for operation in (step for asked in operations for step in _as_additions(asked, before)):
        # The shells compare text, so an entry is named just as the variable spells it.
        entries = list(dict.fromkeys(paths.split(value)))
        same = [e for e in entries if paths.key(e) == paths.key(operation.value)]
        anchors = [e for e in entries if paths.key(e) == paths.key(operation.anchor)]
        if operation.action in ("remove", "before") and not same:
            raise _absent(operation)
        if operation.action == "before" and not anchors:
            raise _absent(replace(operation, value=operation.anchor))
        steps = [operation]
        if operation.action not in ("set", "unset") and same:
            anchor = anchors[0] if operation.action == "before" else ""
            steps = [replace(operation, value=same[0], anchor=anchor)]
            steps += [Operation("remove", name, other) for other in same[1:]]
        for step in steps:
            value = variables.replay(value, step, paths)
        spelt += steps
    # A value that only this terminal has must still be stored.
    ours = [replace(o, id="") for o in snapshot.variables.operations if o.name == name]
    lasting = [o for o in spelt if o.action in _ADDING]
    if value == before and ours[len(ours) - len(lasting) :] == lasting:
        return None
    return Change(name, before, value, operations=tuple(spelt))


def _refuse_damage(snapshot: Snapshot, changes: Sequence[Change]) -> None:
    paths = snapshot.paths
    old, new = (Environ(s.variables, paths) for s in (snapshot, simulate(snapshot, changes)))
    for change in changes:
        texts = [f"{change.name}={value}\0" for value in (change.after, new.get(change.name))]
        if paths.windows:
            length = max(len(text.encode("utf-16-le", "surrogatepass")) // 2 for text in texts)
        else:
            length = len(texts[0].encode("utf-8", "replace"))
        longest = _LONGEST_WINDOWS if paths.windows else _LONGEST_LINUX
        if length > longest and len(change.after or "") > len(change.before or ""):
            raise InputError(f"{change.name} would be too long: {length} of at most {longest}.")
    essential = {"/usr/bin", "/bin"}
    had, has = ({paths.key(e.folder) for e in view.entries("PATH")} for view in (old, new))
    if had & essential and not has & essential:
        raise InputError("PATH would lose /usr/bin, and new terminals would find no commands.")
