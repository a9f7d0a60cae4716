"""Every set of wheels that is offered, against the package index. Nothing is installed."""

import pytest

from cudamend.core.machine.children import Watch
from cudamend.core.machine.install.uv import Uv
from cudamend.core.propose.sets import propose
from cudamend.core.propose.target import Holds, Target
from tests.lab import places
from tests.lab.judging import network

PLATFORMS = {"windows": "x86_64-pc-windows-msvc", "linux": "x86_64-manylinux_2_31"}
SETS = {
    (system, proposal.packages): proposal
    for system in PLATFORMS
    for capability in ("6.1", "8.6")
    for proposal in propose(Target(system, capability), Holds()).proposals
    if proposal.os == system and not proposal.conda_packages
}


@pytest.mark.parametrize(
    "proposal", SETS.values(), ids=lambda p: f"{p.os}-{p.tensorflow}-{p.cudnn}"
)
def test_the_set_resolves(proposal, monkeypatch):
    for name, value in (network() | {"UV_CACHE_DIR": str(places.CACHE / "uv")}).items():
        monkeypatch.setenv(name, value)
    target = ("--python-platform", PLATFORMS[proposal.os], "--python-version", proposal.python)
    locked = Uv(Watch()).lock([*proposal.packages, "pip", "ipykernel"], None, *target)
    assert f"tensorflow=={proposal.tensorflow}" in locked
    assert any(name.startswith("nvidia-cudnn") for name in locked)
