"""Findings as cards."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from cudamend.core.checks.finding import Finding, Severity
from cudamend.gui import marks, widgets
from cudamend.gui.widgets import Card, Text, column, row


class FindingCard(Card):
    def __init__(self, finding: Finding, expanded: bool) -> None:
        super().__init__()
        whole = f"{finding.title}\n{finding.detail}\n{finding.fix}"
        self._toggle = widgets.button("", self._on_toggled, "link")
        self._toggle.setAccessibleName(f"Details of: {finding.title}")
        advice = row(Text(finding.fix), widgets.copy_button(whole))
        self._more = widgets.boxed(
            column(Text(finding.detail, "muted"), Card(advice, role="inset"))
        )
        self._more.setContentsMargins(30, 0, 0, 0)
        head = row(
            marks.Mark(finding.severity),
            Text(finding.title, "strong"),
            widgets.tag(marks.WORDS[finding.severity]),
            self._toggle,
        )
        widgets.add(self.body, head, self._more)
        self._expand(expanded)

    def _on_toggled(self) -> None:
        self._expand(self._more.isHidden())

    def _expand(self, expanded: bool) -> None:
        self._more.setVisible(expanded)
        self._toggle.setText("Less" if expanded else "More")


def cards(findings: Sequence[Finding]) -> list[QWidget]:
    """The worst is open, and the others are one line each."""
    return [FindingCard(f, f is findings[0] and f.severity != "info") for f in findings]


def verdict(severity: Severity | None, headline: str, *more: widgets.Piece) -> Card:
    kind: marks.Kind = severity or "ok"
    return Card(widgets.marked(kind, Text(headline, "strong"), *more), tone=kind)
