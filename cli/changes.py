"""Showing a change, asking, and making it."""

import argparse
from collections.abc import Sequence
from typing import Any

from cudamend.cli import output
from cudamend.core.changes import executor
from cudamend.core.changes.change import Change, Suggestion
from cudamend.core.changes.preview import Preview, difference
from cudamend.core.errors import CudamendError
from cudamend.core.machine import host, restart
from cudamend.core.snapshot import Snapshot

_SIGN_STYLES = {"+": "green", "-": "red", " ": "dim"}


def as_json(changes: Sequence[Change]) -> list[dict[str, Any]]:
    return [
        {"kind": "variable", "target": c.name, "before": c.before, "after": c.after}
        for c in changes
    ]


def show(changes: Sequence[Change]) -> None:
    for change in changes:
        output.heading(change.name)
        for sign, text in difference(change, host.PATHS):
            output.line(f"{sign} {text}", _SIGN_STYLES[sign], 2)


def carry_out(
    snapshot: Snapshot, suggestions: Sequence[Suggestion], options: argparse.Namespace
) -> tuple[Preview, int | None]:
    """Returns what was planned, and its number in the history if it was applied."""
    preview = executor.prepare(snapshot, [o for s in suggestions for o in s.operations])
    if not options.json:
        _describe(suggestions, preview)
    if not preview.changes or options.dry_run:
        return preview, None
    if not output.confirm("Make this change?", options.yes, options.json):
        raise CudamendError("Nothing was changed.")
    entry = executor.apply("; ".join(s.title for s in suggestions), preview.changes)
    if not options.json:
        output.line()
        output.line(f"Done. To take it back: cudamend undo {entry.id}", output.STYLES[None])
        output.paragraph(restart.advice())
    return preview, entry.id


def result(preview: Preview, history_id: int | None, ok: bool = True) -> dict[str, Any]:
    return {
        "ok": ok,
        "history_id": history_id,
        "changes": as_json(preview.changes),
        "effects": [str(effect) for effect in preview.effects],
        "cautions": list(preview.cautions),
    }


def _describe(suggestions: Sequence[Suggestion], preview: Preview) -> None:
    if not preview.changes:
        output.line("There is nothing to change.")
        return
    for suggestion in suggestions:
        output.line(suggestion.title, "bold")
        output.paragraph(suggestion.why, indent=2)
    show(preview.changes)
    output.heading("Effect")
    for effect in preview.effects or ["No framework gets another copy of any library."]:
        output.paragraph(str(effect), indent=2)
    for finding in preview.mended:
        output.paragraph(f"Mends: {finding.title}", output.STYLES[None], 2)
    for finding in preview.caused:
        output.paragraph(f"Causes: {finding.title}", output.STYLES[finding.severity], 2)
    for caution in preview.cautions:
        output.paragraph(caution, output.STYLES["warning"], 2)
    output.line(f"Written to: {', '.join(preview.written_to)}", "dim", 2)
