"""The folder that a Python environment lives in, and what to call it."""

import os
import re
from pathlib import Path

from cudamend.core.machine import host

_ROOTS = re.compile(r"\.?(ana|mini|micro)?(conda|forge|mamba)(forge)?\d?", re.IGNORECASE)
_SAYS_NOTHING = (".venv", "venv", ".env", "env", ".conda")


def venv_of(python: Path) -> Path | None:
    return next((p for p in python.parents[:2] if os.path.isfile(p / "pyvenv.cfg")), None)


def base_of(interpreter: Path) -> Path:
    return interpreter.parent if host.IS_WINDOWS else interpreter.parent.parent


def is_conda_root(prefix: Path) -> bool:
    named_as_root = _ROOTS.fullmatch(prefix.name) and prefix.parent.name != "envs"
    return bool(named_as_root) or os.path.isdir(prefix / "condabin")


def project_of(prefix: Path) -> str | None:
    """The project's name, where the environment's own would say nothing."""
    return prefix.parent.name if prefix.name in _SAYS_NOTHING else None


def label(python: Path) -> str | None:
    """Such as "conda: tf210"; None for a Python that is in no environment."""
    python = Path(os.path.normpath(python))
    if venv := venv_of(python):
        return f"venv: {project_of(venv) or venv.name}"
    base = base_of(python)
    if os.path.isdir(base / "conda-meta"):
        return f"conda: {project_of(base) or ('base' if is_conda_root(base) else base.name)}"
    return None
