"""The tray icon, its menu and its notifications."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from cudamend.core import settings
from cudamend.core.errors import CudamendError
from cudamend.core.machine import autostart, host
from cudamend.core.monitor import summary
from cudamend.core.monitor.alerts import Alerts, Notice
from cudamend.gui import theme, widgets
from cudamend.gui.monitor import actions, gauge
from cudamend.gui.monitor.feed import Feed
from cudamend.gui.monitor.notifications_dialog import NotificationsDialog
from cudamend.gui.monitor.windows import MonitorWindow, SmallWindow


class Tray(QObject):
    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._file = host.data_folder() / "settings.json"
        self._settings, self._settings_problem = settings.Settings(), None
        try:
            self._settings = settings.load(self._file)
        except CudamendError as error:
            self._settings_problem = str(error)
        self.feed = Feed(self, background=True)
        self._alerts, self._actions = Alerts(), actions.Actions(self.feed)
        self._face = gauge.face(None, self._settings.level)
        self.window: MonitorWindow | None = None
        self.dialog: NotificationsDialog | None = None
        self.menu = QMenu()
        self._build_menu()
        self.icon = QSystemTrayIcon(gauge.icon(self._face), self)
        self.icon.setContextMenu(self.menu)
        self.icon.activated.connect(self._on_activated)
        self.icon.messageClicked.connect(self.open_monitor)
        self.menu.aboutToShow.connect(self._on_menu_opening)
        self.feed.sampled.connect(self._on_sampled)
        self.small: SmallWindow | None = None
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self.small = SmallWindow(self.feed, self.menu)
            self.small.closed.connect(self._on_small_closed)
            self.small.present()
        self.icon.show()  # if a tray comes later, Qt puts the icon in it
        self._menu_is_stale = True
        self.feed.refresh()

    def open_monitor(self) -> None:
        self.window = self.window or MonitorWindow(self.feed)
        self.window.present()

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self.open_monitor()

    def _on_small_closed(self) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self.finished.emit()

    def _on_sampled(self) -> None:
        sample = self.feed.sample
        assert sample
        if (face := gauge.face(sample, self._settings.level)) != self._face:
            self._face = face
            self.icon.setIcon(gauge.icon(face))
        if (tooltip := _not_markup(summary.tooltip(sample))) != self.icon.toolTip():
            self.icon.setToolTip(tooltip)
        if notice := self._alerts.update(sample, self._settings):
            self._notify(notice)
        if self._menu_is_stale:
            self._menu_is_stale = False
            self._build_menu()

    def _notify(self, notice: Notice) -> None:
        if self.small and self.small.isVisible():
            self.small.notify(f"{notice.title}. {notice.text}")
        else:
            self.icon.showMessage(notice.title, _not_markup(notice.text), theme.icon())

    def _on_menu_opening(self) -> None:
        # The last sample may be half a minute old. After the next, nothing moves under the mouse.
        self._build_menu()
        self._menu_is_stale = True
        self.feed.refresh()

    def _build_menu(self) -> None:
        menu = self.menu
        menu.clear()
        for old in menu.findChildren(QMenu):
            old.deleteLater()
        sample = self.feed.sample
        for line in summary.lines(sample) if sample else ["Asking the driver…"]:
            menu.addAction(_label(line), self.open_monitor)
        menu.addSeparator()
        enders = QMenu("&End process", menu)
        for holder in summary.endable(sample) if sample else []:
            end = partial(self._actions.end, holder.program)
            enders.addAction(_label(f"{summary.holding(holder)}…"), end)
        menu.addMenu(enders).setEnabled(not enders.isEmpty())
        menu.addAction("Open &monitor", self.open_monitor)
        menu.addAction("Open the &wizard", partial(actions.launch, None, "wizard"))
        menu.addSeparator()
        menu.addAction("&Notifications…", self._on_notifications)
        start = QAction("&Start at sign-in", menu, checkable=True, checked=autostart.is_on())
        start.triggered.connect(self._on_autostart)
        menu.addAction(start)
        menu.addAction("&Quit", self.finished.emit)

    def _on_autostart(self, on: bool) -> None:
        try:
            autostart.turn(on)
        except CudamendError as error:
            widgets.message(None, str(error))

    def _on_notifications(self) -> None:
        if not (self.dialog and self.dialog.isVisible()):
            self.dialog = NotificationsDialog(self._settings, self._settings_problem)
            self.dialog.accepted.connect(self._on_chosen)
            self.dialog.show()
        self.dialog.activateWindow()

    def _on_chosen(self) -> None:
        assert self.dialog
        self._settings = self.dialog.chosen
        try:
            settings.save(self._file, self._settings)
            self._settings_problem = None
        except CudamendError as error:
            widgets.message(None, f"{error} Your choice holds until the tray stops.")
        self.feed.refresh()


def _label(text: str) -> str:
    return text.replace("&", "&&")


def _not_markup(text: str) -> str:
    """Some desktops read tooltips and notifications as HTML, and cannot be told not to."""
    return text.replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}")
