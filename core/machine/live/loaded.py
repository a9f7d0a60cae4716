"""The CUDA and cuDNN files that a running process has really loaded."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

import psutil

from cudamend.core import copies, libraries
from cudamend.core.errors import CudamendError
from cudamend.core.machine import folders, reading
from cudamend.core.machine.packages import Owners
from cudamend.core.monitor.readings import Program


class Loaded(NamedTuple):
    library: str
    title: str
    version: str | None
    path: str
    replaced: bool  # on the disk, since it was loaded: so its version cannot be read

    @property
    def version_in_words(self) -> str:
        return "replaced since" if self.replaced else self.version or "unknown"


def files(program: Program) -> list[Loaded]:
    process = program.handle
    try:
        if not isinstance(process, psutil.Process) or not process.is_running():
            raise psutil.NoSuchProcess(program.pid)
        paths = {region.path for region in process.memory_maps()}
    except psutil.NoSuchProcess as error:
        raise CudamendError(f"{program.name} is not running.") from error
    except (psutil.Error, OSError) as error:
        raise CudamendError(f"The system does not let you look into {program.name}.") from error
    # psutil takes this mark off a path.
    maps = reading.text(Path(f"/proc/{program.pid}/maps")) if sys.platform == "linux" else ""
    owners, found = Owners(), []
    for path in paths:
        name = os.path.basename(path)
        if identity := libraries.identify(name):
            replaced = f" {path} (deleted)\n" in maps
            binary = None if replaced else folders.describe(path, owners)
            version = copies.version_of(binary, name)[0] if binary else None
            found.append(Loaded(identity.library.name, identity.title, version, path, replaced))
    return sorted(found, key=lambda file: (file.library, file.title, file.path))
