"""The user's choices for the tray."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from cudamend.core import stored
from cudamend.core.errors import CudamendError, InputError, NewerFormatError

FORMAT = 1
LOWEST_LEVEL, HIGHEST_LEVEL = 10, 100


class Settings(Struct, frozen=True):
    format: int = FORMAT
    notify_full: bool = True
    level: Annotated[int, Meta(ge=LOWEST_LEVEL, le=HIGHEST_LEVEL)] = 90  # percent of VRAM
    notify_idle: bool = True


def load(file: Path) -> Settings:
    if not file.exists():
        return Settings()
    return stored.read(file, Settings, FORMAT, "cudamend's settings")


def save(file: Path, settings: Settings) -> None:
    """A damaged file is kept beside the new one, and a newer cudamend's is left as it is."""
    try:
        try:
            load(file)
        except NewerFormatError:
            raise
        except InputError:
            file.replace(file.with_suffix(".damaged.json"))
        file.parent.mkdir(parents=True, exist_ok=True)
        stored.write(file, stored.encode(settings))
    except OSError as error:
        raise CudamendError(f"Cannot write {file}: {error.strerror}.") from error
