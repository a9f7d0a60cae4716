"""Which running programs keep the old variables until they are started again."""

import re
from collections.abc import Sequence

import psutil

from cudamend.core import wording
from cudamend.core.changes.change import AnyChange, variables_in
from cudamend.core.machine import host

_PROGRAMS = {
    "VS Code": r"code",
    "Cursor": r"cursor",
    "PyCharm": r"pycharm.*",
    "Spyder": r"spyder",
    "Jupyter": r"jupyter.*",
    "Visual Studio": r"devenv",
    "Anaconda Navigator": r"anaconda-navigator",
    "Windows Terminal": r"windowsterminal",
    "PowerShell": r"powershell|pwsh",
    "Command Prompt": r"cmd",
    "your shells": r"bash|zsh|fish",
    "tmux": r"tmux.*",
}


def advice(changes: Sequence[AnyChange]) -> str:
    if not variables_in(changes):
        return "It holds for every Python started from now on. Restart a notebook's kernel."
    me = psutil.Process().as_dict(["username"])["username"]
    names = {
        (process.info["name"] or "").lower().removesuffix(".exe")
        for process in psutil.process_iter(["name", "username"])
        if process.info["username"] == me
    }
    running = [
        title for title, rule in _PROGRAMS.items() if any(re.fullmatch(rule, n) for n in names)
    ]
    text = "Terminals, IDEs and Jupyter keep the old values until you close and start them again."
    if running:
        text += f" Running now: {wording.listing(running)}."
    if not host.IS_WINDOWS:
        text += " Programs started from the desktop follow after you sign out and in."
    return text
