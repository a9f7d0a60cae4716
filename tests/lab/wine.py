"""A scratch Wine prefix, run from the lab's own Debian root."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.lab import places

MACHINE_KEY = r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
USER_KEY = r"HKCU\Environment"
SYSTEM_PATH = r"%SystemRoot%\system32;%SystemRoot%"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@contextlib.contextmanager
def virtual_screen(size="1366x768"):
    """Start Xvfb, and yield its DISPLAY."""
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{size}x24", "-noreset"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        try:
            with os.fdopen(reader) as pipe:
                yield f":{pipe.readline().strip()}"
        finally:
            server.terminate()


class Wine:
    python = places.WINDOWS_PYTHON / "python.exe"

    def __init__(self, folder, display):
        self.folder = Path(folder)
        self.drive = self.folder / "prefix/drive_c"
        self.system32 = self.drive / "windows/system32"
        self.display = display

    def __enter__(self):
        for name in ("tmp", "home", "prefix", "source/cudamend"):
            (self.folder / name).mkdir(parents=True)
        for package in ("cli", "core", "gui", "resources"):
            (self.folder / "source/cudamend" / package).symlink_to(places.CHECKOUT / package)
        # The server and its services outlive these commands, so they must not hold our pipes.
        for command in (["wineserver", "-p"], ["wine", "wineboot", "--init"]):
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            subprocess.run(self._inside(command, {}), check=True, timeout=300, **quiet)
        return self

    def __exit__(self, *_):
        subprocess.run(self._inside(["wineserver", "-k"], {}), check=False)
        shutil.rmtree(self.folder / "prefix", ignore_errors=True)

    def _inside(self, command, variables):
        sources = (self.folder / "source", places.CHECKOUT)
        variables = {
            "PATH": "/usr/bin:/usr/lib/wine",
            "LANG": "C.UTF-8",
            "HOME": self.folder / "home",
            "DISPLAY": self.display,
            "WINEPREFIX": self.folder / "prefix",
            "WINEDEBUG": "-all",
            # Without the first, a crash waits for ever in the debugger.
            "WINEDLLOVERRIDES": "winedbg.exe=d;mscoree=d;mshtml=d;winemenubuilder.exe=d",
            "PYTHONPATH": ";".join(map(windows_path, sources)),
            "PYTHONPYCACHEPREFIX": windows_path(places.CACHE / "windows-bytecode"),
            "CUDAMEND_LAB": windows_path(places.CACHE),
            "CI": "true",  # the lab has everything, so nothing may be skipped for want of it
        } | variables
        sandbox = [
            "bwrap",
            "--bind",
            places.WINE_ROOT,
            "/",
            "--dev",
            "/dev",
            "--bind",
            "/proc",
            "/proc",
        ]
        sandbox += [
            "--bind",
            self.folder / "tmp",
            "/tmp",
            "--bind",
            "/tmp/.X11-unix",
            "/tmp/.X11-unix",
        ]
        for shared in (self.folder, places.CACHE, places.CHECKOUT):
            sandbox += ["--bind", shared, shared]
        for file in ("/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs"):
            sandbox += ["--ro-bind-try", file, file]
        settings = [f"{name}={value}" for name, value in variables.items()]
        return [*sandbox, "--chdir", self.folder / "home", "env", "-i", *settings, *command]

    def command(self, *command, **variables):
        return list(map(str, self._inside(["wine", *command], variables)))

    def run(self, *command, timeout=300, **variables):
        """Start a program afresh, so that it gets its variables from the registry."""
        # Wine's console host can outlive a killed child and keep our pipes open, so `cat` is
        # left holding them, and what has come is read from its files.
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            outputs = [Path(folder, name) for name in ("out", "err")]
            script = 'o=$1 e=$2; shift 2; : | "$@" > >(cat >"$o") 2> >(cat >"$e"); s=$?; sleep 0.3; exit $s'
            line = ["bash", "-c", script, "bash", *outputs, *self.command(*command, **variables)]
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            status = subprocess.run(line, timeout=timeout, **quiet).returncode
            texts = (file.read_text(errors="replace") for file in outputs)
            return subprocess.CompletedProcess(command, status, *texts)

    def cudamend(self, *arguments):
        return self.run(self.python, "-m", "cudamend.cli", *arguments)

    def set_path(self, machine=(), user=()):
        for key, entries in ((MACHINE_KEY, [*machine, SYSTEM_PATH]), (USER_KEY, user)):
            value = ["/t", "REG_EXPAND_SZ", "/d", ";".join(entries)]
            self.run("reg", "add", key, "/v", "Path", *value, "/f").check_returncode()
