"""Who a PID is: its name, its user, and whether cudamend may end it."""

import os
import re
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil

from cudamend.core.machine import host, prefixes, reading
from cudamend.core.monitor import names
from cudamend.core.monitor.readings import Program

T = TypeVar("T")

# These often run as the user, and take the session down with them.
_DESKTOP = re.compile(
    r"xorg|x|xwayland|xvnc|\.?(gnome-shell|mutter|kwin|plasmashell|ksmserver|kscreenlocker).*"
    r"|\w+-(session|screensaver).*|cinnamon|muffin|marco|xfwm4|budgie-wm|gala|compiz|picom|sway"
    r"|hyprland|weston|wayfire|labwc|river|gamescope.*|cosmic-comp|niri|systemd.*"
    r"|nvidia-(persistenced|cuda-mps.*)"
    r"|(dwm|csrss|winlogon|explorer|logonui|fontdrvhost|vmwp|vmmem\w*|system)(\.exe)?",
    re.IGNORECASE,
)
_SERVICE_ACCOUNTS = range(1000)
_WINDOWS_KERNEL = 4
DEVICES = ("/dev/nvidiactl", "/dev/dxg")  # every user of the GPU has one of these open


def field(read: Callable[[], T]) -> T | None:
    """A process can refuse any question, or end between two of them."""
    try:
        return read()
    except (psutil.Error, OSError, ValueError):
        return None


def identify(pid: int, listed: bool = False) -> Program:
    """`listed` says that the number came from the driver."""
    process = field(lambda: psutil.Process(pid))
    if process is None or (listed and _is_a_namesake(pid)):
        why = "It has ended, or it runs where cudamend cannot see it, such as in another container."
        return Program(pid, f"process {pid}", protected=why)
    program = field(process.name) or f"process {pid}"
    user = field(process.username)
    system = _is_system(process, program)
    return Program(
        pid=pid,
        name=names.printable(_name(process, program)),
        user=user and user.rpartition("\\")[2],
        started=field(process.create_time) or None,
        system=system,
        protected="It is part of the system." if system else _not_ours(process, user),
        handle=process,
    )


def _is_a_namesake(pid: int) -> bool:
    """In a container or WSL the driver may give a PID from outside, which here is another's."""
    if host.IS_WINDOWS or not any(map(os.path.exists, DEVICES)):
        return False
    descriptors = field(lambda: list(Path(f"/proc/{pid}/fd").iterdir()))
    opened = {field(partial(os.readlink, descriptor)) for descriptor in descriptors or ()} - {None}
    return bool(opened) and opened.isdisjoint(DEVICES)


def _is_system(process: psutil.Process, program: str) -> bool:
    if _DESKTOP.fullmatch(program):
        return True
    if sys.platform == "win32":
        in_windows = host.PATHS.contains(host.system_folders()[-1], field(process.exe) or "")
        return process.pid <= _WINDOWS_KERNEL or in_windows
    if process.pid == 1:
        return True
    # Anyone's container job runs as root, so a Python is never taken for a service.
    users = field(process.uids)
    service = users and users.real in _SERVICE_ACCOUNTS and users.real != os.getuid()
    helper = (field(process.exe) or "").startswith("/usr/libexec/")
    return bool(service or helper) and "python" not in program.lower()


def _not_ours(process: psutil.Process, user: str | None) -> str | None:
    if process.pid == os.getpid():
        return "It is cudamend itself."
    if user is None or user != field(psutil.Process().username):
        return f"It belongs to {user or 'another user'}."
    return None


def _name(process: psutil.Process, program: str, generations: int = 2) -> str:
    command = field(process.cmdline) or []
    if not command or not names.is_python(command[0]):
        return names.of_program(program)
    task = names.task(command[1:])
    parent = field(process.parent) if task.is_worker and generations else None
    if parent and names.is_python(next(iter(field(parent.cmdline) or []), "")):
        return f"worker of {_name(parent, field(parent.name) or program, generations - 1)}"
    variables = field(process.environ) or {}
    notebook = _notebook(command, variables) if task.is_kernel else None
    detail = notebook or _environment(process)
    return f"{task.title} ({detail})" if detail else task.title


def _notebook(command: list[str], variables: dict[str, str]) -> str | None:
    """Jupyter's server tells a kernel its notebook in two ways. VS Code uses neither."""
    file = names.connection_file(command)
    told = _patiently(lambda: reading.json_object(Path(file))) if file else None
    for path in ((told or {}).get("jupyter_session"), variables.get("JPY_SESSION_NAME")):
        if isinstance(path, str) and path.endswith(".ipynb"):
            return names.file_name(path)
    return None


def python_of(process: psutil.Process) -> Path | None:
    """The Python that a process was started as, which tells its environment."""
    command = field(process.cmdline) or []
    if not command or not names.is_python(command[0]):
        return None
    # On Windows, a venv's python.exe starts its base Python as a child.
    parent = field(process.parent) if host.IS_WINDOWS else None
    redirector = field(parent.exe) if parent else None
    passed_on = parent and (field(parent.cmdline) or [])[1:] == command[1:]
    if passed_on and redirector and names.is_python(redirector):
        return Path(redirector)
    variables, typed = field(process.environ) or {}, command[0]

    def find() -> Path | None:
        if os.path.dirname(typed):
            started = os.path.join(variables.get("PWD") or field(process.cwd) or "", typed)
        else:
            started = shutil.which(typed, path=variables.get("PATH", "")) or ""
        # On Linux the real executable of a venv's process is its base, so that is the last resort.
        real = field(process.exe)
        if real and not (os.path.exists(started) and os.path.samefile(started, real)):
            started = real  # it has changed its folder or its PATH since
        return Path(os.path.normpath(started)) if started else None

    return _patiently(find)


def _environment(process: psutil.Process) -> str | None:
    python = python_of(process)
    if python is None:
        return None
    return _patiently(lambda: prefixes.label(python) or prefixes.label(python.resolve()))


def _patiently(work: Callable[[], T]) -> T | None:
    """The files that a process names may lie on a dead network drive."""
    return field(lambda: reading.within(1.0, work))
