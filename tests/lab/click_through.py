"""Click through the wizard on a real display: `apply PYTHON`, and later `undo PYTHON`."""

import sys

from PySide6.QtWidgets import QApplication

from cudamend.gui import theme
from cudamend.gui.history_dialog import HistoryDialog
from cudamend.gui.window import Wizard
from tests.gui import driving


def main(task, python):
    application = QApplication([])
    assert application.platformName() in ("windows", "xcb")
    theme.follow_system(application)
    wizard = Wizard()
    wizard.show()
    wizard.session.browse(python)
    if task == "apply":
        driving.mend(wizard)
    else:
        driving.see(wizard, "No conflicts")
        driving.click(wizard, "History")
        history = driving.dialog(wizard, HistoryDialog)
        driving.click(history, "Undo")
        driving.see(history, "Undone")
        driving.wait_for(lambda: not wizard.session.busy, "the closing scan")


if __name__ == "__main__":
    main(*sys.argv[1:])
