"""The marked block that makes a shell read our file of variables."""

import os
import re
import shutil
from pathlib import Path

from cudamend.core import stored
from cudamend.core.machine import host

_BEGIN, _END = b"# >>> cudamend >>>\n", b"# <<< cudamend <<<\n"
_BLOCK = re.compile(b"(\n?)" + re.escape(_BEGIN) + b"[^\n]*\n" + re.escape(_END) + b"?")
_BASH_LOGIN = (".bash_profile", ".bash_login", ".profile")  # bash reads the first that exists


def quote(text: str) -> str:
    """Quoting that fish reads as the others do. It has escapes even within single quotes."""
    return "'" + re.sub(r"['\\]", lambda m: "'\"'\"'" if m[0] == "'" else "'\\\\'", text) + "'"


def _zsh_files() -> list[Path]:
    folder = next(iter(host.folders_in("ZDOTDIR")), Path.home())
    return [folder / ".zshrc", folder / ".zprofile"]


def _fish_file() -> Path:
    return host.xdg("XDG_CONFIG_HOME", ".config") / "fish" / "config.fish"


def wanted() -> list[Path]:
    home = Path.home()
    login = next((name for name in _BASH_LOGIN if (home / name).exists()), ".profile")
    files = [home / ".bashrc", home / login]
    for shell, its_files in (("zsh", _zsh_files()), ("fish", [_fish_file()])):
        if shutil.which(shell) or its_files[0].exists():
            files += its_files
    return files


def add_blocks(script: Path) -> None:
    """Each block goes last, so that it also has the last word over lines added since."""
    name = quote(str(script))
    for file in wanted():
        fish = file.suffix == ".fish"
        line = f"test ! -r {name} || {'source' if fish else '.'} {name}\n"
        block = _BEGIN + os.fsencode(line) + _END
        old = file.read_bytes() if file.exists() else None
        rest = None if old is None else _without_block(old)
        # The newline marks a file that was there before: a block at the very start made the file.
        new = block if rest is None else rest + b"\n" + block
        if new != old:
            file.parent.mkdir(parents=True, exist_ok=True)
            stored.write(file, new)


def remove_blocks() -> None:
    bash = [Path.home() / name for name in (".bashrc", *_BASH_LOGIN)]
    for file in (*bash, *_zsh_files(), _fish_file()):
        old = file.read_bytes() if file.is_file() else b""
        rest = _without_block(old)
        if rest is None:
            file.resolve().unlink()
        elif rest != old:
            stored.write(file, rest)


def _without_block(text: bytes) -> bytes | None:
    """None for a file that we made, and that holds nothing else."""
    match = _BLOCK.search(text)
    if not match:
        return text
    before, after = text[: match.start()], text[match.end() :]
    if not (before or match[1] or after):
        return None
    joined = before and after and not before.endswith(b"\n")
    return _without_block(before + (b"\n" if joined else b"") + after) or b""
