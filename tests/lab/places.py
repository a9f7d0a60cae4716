"""Where the lab keeps its downloads: outside the checkout, so that they outlive a clone."""

import os
from pathlib import Path

STARTING_VARIABLES = dict(os.environ)  # each test gets a cleaned copy
CHECKOUT = Path(__file__).resolve().parents[2]
_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("CUDAMEND_LAB") or _USER_CACHE / "cudamend-lab")

WINE_ROOT = CACHE / "wine-root"
WINDOWS_PYTHON = CACHE / "windows-python"
WINDOWS_TENSORFLOW = CACHE / "windows-tensorflow"
WINDOWS_CUDA = CACHE / "windows-cuda"
LINUX_TENSORFLOW = CACHE / "linux-tensorflow"
WINDOWS_DOWNLOAD = CACHE / "windows-python-download"
LINUX_TORCH = CACHE / "linux-torch"
CONDA_CHANNEL = CACHE / "conda-channel"

PARTS = (
    *(WINE_ROOT, WINDOWS_PYTHON, WINDOWS_TENSORFLOW, WINDOWS_CUDA, WINDOWS_DOWNLOAD),
    *(LINUX_TENSORFLOW, LINUX_TORCH, CONDA_CHANNEL),
)


def stamp(part):
    """The file that records the recipe a finished part was built from."""
    return part.with_suffix(".recipe")


def missing_parts():
    return [part.name for part in PARTS if not stamp(part).exists()]
