"""What the wizard's pages share: the scan, and the user's choices so far."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from cudamend.core import diagnosis, snapshot_file
from cudamend.core.changes import edits, executor
from cudamend.core.changes.journal import Entry
from cudamend.core.changes.preview import Preview, preview
from cudamend.core.diagnosis import Diagnosis, diagnose
from cudamend.core.errors import ConflictError, CudamendError
from cudamend.core.machine import pythons, restart
from cudamend.core.machine.scan import scan
from cudamend.core.propose import target
from cudamend.core.propose.sets import Advice, Proposal, propose
from cudamend.core.propose.target import Holds
from cudamend.core.snapshot import Operation, PythonEnvironment, Snapshot
from cudamend.gui.tasks import Lane


class Session(QObject):
    changed = Signal()  # the scan, or whether one is running
    chosen = Signal()  # the environment or the set
    progressed = Signal(str)
    failed = Signal(str)
    undo_refused = Signal(int, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.diagnosis: Diagnosis | None = None
        self.origin: str | None = None  # what a scan that is not this computer's is called
        self.environment: PythonEnvironment | None = None
        self.holds = Holds()
        self.proposal: Proposal | None = None  # None: the recommended one
        self.applied: Entry | None = None
        self.restart_advice = ""
        self._browsed: list[Path] = []
        self._stop = threading.Event()
        self._reading = Lane(self)
        self._writing = Lane(self, must_finish=True)

    @property
    def read_only(self) -> bool:
        return self.origin is not None

    @property
    def busy(self) -> bool:
        return self._reading.busy or self.writing

    @property
    def writing(self) -> bool:
        return self._writing.busy

    def scan(self, select: Path | None = None) -> None:
        self._stop.set()
        stop = self._stop = threading.Event()
        chosen = list(self._browsed)

        def progress(text: str) -> None:
            self._reading.post(partial(self.progressed.emit, text))

        self._read(lambda: scan(chosen, progress, stop), None, select)

    def cancel(self) -> None:
        self._stop.set()
        self._reading.forget()
        self.changed.emit()

    def browse(self, name: str) -> None:
        try:
            python = pythons.chosen(name)
        except CudamendError as error:
            self.failed.emit(str(error))
        else:
            self._browsed.insert(0, python)
            self.scan(python)

    def open_file(self, path: Path) -> None:
        self._read(lambda: snapshot_file.load(path), path.name)

    def open_example(self, snapshot: Snapshot) -> None:
        self._read(lambda: snapshot, "an example")

    def _read(
        self, obtain: Callable[[], Snapshot], origin: str | None, select: Path | None = None
    ) -> None:
        def done(result: Diagnosis) -> None:
            same_computer = origin is None and not self.read_only
            wanted = (
                str(select)
                if select
                else self.environment and same_computer and self.environment.python
            )
            if not same_computer:
                self.holds, self.proposal, self.applied = Holds(), None, None
            self.diagnosis, self.origin = result, origin
            kept = (e for e in result.environments if e.python == wanted)
            environment = next(kept, None) or diagnosis.likeliest(result)
            self.proposal = self.proposal if environment == self.environment else None
            self.environment = environment
            self.changed.emit()

        self._reading.start(lambda: diagnose(obtain()), done, self._on_failed)
        self.changed.emit()

    def _on_failed(self, error: CudamendError) -> None:
        self.changed.emit()
        self.failed.emit(str(error))

    def choose(self, environment: PythonEnvironment | None) -> None:
        self.environment, self.proposal = environment, None
        self.chosen.emit()

    def choose_set(self, holds: Holds, proposal: Proposal | None) -> None:
        self.holds, self.proposal = holds, proposal
        self.chosen.emit()

    def advice(self, snapshot: Snapshot) -> Advice:
        return propose(target.from_snapshot(snapshot, self.environment), self.holds)

    def previewer(
        self, snapshot: Snapshot, operations: Sequence[Operation]
    ) -> Callable[[], Preview]:
        """Work for another thread. A saved scan must never lead to a look at this computer."""
        if not self.read_only:
            return partial(executor.prepare, snapshot, tuple(operations))

        def on_paper() -> Preview:
            changes = edits.plan(snapshot, operations)
            return preview(snapshot, edits.simulate(snapshot, changes), changes)

        return on_paper

    def apply(self, title: str, planned: Preview) -> None:
        if self.read_only:
            self.failed.emit("A saved scan is read-only.")
        else:
            self._write(partial(executor.apply, title, planned.changes), self._on_failed)

    def undo(self, number: int, force: bool = False) -> None:
        def failed(error: CudamendError) -> None:
            if isinstance(error, ConflictError):
                self.changed.emit()
                self.undo_refused.emit(number, str(error))
            else:
                self._on_failed(error)

        self._write(partial(executor.undo, number, force), failed)

    def _write(self, work: Callable[[], Entry], failed: Callable[[CudamendError], None]) -> None:
        def done(result: tuple[Entry, str]) -> None:
            self.applied, self.restart_advice = result
            self.scan()

        if not self.writing:
            self._writing.start(lambda: (work(), restart.advice()), done, failed)
            self.progressed.emit("Writing your variables")
            self.changed.emit()
