"""The Snapshot that a command works on: a saved one, or a fresh scan."""

from pathlib import Path

from cudamend.core import diagnosis, snapshot_file
from cudamend.core.errors import InputError
from cudamend.core.machine import pythons
from cudamend.core.machine.scan import scan
from cudamend.core.snapshot import PythonEnvironment, Snapshot


def obtain(saved: Path | None, python: str | None) -> tuple[Snapshot, PythonEnvironment | None]:
    """With the environment that --python names, if it names one."""
    if saved:
        snapshot = snapshot_file.load(saved)
        return snapshot, None if python is None else diagnosis.environment_named(snapshot, python)
    if python is None:
        return scan(), None
    chosen = pythons.chosen(python)
    snapshot = scan([chosen])
    for environment in snapshot.environments:
        if environment.python == str(chosen):
            return snapshot, environment
    raise InputError(f"{chosen} could not be examined. {' '.join(snapshot.skipped)}")
