"""Moving and deleting an environment's files."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from cudamend.core.machine import host


def deep(path: str | Path) -> Path:
    """A form in which Windows takes the over-long paths of TensorFlow's headers."""
    real = os.path.realpath(path)
    if not host.IS_WINDOWS or real.startswith("\\\\?\\"):
        return Path(real)
    return Path("\\\\?\\" + (f"UNC{real[1:]}" if real.startswith("\\\\") else real))


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def delete(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # Windows will not delete what is marked read-only
        for file in path.rglob("*") if host.IS_WINDOWS else ():
            file.chmod(stat.S_IWRITE)
        shutil.rmtree(path)


def prune(root: Path, gone: Iterable[str], keep: Path) -> None:
    """Drop the bytecode and folders that files leave: an empty folder still imports."""
    folders = set()
    for file in (root / name for name in gone):
        if file.suffix == ".py":
            for compiled in (file.parent / "__pycache__").glob(f"{file.stem}.*.pyc"):
                compiled.unlink()
        folders |= {file.parent / "__pycache__", *file.parents}
    for folder in sorted(folders, reverse=True):
        if root in folder.parents and not keep.is_relative_to(folder):
            with contextlib.suppress(OSError):
                folder.rmdir()
