"""What the user can do to a process: end it, or ask what it has loaded."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QProcess, Qt
from PySide6.QtWidgets import QDialog, QTreeWidgetItem, QWidget

from cudamend.core.errors import CudamendError
from cudamend.core.machine import host
from cudamend.core.machine.live import ending
from cudamend.core.monitor.readings import Program
from cudamend.gui import widgets
from cudamend.gui.monitor.feed import Feed
from cudamend.gui.tasks import Lane
from cudamend.gui.widgets import Text, button, column, row

if TYPE_CHECKING:
    from cudamend.core.machine.live.loaded import Loaded

T = TypeVar("T")


def launch(parent: QWidget | None, command: str) -> None:
    """As a process of its own, so that the tray stays small and outlives the wizard."""
    program, *arguments = host.own_command(command)
    if not QProcess.startDetached(program, arguments)[0]:
        widgets.message(parent, f"Cannot start {program}.")


class Actions:
    def __init__(self, feed: Feed, parent: QWidget | None = None) -> None:
        self._feed, self._parent = feed, parent

    def _start(self, work: Callable[[], T], done: Callable[[T], None]) -> None:
        Lane(self._parent or self._feed).start(work, done, self._on_failed)

    def _on_failed(self, error: CudamendError) -> None:
        widgets.message(self._parent, str(error))

    def end(self, program: Program) -> None:
        if program.protected:
            widgets.message(self._parent, ending.refusal(program))
            return
        text = (
            f"End {program.name}, process {program.pid}?\n\n"
            "Work that it has not saved will be lost. This cannot be undone."
        )
        if program.name.startswith("Jupyter kernel"):
            text += " The notebook itself stays, and Jupyter can start it a new, empty kernel."
        ask = partial(self._start, partial(ending.ask, program), partial(self._on_asked, program))
        widgets.message(self._parent, text, ("End process", ask))

    def _on_asked(self, program: Program, outcome: ending.Outcome) -> None:
        self._feed.refresh()
        if outcome == "ended":
            return
        why = {
            "ignored": "was asked to end, and is still running. It may be saving, or asking you something",
            "unreachable": "has no window of its own, so Windows cannot ask it to close",
        }[outcome]
        force = partial(self._start, partial(ending.force, program), lambda _: self._feed.refresh())
        widgets.message(
            self._parent,
            f"{program.name} {why}.\n\nForcing it to end gives it no chance to save.",
            ("Force it to end", force),
        )

    def show_libraries(self, program: Program) -> None:
        def read() -> list["Loaded"]:
            from cudamend.core.machine.live import loaded  # the tray does without its catalog

            return loaded.files(program)

        self._start(read, partial(self._on_read, program))

    def _on_read(self, program: Program, files: list["Loaded"]) -> None:
        if not files:
            widgets.message(self._parent, f"{program.name} has loaded no CUDA or cuDNN file.")
            return
        dialog = QDialog(self._parent)
        dialog.setWindowTitle("Loaded CUDA files")
        table = widgets.table("Loaded files", "Library", "Version", "File")
        lines = [[file.title, file.version_in_words, file.path] for file in files]
        for line in lines:
            item = QTreeWidgetItem(table, line)
            item.setToolTip(2, widgets.tip(line[2]))
        table.resizeColumnToContents(0)
        table.resizeColumnToContents(1)
        copy = widgets.copy_button("\n".join("\t".join(line) for line in lines))
        body = column(
            Text(f"{program.name} has loaded", "strong"),
            table,
            row(copy, None, button("Close", dialog.reject)),
            spacing=10,
        )
        body.setContentsMargins(16, 14, 16, 14)
        dialog.setLayout(body)
        dialog.resize(860, 380)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()
