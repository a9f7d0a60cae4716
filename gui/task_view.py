"""Long work inside a page: its progress and a Cancel button, and then its result."""

import threading
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QBoxLayout, QProgressBar, QWidget

from cudamend.core.errors import CudamendError
from cudamend.core.machine.children import Watch
from cudamend.gui import findings, widgets
from cudamend.gui.tasks import Lane
from cudamend.gui.widgets import Card, Piece, Text, row

T = TypeVar("T")


class Task:
    def __init__(self, owner: QWidget) -> None:
        self._lane = Lane(owner, must_finish=True)  # or its child process would outlive us
        self._stop = threading.Event()

    @property
    def busy(self) -> bool:
        return self._lane.busy

    def cancel(self) -> None:
        self._stop.set()
        self._lane.forget()

    def run(
        self,
        place: QBoxLayout,
        work: Callable[[Watch], T],
        done: Callable[[T], Piece],
        otherwise: Callable[[CudamendError | None], None] = lambda _: None,
    ) -> None:
        """`otherwise` is told of a failure, or with None that the user has cancelled."""

        def show(*pieces: Piece) -> None:
            widgets.clear(place)
            widgets.add(place, *pieces)

        def on_progress(text: str) -> None:
            if not stop.is_set():
                doing.show_text(text)

        def on_cancelled() -> None:
            self.cancel()
            show()
            otherwise(None)

        def on_failed(error: CudamendError) -> None:
            first, _, rest = str(error).partition("\n")
            show(
                findings.verdict("error", first, *([widgets.Code(rest, "Details")] if rest else []))
            )
            otherwise(error)

        self.cancel()
        stop = self._stop = threading.Event()
        doing, bar = Text("Starting"), QProgressBar(maximum=0, textVisible=False)
        bar.setAccessibleName("Progress")
        show(Card(row(doing, widgets.button("Cancel", on_cancelled)), bar))
        watch = self._lane.watch(on_progress, stop)
        self._lane.start(lambda: work(watch), lambda result: show(done(result)), on_failed)
