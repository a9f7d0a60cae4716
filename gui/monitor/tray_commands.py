"""What the tray's menu does. It is imported at the first use, as Qt's widgets take memory."""

from collections.abc import Callable

from PySide6.QtWidgets import QMenu

from cudamend.core.errors import CudamendError
from cudamend.core.machine import autostart
from cudamend.core.monitor.readings import Program
from cudamend.core.settings import Settings
from cudamend.gui import widgets
from cudamend.gui.monitor import actions
from cudamend.gui.monitor.feed import Feed
from cudamend.gui.monitor.notifications_dialog import NotificationsDialog
from cudamend.gui.monitor.windows import MonitorWindow, SmallWindow


class Commands:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self.window: MonitorWindow | None = None
        self.dialog: NotificationsDialog | None = None

    def open_monitor(self) -> None:
        self.window = self.window or MonitorWindow(self._feed)
        self.window.present()

    def open_small_window(self, menu: QMenu) -> SmallWindow:
        window = SmallWindow(self._feed, menu)
        window.present()
        return window

    def open_wizard(self) -> None:
        actions.launch(None, "wizard")

    def end(self, program: Program) -> None:
        actions.Actions(self._feed).end(program)

    def start_at_sign_in(self, on: bool) -> None:
        try:
            autostart.turn(on)
        except CudamendError as error:
            widgets.message(None, str(error))

    def choose_notifications(
        self, current: Settings, problem: str | None, keep: Callable[[Settings], None]
    ) -> None:
        def on_finished(accepted: int) -> None:
            # Left to Python's collector, a window might be destroyed on the sampler's thread.
            dialog.deleteLater()
            self.dialog = None
            try:
                if accepted:
                    keep(dialog.chosen)
            except CudamendError as error:
                widgets.message(None, f"{error} Your choice holds until the tray stops.")

        if self.dialog is None:
            self.dialog = dialog = NotificationsDialog(current, problem)
            dialog.finished.connect(on_finished)
            dialog.show()
        self.dialog.activateWindow()
