"""`cudamend env`."""

import argparse
import os

from cudamend.cli import changes, output, source
from cudamend.core import variables, versions, wording
from cudamend.core.changes import executor, presets
from cudamend.core.changes.change import Suggestion
from cudamend.core.checks import entries
from cudamend.core.errors import InputError
from cudamend.core.snapshot import Operation, Snapshot
from cudamend.core.variables import Environ


def run(options: argparse.Namespace) -> int:
    if options.action == "list":
        return _list(options)
    snapshot, _ = source.obtain(None, None)
    suggestion = _preset(snapshot, options) if options.action == "preset" else _edit(options)
    preview = executor.prepare(snapshot, suggestion.operations)
    entry = changes.carry_out(preview, [suggestion], options)
    if options.json:
        output.print_json(changes.result(preview, entry))
    return 0


def _edit(options: argparse.Namespace) -> Suggestion:
    name = options.name
    match options.action:
        case "set":
            operation = Operation("set", name, options.value)
        case "unset":
            operation = Operation("unset", name)
        case "add":
            folder = options.value
            # A folder that exists may be named from here; anything else must be a full path.
            folder = (
                os.path.abspath(folder)
                if os.path.isdir(folder) and not os.path.isabs(folder)
                else folder
            )
            operation = Operation("first" if options.first else "last", name, folder)
        case "move":
            operation = Operation("before", name, options.value, options.before)
        case _:
            operation = Operation("remove", name, options.value)
    return Suggestion.of(operation)


def _preset(snapshot: Snapshot, options: argparse.Namespace) -> Suggestion:
    which, key = options.which, snapshot.paths.key
    if options.preset == "toolkit":
        for toolkit in reversed(snapshot.toolkits):
            by_version = (
                toolkit.version
                and versions.numbers(which)
                and versions.agree(which, toolkit.version)
            )
            if by_version or key(which or "") in map(key, (toolkit.path, *toolkit.aliases)):
                return presets.use_toolkit(snapshot, toolkit)
        known = wording.listing((t.version or t.path for t in snapshot.toolkits), "or")
        raise InputError(f"Name a toolkit: {known}." if known else "No CUDA toolkit is installed.")
    if options.preset == "gpu":
        for index, gpu in enumerate(snapshot.gpus):
            if which in (str(index), gpu.uuid or str(index)):
                return presets.choose_gpu(gpu, index)
        known = wording.listing((f"{i} ({gpu.name})" for i, gpu in enumerate(snapshot.gpus)), "or")
        raise InputError(f"Name a GPU: {known}." if known else "No NVIDIA GPU was found.")
    if which is not None:
        raise InputError(f"The preset {options.preset} takes no argument.")
    if options.preset == "tidy":
        return presets.tidy(snapshot)
    return presets.cpu_only() if options.preset == "cpu-only" else presets.memory_growth()


def _list(options: argparse.Namespace) -> int:
    snapshot, _ = source.obtain(options.saved, None)
    extra = [options.name] if options.name else [] if options.saved else executor.edited_names()
    snapshot = snapshot if options.saved else executor.refreshed(snapshot, extra)
    environ = Environ(snapshot.variables, snapshot.paths, options.variables)
    names = [options.name] if options.name else entries.names_to_show(environ, extra)
    rows = {
        name: entries.marked(snapshot, environ, name) if variables.is_list(name) else None
        for name in names
    }
    if options.json:
        listed = [
            {
                "name": name,
                "value": environ.get(name),
                "entries": items and list(map(_entry, items)),
            }
            for name, items in rows.items()
        ]
        output.print_json({"variables": listed})
        return 0
    for name, items in rows.items():
        value = environ.get(name)
        if not items:
            scope = (
                " (the machine's)"
                if any(e.scope == "machine" for e in environ.entries(name))
                else ""
            )
            output.line(
                f"{name} is not set" if value is None else f"{name} = {value}{scope}", "bold"
            )
            continue
        output.line(name, "bold")
        for rank, item in enumerate(items, 1):
            scope = f"{item.entry.scope:8}" if snapshot.paths.windows else ""
            notes = f"  [{'; '.join(item.notes)}]" if item.notes else ""
            output.line(
                f"{rank:4}  {scope}{item.entry.raw}{notes}", "yellow" if item.marks else None
            )
    return 0


def _entry(item: entries.MarkedEntry) -> dict[str, object]:
    entry = item.entry
    return {
        "entry": entry.raw,
        "folder": entry.folder,
        "scope": entry.scope,
        "marks": item.marks,
        "holds": item.holds or None,
    }
