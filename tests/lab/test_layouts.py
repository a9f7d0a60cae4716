"""The prediction against the real loaders, on seeded random layouts."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.lab import layouts, places
from tests.lab.wine import windows_path

COUNT = int(os.environ.get("CUDAMEND_LAYOUTS", "60"))  # 200 would take CI past half an hour


def check(result, rules):
    assert result.returncode == 0, result.stderr[-3000:]
    outcome = json.loads(result.stdout)
    print(outcome["tally"])
    assert outcome["wrong"] == []
    assert outcome["tally"]["layouts"] == COUNT
    # Agreement would mean little if a rule had never decided anything.
    assert {rule for rule, times in outcome["tally"].items() if times >= COUNT // 40} >= {
        *rules,
        "load fails",
        "import fails",
    }


def test_linux(tmp_path):
    cache = tmp_path / "ld.so.cache"
    cache.write_bytes(Path("/etc/ld.so.cache").read_bytes())
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--bind", cache, "/etc/ld.so.cache"]
    sandbox += ["--tmpfs", "/var/cache", "--tmpfs", "/usr/lib"]
    for entry in Path("/usr/lib").iterdir():
        sandbox += ["--ro-bind-try", entry, entry]
    variables = {
        "HOME": tmp_path,
        "PATH": "/usr/bin",
        "CUDAMEND_LAB": places.CACHE,
        "CUDAMEND_THROWAWAY_SYSTEM": "1",
    }
    command = [
        *sandbox,
        sys.executable,
        "-m",
        "tests.lab.layouts",
        tmp_path / "layouts",
        str(COUNT),
    ]
    result = subprocess.run(
        command, env=variables, cwd=places.CHECKOUT, capture_output=True, text=True
    )
    check(result, ["rpath", "ld-library-path", "runpath", "ld-so-cache", "system-folder"])


def test_windows(wine):
    layouts.compile_for_windows()
    arguments = ["-m", "tests.lab.layouts", windows_path(wine.folder / "layouts"), str(COUNT)]
    result = wine.run(wine.python, *arguments, timeout=900, CUDAMEND_THROWAWAY_SYSTEM="1")
    rules = [
        "already-loaded",
        "own-folder",
        "python-folder",
        "system-folder",
        "machine-path",
        "user-path",
    ]
    check(result, rules)
