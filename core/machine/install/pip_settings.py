"""pip's settings, read as pip reads them: the Python at hand may have no pip to ask."""

import configparser
import contextlib
import os
from pathlib import Path

from cudamend.core.machine import host, reading

FILE_NAME = "pip.ini" if host.IS_WINDOWS else "pip.conf"


def read(prefix: str | None = None) -> dict[str, str]:
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for file in _files(prefix):
        parser = configparser.RawConfigParser()
        with contextlib.suppress(configparser.Error):
            parser.read_string(reading.text(file))
        for section in sections.keys() & parser.sections():
            sections[section] |= {k.replace("_", "-"): v for k, v in parser.items(section)}
    variables = {
        name[4:].lower().replace("_", "-"): value
        for name, value in os.environ.items()
        if name.startswith("PIP_") and value
    }
    return sections["global"] | sections["install"] | variables


def _files(prefix: str | None) -> list[Path]:
    """The later beats the earlier."""
    named, home = os.environ.get("PIP_CONFIG_FILE"), Path.home()
    if named == os.devnull:
        return []
    if host.IS_WINDOWS:
        machine = [folder / "pip" for folder in host.folders_in("PROGRAMDATA")]
        user = [folder / "pip" for folder in (home, *host.folders_in("APPDATA"))]
    else:
        shared = host.folders_in("XDG_CONFIG_DIRS") or [Path("/etc/xdg")]
        machine = [*(folder / "pip" for folder in shared), Path("/etc")]
        user = [home / ".pip", host.xdg("XDG_CONFIG_HOME", ".config") / "pip"]
    folders = machine + ([] if named and os.path.exists(named) else user)
    files = [folder / FILE_NAME for folder in folders + ([Path(prefix)] if prefix else [])]
    return files + ([Path(named)] if named else [])
