"""The offer to install, with the choices that a new environment has."""

import dataclasses
import os
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QCheckBox, QLineEdit

from cudamend.core import wording
from cudamend.core.changes import remedy
from cudamend.core.changes.jobs import Build, Install
from cudamend.gui.widgets import Choice, Piece, Text, row


class JobCard(Choice):
    def __init__(
        self, job: Install | Build, offered: Sequence[str], changed: Callable[[], None]
    ) -> None:
        box, words = QCheckBox(), remedy.job_suggestion(job)
        box.setChecked(words.recommended)
        folder, bring = QLineEdit(), QCheckBox()
        pieces: list[Piece] = [Text(words.title, "strong"), Text(words.why, "muted")]
        if isinstance(job, Build):
            folder.setText(os.path.normpath(job.folder))
            folder.setAccessibleName("Folder")
            folder.textEdited.connect(lambda: changed())
            pieces.append(row(Text("In the folder", wrap=False), folder))
        if isinstance(job, Build) and job.old and offered:
            bring.setAccessibleName("Bring the other packages")
            bring.toggled.connect(lambda: changed())
            also = f"Also install what {job.old.name} has: {wording.listing(offered)}."
            pieces.append(row(bring, Text(also)))
        super().__init__(box, words.title, *pieces)
        box.toggled.connect(lambda: changed())
        self._job, self.folder, self._bring = job, folder, bring

    @property
    def job(self) -> Install | Build | None:
        job = self._job
        if isinstance(job, Build):
            job = dataclasses.replace(job, folder=self.folder.text(), bring=self._bring.isChecked())
        return job if self.control.isChecked() else None
