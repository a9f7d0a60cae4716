"""From a command line to the name that its user would give the process."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

_PYTHON = re.compile(r"(python|pypy)w?[\d.]*[tw]?(\.exe)?", re.IGNORECASE)
_TAKES_A_VALUE = re.compile(r"-[A-Za-z]*?([cmWX])(.*)", re.DOTALL)
_CONSOLES = {
    "ipykernel": "Jupyter kernel",
    "ipykernel_launcher": "Jupyter kernel",
    "spyder_kernels": "Spyder console",
    "pydevconsole.py": "PyCharm console",
    "ipython": "IPython console",
}
# These run a script that is named further along the line.
_RUNNERS = {
    *("pydevd.py", "pydev_run_in_console.py", "debugpy", "pdb", "ipdb", "cprofile"),
    *("streamlit", "torch", "torchrun", "accelerate", "deepspeed", "ipython"),
}
_PROGRAMS = {
    "dwm.exe": "Windows desktop (dwm.exe)",
    "xorg": "Desktop (Xorg)",
    **{
        name: f"WSL or a virtual machine ({name})"
        for name in ("vmwp.exe", "vmmem", "vmmemwsl", "vmmem.exe")
    },
}
_LONGEST = 90


class Task(NamedTuple):
    """What a Python is running."""

    title: str
    is_kernel: bool = False
    is_worker: bool = False  # multiprocessing or joblib started it, so its parent knows more


def is_python(program: str) -> bool:
    return bool(_PYTHON.fullmatch(file_name(program)))


def file_name(path: str) -> str:
    return PureWindowsPath(path).name  # it splits at both kinds of slash


def of_program(name: str) -> str:
    return _PROGRAMS.get(name.lower(), name)


def task(arguments: Sequence[str]) -> Task:
    """`arguments` are those after the interpreter."""
    kind, target, rest = _target(list(arguments))
    if kind and ("multiprocessing" in target or ".loky." in target):
        return Task("Python worker", is_worker=True)
    if kind == "c":
        return Task("Python command")
    if target in ("", "-"):
        return Task("Python console")
    name = target if kind == "m" else _script(target)
    family = target.partition(".")[0] if kind == "m" else name
    family = family.lower().removesuffix(".exe").removesuffix("-script.py")
    if family in _RUNNERS:
        script = next((word for word in rest if word.endswith(".py")), None)
        if script:
            return Task(_script(script))
    title = _CONSOLES.get(family) or _CONSOLES.get(family.removesuffix(".py"))
    return Task(title or name, is_kernel=title == "Jupyter kernel")


def _target(arguments: list[str]) -> tuple[str, str, list[str]]:
    """Past the interpreter's own options: "c", "m" or "" for a script; what it is; the rest."""
    while arguments:
        word = arguments.pop(0)
        if word == "-" or not word.startswith("-"):
            return "", word, arguments
        if match := _TAKES_A_VALUE.fullmatch(word):
            value = match[2] or (arguments.pop(0) if arguments else "")
            if match[1] in "cm":
                return match[1], value, arguments
    return "", "", []


def _script(path: str) -> str:
    script = PureWindowsPath(path)
    return script.parent.name or script.name if script.name == "__main__.py" else script.name


def connection_file(arguments: Sequence[str]) -> str | None:
    """Where Jupyter told a kernel about itself."""
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        flag, _, value = word.partition("=")
        if flag in ("-f", "--f"):
            return (value or following).strip('"')
    return None


def printable(name: str) -> str:
    """A process chooses its own command line, so it may hold anything."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 1]}…"
