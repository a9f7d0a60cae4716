"""The tray's memory over many samples, taken back to back, while processes come and go.

python -m tests.benchmarks.tray_memory [SAMPLES]
"""

import ctypes
import os
import random
import sys
import tempfile
from collections import deque
from pathlib import Path

import psutil
import pynvml
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from cudamend.gui import theme
from cudamend.gui.monitor.tray import Tray
from tests.standins.build import compiled
from tests.standins.driver import Scene
from tests.standins.holders import Holders

PROCESSES, AT_ONCE = 500, 20


class Run:
    """The processes take turns on the card, one changing at each sample. Every 20 samples one
    ends and another starts. Every 1,000 all are on the card, with the monitor and the menu open."""

    def __init__(self, folder, samples):
        self.scene, self.holders = Scene(folder), Holders(folder)
        self.scene.set(log=None)
        self.pids = deque(map(self.start, range(PROCESSES)))
        self.samples, self.taken = samples, 0
        os.environ.update(STANDIN_SCENE=str(self.scene.file), CUDAMEND_DATA=str(folder))
        pynvml.nvmlLib = ctypes.CDLL(str(compiled("nvml.c")))
        self.tray = Tray()
        self.tray.feed.sampled.connect(self.step)

    def start(self, number):
        if number % 25 == 0:
            return self.holders.script()
        return self.holders.start("sh", "-c", "echo $$; exec cat")

    def step(self):
        self.taken += 1
        self.pids.rotate(-1)
        if self.taken % 20 == 0:
            self.holders.stop(self.pids.popleft())
            self.pids.append(self.start(self.taken // 20))
        crowd = self.taken % 1000 == 1
        listed = list(self.pids)[: PROCESSES if crowd else AT_ONCE]
        self.scene.hold({pid: random.randrange(1, 24) for pid in listed}, load=80)
        if crowd:
            self.tray.open_monitor()
            self.tray.menu.aboutToShow.emit()
        elif self.taken % 1000 == 10:
            for window in QApplication.topLevelWidgets():
                window.hide()
        if self.taken % (self.samples // 10) == 0:
            holding = len(self.tray.feed.sample.readings[0].holders)
            memory = psutil.Process().memory_info().rss / 1e6
            print(f"{self.taken} samples, {holding} holders: {memory:.1f} MB resident", flush=True)
        QTimer.singleShot(
            0, self.tray.feed.refresh if self.taken < self.samples else QApplication.exit
        )


def main(samples=100_000):
    application = QApplication(["cudamend", "-platform", "offscreen"])
    theme.follow_system(application)
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder), samples)
        application.exec()
        run.holders.stop_all()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
