"""Step 5: each change as before and after, with a tick box."""

from collections.abc import Iterator

from PySide6.QtWidgets import QCheckBox

from cudamend.core.changes import edits, mend
from cudamend.core.changes.change import Change, Suggestion
from cudamend.core.changes.preview import Preview
from cudamend.core.diagnosis import Diagnosis, diagnose
from cudamend.core.errors import CudamendError
from cudamend.core.snapshot import PythonEnvironment, Snapshot
from cudamend.gui import change_views, findings, widgets
from cudamend.gui.pages.page import Page, heading, section
from cudamend.gui.session import Session
from cudamend.gui.tasks import Lane
from cudamend.gui.widgets import Card, Choice, Piece, Text, column

Offer = tuple[Suggestion, tuple[Change, ...]]


def _offers(
    snapshot: Snapshot, environment: PythonEnvironment | None
) -> tuple[list[Offer], str | None]:
    offers, mending = [], mend.mending(snapshot, environment)
    for suggestion in mending.suggestions:
        changes = edits.plan(snapshot, suggestion.operations)
        snapshot = edits.simulate(snapshot, changes)
        offers.append((suggestion, changes))
    return offers, mending.withheld


class ChangesPage(Page):
    name = "Changes"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._lane = Lane(self)
        self._preview: Preview | None = None
        self._boxes: list[tuple[QCheckBox, Suggestion]] = []

    def build(self, diagnosis: Diagnosis) -> Iterator[Piece]:
        self._snapshot, environment = diagnosis.snapshot, self.session.environment
        self._choices, self._outcome = column(spacing=10), column(spacing=10)
        self._settle(None)
        self._lane.start(
            lambda: _offers(diagnosis.snapshot, environment), self._on_offered, self._on_failed
        )
        yield heading(
            "Changes",
            "Only your own variables are edited. No administrator is needed, and History undoes it.",
        )
        yield self._choices
        yield self._outcome

    def _settle(self, preview: Preview | None, failed: bool = False) -> None:
        self._preview, self.can_advance = preview, bool(preview) or failed
        applies = preview and preview.changes and not self.session.read_only
        self.next_label = "&Apply" if applies else "&Next"
        self.settled.emit()

    def _on_offered(self, result: tuple[list[Offer], str | None]) -> None:
        (offers, self._withheld), self._boxes = result, []
        if self._withheld:
            why, _, command = self._withheld.partition("\n")
            self._choices.addWidget(
                findings.verdict("warning", why, widgets.commands("For that terminal", [command]))
            )
        for suggestion, changes in offers:
            box = QCheckBox()
            box.setChecked(suggestion.recommended)
            box.toggled.connect(self._on_ticked)
            self._boxes.append((box, suggestion))
            difference = change_views.before_and_after(changes, self._snapshot.paths)
            self._choices.addWidget(
                Choice(
                    box,
                    suggestion.title,
                    Text(suggestion.title, "strong"),
                    Text(suggestion.why, "muted"),
                    difference,
                )
            )
        self._on_ticked()

    def _ticked(self) -> list[Suggestion]:
        return [suggestion for box, suggestion in self._boxes if box.isChecked()]

    def _on_ticked(self) -> None:
        operations = [operation for ticked in self._ticked() for operation in ticked.operations]
        self._settle(None)
        self._lane.start(
            self.session.previewer(self._snapshot, operations), self._on_previewed, self._on_failed
        )

    def _on_failed(self, error: CudamendError) -> None:
        widgets.clear(self._outcome)
        self._outcome.addWidget(findings.verdict("error", str(error)))
        self._settle(None, failed=True)

    def _on_previewed(self, preview: Preview) -> None:
        widgets.clear(self._outcome)
        widgets.add(self._outcome, *self._consequences(preview))
        self._settle(preview)

    def _consequences(self, preview: Preview) -> Iterator[Piece]:
        environment = self.session.environment
        after = diagnose(preview.after, only=environment).about(
            environment.python if environment else None
        )
        left = [f for f in after if f.severity != "info" and f.code != "variable-stale"]
        if preview.changes:
            yield section("Effect")
            yield Card(*change_views.effects(preview))
        elif not (self._boxes or self._withheld):
            text = (
                "No edit of your variables would help here."
                if left
                else "Your variables need no change."
            )
            yield findings.verdict("info" if left else None, text)
        if left:
            yield section("Left for you to do")
            yield from findings.cards(left)
        proposal = self.session.proposal or next(
            iter(self.session.advice(self._snapshot).proposals), None
        )
        # Someone who uses only PyTorch has not asked for TensorFlow.
        names = {framework.name for framework in environment.frameworks} if environment else set()
        lacking = not self._withheld and any(
            f.code in ("library-missing", "library-version") for f in left
        )
        if (
            proposal
            and (self.session.proposal or names != {"torch"})
            and (lacking or not proposal.installed)
        ):
            yield section("Install the matching set")
            terminal = "Command Prompt" if self._snapshot.paths.windows else "terminal"
            # What is left to cudamend itself, the next pass through the wizard does.
            steps = [line for line in proposal.commands if not line.startswith("cudamend ")]
            caption = (
                f"Run these in a {terminal}. Then scan again, and choose that Python in step 2."
            )
            yield Card(Text(proposal.title, "strong"), widgets.commands(caption, steps))

    def advance(self) -> None:
        if self._preview and self._preview.changes and not self.session.read_only:
            self.session.apply("; ".join(ticked.title for ticked in self._ticked()), self._preview)
