"""What an environment's pin will do when a framework is imported."""

from cudamend.core import copies
from cudamend.core.copies import LibraryCopy
from cudamend.core.snapshot import PinnedFile, PinnedSet, PythonEnvironment, Snapshot
from cudamend.core.variables import Entry, Environ


def set_for(environment: PythonEnvironment, framework: str) -> PinnedSet | None:
    sets = environment.pin.sets if environment.pin else ()
    return next((chosen for chosen in sets if chosen.framework == framework), None)


def copy_of(snapshot: Snapshot, file: PinnedFile) -> LibraryCopy | None:
    """None if it is gone, or is not the size that was pinned."""
    folder = snapshot.folder(snapshot.paths.parent(file.path))
    copy = copies.find(snapshot, folder, snapshot.paths.name(file.path)) if folder else None
    return copy if copy and copy.binary.size == file.size else None


def is_on(environ: Environ) -> bool:
    return environ.get("CUDAMEND_PIN") != "0"


def in_force(
    snapshot: Snapshot, environment: PythonEnvironment, framework: str, environ: Environ
) -> tuple[PinnedFile, ...]:
    """All of the framework's pinned files, or none: one that has changed stops the rest."""
    chosen = set_for(environment, framework)
    files = chosen.files if chosen and is_on(environ) else ()
    return files if all(copy_of(snapshot, file) for file in files) else ()


def with_settings(environ: Environ, environment: PythonEnvironment) -> Environ:
    settings = environment.pin.variables if environment.pin and is_on(environ) else {}
    for name, value in settings.items():
        if environ.get(name) is None:
            environ = environ.with_entries(name, [Entry(value, value, "pin")])
    return environ
