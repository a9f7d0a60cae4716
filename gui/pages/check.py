"""Step 6: the closing scan, with undo and save."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from cudamend.core import snapshot_file
from cudamend.core.diagnosis import Diagnosis
from cudamend.core.errors import CudamendError
from cudamend.core.machine import host
from cudamend.core.snapshot import Snapshot
from cudamend.gui import findings, widgets
from cudamend.gui.pages.page import Page, heading, section
from cudamend.gui.widgets import Card, Piece, Text, row

# A listed GPU proves nothing: only a convolution makes cuDNN work.
_TRIALS = {
    "tensorflow": "import tensorflow as tf\n"
    'print(tf.nn.conv2d(tf.ones([1, 8, 8, 3]), tf.ones([3, 3, 3, 4]), 1, "SAME").device)',
    "torch": "import torch\nprint(torch.nn.Conv2d(3, 4, 3).cuda()(torch.ones(1, 3, 8, 8).cuda()).device)",
}


class CheckPage(Page):
    name = "Check"

    def build(self, diagnosis: Diagnosis) -> Iterator[Piece]:
        self.next_label = "&Finish"
        session, environment = self.session, self.session.environment
        entry = session.applied
        own = diagnosis.narrowed(environment, leave_out="variable-stale" if entry else "")
        lead = (
            "Scanned again after the change, as a newly started program will find things."
            if entry
            else "Nothing was changed."
        )
        yield heading(
            f"Where {environment.name} stands" if environment else "Where things stand", lead
        )
        yield findings.verdict(*own.verdict)
        yield from findings.cards(
            [finding for finding in own.findings if finding.severity != "info"]
        )
        if entry:
            yield section("Undone" if entry.status == "undone" else "Changed")
            head = row(Text(entry.title, "strong"))
            if entry.status != "undone":
                head.addWidget(widgets.button("&Undo", partial(session.undo, entry.id)))
            yield Card(head, widgets.marked("info", Text(session.restart_advice)))
        # TensorFlow 1 builds a graph from these lines, and runs nothing.
        frameworks = [
            f
            for f in (environment.frameworks if environment else ())
            if f.name == "torch" or not (f.version or "").startswith(("0.", "1."))
        ]
        if (
            frameworks
            and diagnosis.snapshot.gpus
            and own.verdict[0] != "error"
            and frameworks[0].name in _TRIALS
        ):
            yield section("Confirm it")
            caption = "The scan predicts; it runs nothing. In a newly started Python, this should name the GPU."
            yield Card(widgets.commands(caption, [_TRIALS[frameworks[0].name]]))
        if not session.read_only:
            yield section("Ask for help")
            save = widgets.button("Save the s&can…", partial(self._on_save, diagnosis.snapshot))
            yield Card(
                row(
                    Text(
                        "A saved scan opens on any computer. User and host names are taken out.",
                        "muted",
                    ),
                    save,
                )
            )

    def _on_save(self, snapshot: Snapshot) -> None:
        name, _ = QFileDialog.getSaveFileName(
            self, "Save the scan", "cudamend-scan.json", "Scans (*.json)"
        )
        try:
            if name:
                snapshot_file.save(snapshot, Path(name), *host.identity())
        except CudamendError as error:
            widgets.message(self, str(error))
