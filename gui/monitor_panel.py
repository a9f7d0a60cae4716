"""The live panel: each GPU's memory, and the processes that hold it."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from cudamend.core import wording
from cudamend.core.machine.sample import Reading, sample
from cudamend.gui import widgets
from cudamend.gui.tasks import Lane
from cudamend.gui.widgets import Text, column, row

_INTERVAL_MS = 2000
_MOST_HOLDERS = 8
_NEARLY_FULL = 90


class MonitorPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("monitor")
        self.setFixedWidth(236)
        self._readings = column(Text("Asking the driver…", "muted"), None, spacing=22)
        self._shown: object = self
        layout = column(
            Text("THIS COMPUTER, LIVE", "caption"),
            widgets.scrolling(widgets.boxed(self._readings, "readings")),
            spacing=12,
        )
        layout.setContentsMargins(16, 22, 16, 12)
        self.setLayout(layout)
        self._lane = Lane(self)
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        # Asking keeps a laptop's GPU awake, so ask only while someone can see the answer.
        if self.isVisible() and not self.window().isMinimized() and not self._lane.busy:
            self._lane.start(sample, self._on_sampled, lambda _: self._on_sampled(None))

    def _on_sampled(self, readings: list[Reading] | None) -> None:
        if readings == self._shown:
            return
        self._shown = readings
        widgets.clear(self._readings)
        silent = Text(
            "No NVIDIA driver answers here. With one, this shows the GPU's memory and who holds it.",
            "muted",
        )
        widgets.add(self._readings, *(map(_gpu, readings) if readings else [silent]), None)


def _gpu(reading: Reading) -> QWidget:
    used, total = reading.memory_used, reading.gpu.memory_total
    body = column(Text((reading.gpu.name or "GPU").removeprefix("NVIDIA "), "strong"))
    if used is not None and total:
        bar = QProgressBar(textVisible=False)
        bar.setAccessibleName("GPU memory in use")
        bar.setValue(round(100 * used / total))
        bar.setProperty("tone", "warning" if bar.value() >= _NEARLY_FULL else "")
        figure = Text(wording.size(used), "figure", wrap=False)
        widgets.add(
            body, row(figure, Text(f"of {wording.size(total)} in use", "muted"), spacing=6), bar
        )
    else:
        body.addWidget(Text("The driver does not report its memory.", "muted"))
    facts = [] if reading.load is None else [f"{reading.load}% busy"]
    facts += [] if reading.temperature is None else [f"{reading.temperature} °C"]
    body.addWidget(Text(", ".join(facts), "muted"))
    body.addSpacing(10)
    body.addWidget(Text("PROCESSES", "caption"))
    holders = reading.holders or ()
    for holder in holders[:_MOST_HOLDERS]:
        memory = "" if holder.memory is None else wording.size(holder.memory)
        body.addLayout(row(Text(holder.name), Text(memory, "muted", wrap=False)))
    notes = [f"And {len(holders) - _MOST_HOLDERS} more."] if len(holders) > _MOST_HOLDERS else []
    if not holders:
        notes.append("The driver lists none.")
    elif any(holder.memory is None for holder in holders):
        notes.append("Here the driver cannot tell how much each one holds.")
    widgets.add(body, *(Text(note, "muted") for note in notes))
    return widgets.boxed(body)
