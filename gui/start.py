"""Start the wizard, or say plainly why it cannot start."""

import ctypes
import os
import signal
import sys
from pathlib import Path

from cudamend.core import snapshot_file
from cudamend.core.errors import CudamendError

_OTHERWISE = "The terminal commands work without it: try `cudamend scan`."


def _check_display() -> None:
    """Qt would abort the process over either of these."""
    if sys.platform != "linux" or any(map(os.environ.get, ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY"))):
        return
    if not os.environ.get("DISPLAY"):
        raise CudamendError(f"There is no display for the wizard. {_OTHERWISE}")
    for library in (
        "libxcb-cursor.so.0",
        "libxkbcommon-x11.so.0",
        "libxcb-icccm.so.4",
        "libxcb-keysyms.so.1",
    ):
        try:
            ctypes.CDLL(library)
        except OSError as error:
            raise CudamendError(
                f"The wizard needs the system library {library}. {_OTHERWISE}"
            ) from error


def run(saved: Path | None) -> int:
    if saved:
        snapshot_file.load(saved)  # a bad file is reported where the command was typed
    _check_display()
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise CudamendError(f"The wizard cannot load Qt: {error}. {_OTHERWISE}") from error
    from cudamend.gui import theme
    from cudamend.gui.window import Wizard

    application = QApplication(["cudamend"])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    theme.follow_system(application)
    wizard = Wizard(saved)
    wizard.show()
    return application.exec()


def main() -> None:
    try:
        sys.exit(run(None))
    except CudamendError as error:
        sys.exit(f"cudamend: {error}")
