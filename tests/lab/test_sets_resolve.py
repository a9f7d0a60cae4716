"""The sets that name NVIDIA's wheels, against the package index. Nothing is installed."""

import subprocess
import sys

import pytest

from cudamend.core.propose.sets import propose
from cudamend.core.propose.target import Holds, Target
from tests.lab import places

PLATFORMS = {"windows": "x86_64-pc-windows-msvc", "linux": "x86_64-manylinux_2_31"}
# Resolving can mean downloading gigabytes, so each choice of wheels is tried once, at its newest.
SETS = {
    wheels: proposal
    for system in PLATFORMS
    for proposal in reversed(propose(Target(system, "6.1"), Holds()).proposals)
    if proposal.os == system and (wheels := tuple(p for p in proposal.packages if "nvidia" in p))
}


@pytest.mark.parametrize("proposal", SETS.values(), ids=lambda p: f"{p.os}-{p.tensorflow}-{p.cuda}")
def test_the_set_resolves(proposal):
    uv = [sys.executable, "-m", "uv", "--cache-dir", places.CACHE / "uv", "pip", "compile", "-"]
    target = ["--python-platform", PLATFORMS[proposal.os], "--python-version", proposal.python]
    result = subprocess.run(
        [*uv, *target], input="\n".join(proposal.packages), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert f"tensorflow=={proposal.tensorflow}" in result.stdout
