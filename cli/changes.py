"""Showing a change, asking, and making it."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from cudamend.cli import output
from cudamend.core.changes import executor
from cudamend.core.changes.change import AnyChange, Suggestion
from cudamend.core.changes.journal import Entry
from cudamend.core.changes.preview import Preview
from cudamend.core.changes.shown import Shown, shown
from cudamend.core.errors import CudamendError
from cudamend.core.machine import host, restart
from cudamend.core.machine.children import Watch

_SIGN_STYLES = {"+": "green", "-": "red", " ": "dim"}


def watch() -> Watch:
    """Progress goes to standard error, so that --json stays clean. Ctrl+C cancels."""

    def progress(text: str) -> None:
        sys.stderr.write(f"{output.plain(text)}\n")

    return Watch(progress)


def described(changes: Iterable[AnyChange]) -> list[Shown]:
    return [shown(change, host.PATHS) for change in changes]


def as_json(changes: Iterable[Shown]) -> list[dict[str, Any]]:
    return list(map(asdict, changes))


def show(changes: Iterable[Shown]) -> None:
    for change in changes:
        output.heading(change.title)
        for sign, text in change.lines(host.PATHS):
            output.line(f"{sign} {text}", _SIGN_STYLES[sign], 2)


def carry_out(
    preview: Preview, suggestions: Sequence[Suggestion], options: argparse.Namespace
) -> Entry | None:
    """None if nothing was applied."""
    if not options.json:
        _describe(suggestions, preview)
    if not preview.changes or options.dry_run:
        return None
    if not output.confirm("Make this change?", options.yes, options.json):
        raise CudamendError("Nothing was changed.")
    entry = executor.apply("; ".join(s.title for s in suggestions), preview.changes, watch())
    if not options.json:
        show(described(entry.changes[len(preview.changes) :]))
        output.line()
        output.line(f"Done. To take it back: cudamend undo {entry.id}", output.STYLES[None])
        output.paragraph(restart.advice(entry.changes))
    return entry


def result(preview: Preview, entry: Entry | None, ok: bool = True) -> dict[str, Any]:
    return {
        "ok": ok,
        "history_id": entry.id if entry else None,
        "changes": as_json(described((entry or preview).changes)),
        "effects": [str(effect) for effect in preview.effects],
        "cautions": list(preview.cautions),
        "download": preview.download,
    }


def _describe(suggestions: Sequence[Suggestion], preview: Preview) -> None:
    if not preview.changes:
        output.line("There is nothing to change.")
        return
    for suggestion in suggestions:
        output.line(suggestion.title, "bold")
        output.paragraph(suggestion.why, indent=2)
    show(described(preview.changes))
    output.heading("Effect")
    for outlook in preview.outlook():
        output.paragraph(outlook, indent=2)
    for finding in preview.mended:
        output.paragraph(f"Mends: {finding.title}", output.STYLES[None], 2)
    for finding in preview.caused:
        output.paragraph(f"Causes: {finding.title}", output.STYLES[finding.severity], 2)
    for caution in preview.cautions:
        output.paragraph(caution, output.STYLES["warning"], 2)
    output.line(f"Written to: {', '.join(preview.written_to)}", "dim", 2)
