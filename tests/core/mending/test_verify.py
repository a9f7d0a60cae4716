"""How a trial's failures are told. The lab runs its steps on the real frameworks."""

import runpy
from pathlib import Path

import pytest

from cudamend.core.machine import trial
from cudamend.core.monitor.readings import Reading
from cudamend.core.snapshot import Gpu
from tests.standins.build import WINDOWS
from tests.standins.working import FRONT, Environment, put_cuda, put_cudnn

LISTS_A_GPU = """
import contextlib, os, sys, time
from unittest.mock import MagicMock
__version__, config, device, constant = "2.10.1", MagicMock(), lambda _: contextlib.nullcontext(), list
def listed(kind):
    use_gpu()
    card = MagicMock(); card.name = os.environ["CUDA_VISIBLE_DEVICES"]
    return [card]
config.experimental.list_physical_devices = listed
def matmul(*_):
    print("last words", file=sys.stderr, flush=True)
    {}
"""


@pytest.fixture
def verify(computer, home, cudamend):
    computer.driver()
    computer.search(put_cudnn(put_cuda(home / "cuda"), 8905))
    env = Environment(home / "thesis").add_tensorflow()

    def run(behaviour, *more):
        with (env.site / "tensorflow/__init__.py").open("a") as module:
            module.write(LISTS_A_GPU.format(behaviour))
        status, result = cudamend("verify", "--python", env.python, "--json", *more)
        assert (status, result["ok"]) == (1, False)
        return result

    return run


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        ("os.abort()", "Python "),
        ("sys.exit(0)", "stopped with status 0"),
        ("time.sleep(600)", "It hung"),
        ("return MagicMock(backing_device='/device:CPU:0', device='/device:CPU:0')", "fell back"),
    ],
)
def test_a_listed_gpu_is_not_success(verify, home, behaviour, words):
    result = verify(
        behaviour, *(["--timeout", "12" if WINDOWS else "4"] if "sleep" in behaviour else [])
    )
    imported, listed, product, *rest = result["steps"]
    assert (imported["status"], listed["detail"]) == (
        "passed",
        "GPU-00000001-0000-0000-0000-000000000000",
    )
    assert (result["verdict"], product["status"], product["output"]) == (
        "failed",
        "failed",
        "last words",
    )
    assert words in product["detail"]
    assert "passed" not in [step["status"] for step in rest]
    assert str(home / "cuda" / FRONT) in result["loaded"]
    assert {file["agrees"] for file in result["files"] if file["loaded"]} == {True}


def test_a_full_card_is_busy_and_is_not_touched(verify, computer):
    computer.scene.set(used_mb=12000)
    result = verify("pass")
    assert (result["verdict"], {step["status"] for step in result["steps"]}) == (
        "busy",
        {"skipped"},
    )


def test_a_card_that_fills_meanwhile_is_busy(verify):
    assert verify("print('CUDA_ERROR_OUT_OF_MEMORY', flush=True); os._exit(1)")["verdict"] == "busy"


def test_a_python_with_no_framework(computer, home, cudamend):
    assert cudamend("verify", "--python", Environment(home / "empty").python)[0] == 2


@pytest.mark.parametrize(
    ("visible", "chosen", "full"),
    [(None, "GPU-b", False), ("GPU-a", "GPU-a", True), ("GPU-a,GPU-c", "GPU-c", False),
     ("2,0", "2", False), ("-1", "-1", False), ("", "", False)],
)  # fmt: skip
def test_one_permitted_gpu_is_chosen(visible, chosen, full):
    cards = [
        Reading(name, name, Gpu(f"GPU-{name}", memory_total=8 << 30), memory_used=used << 30)
        for name, used in (("a", 8), ("b", 1), ("c", 4))
    ]
    assert trial.choose_gpu(visible, cards)[::2] == (chosen, full)


@pytest.mark.parametrize("wrong", [[1.0, 2.1], [1.0, float("nan")], [1.0]])
def test_a_wrong_result_fails(wrong):
    compare = runpy.run_path(str(Path(__file__).parents[3] / "resources/trial.py"))["compare"]
    assert "Equals" in compare([[1.0, 2.001]], [[1.0, 2.0]])
    with pytest.raises(ArithmeticError):
        compare([wrong], [[1.0, 2.0]])
