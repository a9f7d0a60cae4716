"""A change as before and after, and what it does."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtWidgets import QWidget

from cudamend.core import wording
from cudamend.core.changes.change import Change
from cudamend.core.changes.preview import Preview, difference
from cudamend.core.paths import PathRules
from cudamend.gui.widgets import Card, Piece, Text, marked

_ROLES = {"+": "added", "-": "removed", " ": "muted"}
_SIGNS = {"+": "+  ", "-": "\N{MINUS SIGN}  ", " ": "    "}


def before_and_after(changes: Sequence[Change], paths: PathRules) -> QWidget:
    lines: list[Piece] = []
    for change in changes:
        state = " (new)" if change.before is None else " (unset)" if change.after is None else ""
        lines.append(Text(change.name + state, "caption"))
        for sign, run in groupby(difference(change, paths), key=lambda line: line[0]):
            entries = [entry for _, entry in run]
            if sign == " " and len(entries) > 2:
                entries = [f"({wording.count(len(entries), 'entry', 'entries')} unchanged)"]
            lines += [Text(_SIGNS[sign] + entry, _ROLES[sign]) for entry in entries]
    card = Card(*lines, role="inset")
    card.body.setSpacing(2)
    return card


def effects(preview: Preview) -> list[Piece]:
    moves = list(map(str, preview.effects)) or ["No framework gets another copy of any library."]
    return [
        *(marked(f.severity, Text(f"Causes: {f.title}", "strong")) for f in preview.caused),
        *(marked("ok", Text(f"Mends: {f.title}", "strong")) for f in preview.mended),
        *(marked("warning", Text(caution)) for caution in preview.cautions),
        *(marked("info", Text(move)) for move in moves),
        *(
            [Text(f"Written to: {', '.join(preview.written_to)}", "muted")]
            if preview.written_to
            else []
        ),
    ]
