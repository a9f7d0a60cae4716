"""One tray for each user of a computer. A later start passes its request to the first."""

import hashlib
import os
import time
from functools import partial

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from cudamend.core.errors import CudamendError
from cudamend.core.machine import host

_PATIENCE = 10.0


class Instance(QObject):
    asked = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._folder = host.data_folder()
        # The computers of a cluster share one home folder.
        owner = os.fsencode(self._folder) + os.fsencode(host.identity()[1])
        self._name = f"cudamend-tray-{hashlib.sha256(owner).hexdigest()[:16]}"
        self._lock = QLockFile(str(self._folder / f"{self._name}.lock"))
        self._lock.setStaleLockTime(0)  # stale only once its process has gone
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._on_connected)

    def claim(self, otherwise: str) -> bool:
        """Become the one, or send `otherwise` to the one there is."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CudamendError(f"Cannot make {self._folder}: {error.strerror}.") from error
        deadline = time.monotonic() + _PATIENCE
        while not self._lock.tryLock(0):
            if self._lock.error() != QLockFile.LockError.LockFailedError:
                raise CudamendError(f"Cannot write to {self._folder}.")
            if self._send(otherwise):
                return False
            if time.monotonic() > deadline:
                raise CudamendError("The tray is running already, but does not answer.")
            time.sleep(0.1)  # it may be starting or stopping
        QLocalServer.removeServer(self._name)  # a crash leaves its socket behind
        self._server.listen(self._name)
        return True

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _send(self, request: str) -> bool:
        socket = QLocalSocket()
        socket.connectToServer(self._name)
        if not socket.waitForConnected(1000):
            return False
        socket.write(f"{request}\n".encode())
        socket.waitForBytesWritten(1000)
        socket.waitForDisconnected(1000)
        return socket.state() == QLocalSocket.LocalSocketState.UnconnectedState

    def _on_connected(self) -> None:
        while socket := self._server.nextPendingConnection():
            socket.disconnected.connect(socket.deleteLater)
            socket.readyRead.connect(partial(self._on_readable, socket))
            self._on_readable(socket)

    def _on_readable(self, socket: QLocalSocket) -> None:
        if socket.canReadLine():
            request = bytes(socket.readLine().data()).decode(errors="replace").strip()
            socket.disconnectFromServer()
            self.asked.emit(request)
