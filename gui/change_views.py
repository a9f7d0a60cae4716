"""A change as before and after, and what it does."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtWidgets import QWidget

from cudamend.core import wording
from cudamend.core.changes.change import AnyChange
from cudamend.core.changes.preview import Preview
from cudamend.core.changes.shown import shown
from cudamend.core.paths import PathRules
from cudamend.gui.widgets import Card, Piece, Text, marked

_ROLES = {"+": "added", "-": "removed", " ": "muted"}
_SIGNS = {"+": "+  ", "-": "\N{MINUS SIGN}  ", " ": "    "}


def before_and_after(changes: Sequence[AnyChange], paths: PathRules) -> QWidget:
    lines: list[Piece] = []
    for change in (shown(change, paths) for change in changes):
        gone = " (unset)" if change.kind == "variable" else " (removed)"
        state = " (new)" if change.before is None else gone if change.after is None else ""
        lines.append(Text(change.title + state * (change.kind != "packages"), "caption"))
        for sign, run in groupby(change.lines(paths), key=lambda line: line[0]):
            entries = [entry for _, entry in run]
            if sign == " " and len(entries) > 2:
                entries = [f"({wording.count(len(entries), 'entry', 'entries')} unchanged)"]
            elif change.kind != "variable":  # a hundred packages read better as one paragraph
                packages = [entry for entry in entries if " " not in entry and "==" in entry]
                entries = [entry for entry in entries if entry not in packages]
                entries += [", ".join(packages).replace("==", "\N{NO-BREAK SPACE}")] * bool(
                    packages
                )
            lines += [Text(_SIGNS[sign] + entry, _ROLES[sign]) for entry in entries]
    card = Card(*lines, role="inset")
    card.body.setSpacing(2)
    return card


def effects(preview: Preview) -> list[Piece]:
    return [
        *(marked(f.severity, Text(f"Causes: {f.title}", "strong")) for f in preview.caused),
        *(marked("ok", Text(f"Mends: {f.title}", "strong")) for f in preview.mended),
        *(marked("warning", Text(caution)) for caution in preview.cautions),
        *(marked("info", Text(move)) for move in preview.outlook()),
        *(
            [Text(f"Written to: {', '.join(preview.written_to)}", "muted")]
            if preview.written_to
            else []
        ),
    ]
