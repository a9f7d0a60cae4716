"""One tray for each user of a computer. A later start leaves its request for the first.

The requests are empty files, as Qt's local sockets would add a network library to the tray.
"""

import contextlib
import os
import time
import zlib
from pathlib import Path
from typing import Literal, get_args

from PySide6.QtCore import QFileSystemWatcher, QLockFile, QObject, Signal

from cudamend.core.errors import CudamendError
from cudamend.core.machine import host

Request = Literal["show", "quit"]
_PATIENCE = 10.0


class Instance(QObject):
    asked = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        # The computers of a cluster share one home folder.
        computer = zlib.crc32(os.fsencode(host.identity()[1]))
        self._folder = host.data_folder() / "tray" / f"{computer:08x}"
        self._lock = QLockFile(str(self._folder / "lock"))
        self._lock.setStaleLockTime(0)  # stale only once its process has gone

    def claim(self, otherwise: Request) -> bool:
        """Become the one, or have the one there is carry out `otherwise`."""
        request = self._folder / otherwise
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._lock.tryLock(0) and self._is_taken_up(request):
                return False
        except OSError as error:
            raise CudamendError(f"Cannot write to {self._folder}: {error.strerror}.") from error
        self._requests()  # any that lie here were meant for an earlier tray
        watcher = QFileSystemWatcher([str(self._folder)], self)
        watcher.directoryChanged.connect(self._on_changed)
        return True

    def release(self) -> None:
        self._lock.unlock()

    def _is_taken_up(self, request: Path) -> bool:
        """False if the other tray stopped first, which leaves the lock to us."""
        deadline = time.monotonic() + _PATIENCE
        request.touch()
        while time.monotonic() < deadline:
            time.sleep(0.1)
            if not request.exists():
                return True
            if self._lock.tryLock(0):
                return False
        request.unlink(missing_ok=True)
        raise CudamendError("The tray is running already, but does not answer.")

    def _requests(self) -> list[str]:
        taken = []
        for request in get_args(Request):
            with contextlib.suppress(OSError):
                (self._folder / request).unlink()
                taken.append(request)
        return taken

    def _on_changed(self) -> None:
        for request in self._requests():
            self.asked.emit(request)
