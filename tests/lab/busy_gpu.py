"""A stand-in driver with real processes on it, for pictures."""

import contextlib
import ctypes
import math
import os
import sys
import tempfile
import time
import venv
from pathlib import Path

import pynvml

from tests.standins.build import compiled
from tests.standins.driver import Scene
from tests.standins.holders import WAIT, Holders


@contextlib.contextmanager
def busy_gpu():
    """Yields a function that plays three quarters of an hour through a feed."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        scene, holders = Scene(folder), Holders(folder)
        os.environ["STANDIN_SCENE"] = str(scene.file)
        pynvml.nvmlLib = ctypes.CDLL(str(compiled("nvml.c")))
        venv.create(folder / "tf210", symlinks=True)
        (folder / "ipykernel_launcher.py").write_text(WAIT)
        notebook = os.environ | {"JPY_SESSION_NAME": "analysis.ipynb"}
        kernel = holders.start(sys.executable, "-m", "ipykernel_launcher", cwd=folder, env=notebook)
        train, serve = (
            holders.script(name, python=folder / "tf210/bin/python")
            for name in ("train.py", "serve.py")
        )

        def play(feed):
            began = time.monotonic()  # after the samples that it has taken already
            for now in (0, *range(2400, 2700, 4)):
                load = 0 if now < 2500 else round(70 + 20 * math.sin(now / 9))
                held = {kernel: 6900, serve: 620} | ({train: 3100} if load else {})
                scene.hold(held, load=load, working={train: load}, milliwatts=151000, degrees=74)
                feed._sampler._clock = lambda now=now: began + now
                feed._publish(feed._sampler.sample())

        try:
            yield play
        finally:
            holders.stop_all()
