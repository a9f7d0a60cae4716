"""The marked block that makes a shell read our file of variables."""

import os
import re
import shutil
from pathlib import Path

from cudamend.core import stored
from cudamend.core.machine import host, reading

_BEGIN, _END = b"# >>> cudamend >>>\n", b"# <<< cudamend <<<\n"
_BLOCK = re.compile(b"(\n?)" + re.escape(_BEGIN) + b"(.*?)" + re.escape(_END) + b"?", re.DOTALL)
_OUR_LINE = re.compile(rb"^test ! -r .*\n", re.MULTILINE)
_ZDOTDIR = re.compile(r"^[ \t]*(?:export[ \t]+)?ZDOTDIR=(\S+)", re.MULTILINE)
_BASH_LOGIN = (".bash_profile", ".bash_login", ".profile")  # bash reads the first that exists


def quote(text: str) -> str:
    """Quoting that fish reads as the others do. It has escapes even within single quotes."""
    return "'" + re.sub(r"['\\]", lambda m: "'\"'\"'" if m[0] == "'" else "'\\\\'", text) + "'"


def _zsh_files() -> list[Path]:
    # ZDOTDIR is usually set in ~/.zshenv, where a program started from elsewhere does not get it.
    folders = host.folders_in("ZDOTDIR")
    config = str(host.xdg("XDG_CONFIG_HOME", ".config"))
    for value in _ZDOTDIR.findall(reading.text(Path.home() / ".zshenv")):
        value = re.sub(r"\$XDG_CONFIG_HOME|\$\{XDG_CONFIG_HOME.*?\}", lambda _: config, value)
        value = os.path.expanduser(os.path.expandvars(re.sub("[\"']", "", value)))
        folders += [Path(value)] if os.path.isabs(value) and "$" not in value else []
    folder = next(iter(folders), Path.home())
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
    """A block that is there stays where it is: moving it would overrule the user's later lines."""
    name = quote(str(script))
    for file in wanted():
        old = file.read_bytes() if file.exists() else None
        if not _BLOCK.search(old or b""):
            line = f"test ! -r {name} || {'source' if file.suffix == '.fish' else '.'} {name}\n"
            block = _BEGIN + os.fsencode(line) + _END
            file.parent.mkdir(parents=True, exist_ok=True)
            # The newline marks a file that was there before: a block at the very start made it.
            stored.write(file, block if old is None else old + b"\n" + block)


def overruling(name: str) -> list[Path]:
    """The files that set this variable after our block."""
    sets = re.compile(rb"^[^#\n]*(\b%s\+?=|\b(set|unset)\b.*\s%s\b)" % ((name.encode(),) * 2), re.M)
    texts = {file: file.read_bytes() for file in wanted() if file.is_file()}
    return [
        f
        for f, text in texts.items()
        if (m := _BLOCK.search(text)) and sets.search(text[m.end() :])
    ]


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
    before, after = text[: match.start()], _OUR_LINE.sub(b"", match[2]) + text[match.end() :]
    if not (before or match[1] or after):
        return None
    joined = before and after and not before.endswith(b"\n")
    return _without_block(before + (b"\n" if joined else b"") + after) or b""
