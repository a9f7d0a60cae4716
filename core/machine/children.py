"""Running another program: its lines are shown as they come, and it can be stopped."""

import contextlib
import queue
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import psutil

from cudamend.core.errors import CancelledError, CudamendError

_NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0
_LINGERS = 2.0  # a grandchild may keep the pipe open


@dataclass(frozen=True)
class Watch:
    """How long work reports, and how the user stops it."""

    progress: Callable[[str], None] = lambda _: None
    stop: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.stop.is_set():
            raise CancelledError("It was cancelled.")

    def say(self, text: str) -> None:
        self.check()
        self.progress(text)

    def silent(self) -> "Watch":
        return Watch(stop=self.stop)


class Result(NamedTuple):
    status: int | None  # None if it ran out of time
    lines: list[str]


def without_secrets(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "****@", text)


def run(
    command: Sequence[object],
    variables: Mapping[str, str],
    watch: Watch,
    seconds: float = float("inf"),
    folder: str | None = None,
) -> Result:
    watch.check()
    try:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=variables,
            cwd=folder,
            creationflags=_NO_WINDOW,
        )
    except OSError as error:
        raise CudamendError(f"Cannot start {command[0]}: {error.strerror}.") from error
    waiting: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    threading.Thread(target=_read, args=(process.stdout, waiting), daemon=True).start()
    lines, deadline, closed = [], time.monotonic() + seconds, False
    try:
        while time.monotonic() < deadline and not (closed and process.poll() is not None):
            watch.check()
            if process.poll() is not None:
                deadline = min(deadline, time.monotonic() + _LINGERS)
            with contextlib.suppress(queue.Empty):
                line = waiting.get(timeout=0.01 if closed else 0.1)
                closed = line is None
                if line:
                    lines.append(line)
                    watch.progress(without_secrets(line))
        return Result(process.poll(), lines)
    finally:
        _end(process)


def _read(pipe: IO[bytes], lines: queue.SimpleQueue[str | None]) -> None:
    with pipe:
        for line in pipe:
            lines.put(line.decode("utf-8", "replace").rstrip())
    lines.put(None)


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()
