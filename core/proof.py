"""What a trial of a real framework showed."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from cudamend.core import libraries
from cudamend.core.paths import PathRules
from cudamend.core.predict.prediction import Prediction

Status = Literal["passed", "failed", "skipped"]
Verdict = Literal["works", "busy", "failed"]

MARK = "@cudamend "
STEPS = {
    "import": "Import",
    "devices": "List the GPUs",
    "matmul": "A matrix product",
    "convolution": "A convolution, forwards and backwards",
    "one_hot": "one_hot",
    "compiled": "A compiled function",
}
BUSY = (
    "The GPU is busy, not broken: too little of its memory is free. The monitor shows who holds it."
)
_NO_MEMORY = re.compile(
    r"CUDA_ERROR_OUT_OF_MEMORY|CUDA (error: )?out of memory|(CUBLAS|CUDNN)_STATUS_ALLOC_FAILED"
    r"|cudaErrorMemoryAllocation|Status: out of memory|busy or unavailable|CUDA_ERROR_DEVICE_UNAVAILABLE"
)
_FAILURES = {
    "import": "cannot be imported.",
    "devices": "finds no GPU.",
    "compiled": "computes on the GPU, but cannot compile for it.",
}
_OUTPUT_KEPT = 12


@dataclass(frozen=True)
class Step:
    name: str
    status: Status
    detail: str
    output: str = ""  # the end of what the framework printed meanwhile


@dataclass(frozen=True)
class File:
    name: str
    predicted: str | None
    loaded: str | None
    agrees: bool | None  # None for one that the trial did not come to load

    @property
    def outcome(self) -> str:
        if self.loaded is None:
            return f"not loaded; predicted {self.predicted}" if self.predicted else "not found"
        if self.agrees:
            return f"{self.loaded}, as predicted"
        return f"{self.loaded}, but {self.predicted or 'none'} was predicted"


@dataclass(frozen=True)
class Proof:
    framework: str
    gpu: str | None
    steps: tuple[Step, ...]
    files: tuple[File, ...]

    @property
    def verdict(self) -> Verdict:
        if any(step.status == "failed" for step in self.steps):
            return "failed"
        return "busy" if any(step.detail == BUSY for step in self.steps) else "works"

    @property
    def summary(self) -> str:
        """To follow the framework's name."""
        failed = next((step.name for step in self.steps if step.status == "failed"), None)
        if failed is None:
            return (
                "was not tried: the GPU is busy." if self.verdict == "busy" else "works on the GPU."
            )
        listed = "lists the GPU, but could not compute on it."
        return _FAILURES.get(failed, listed)

    @property
    def advice(self) -> str | None:
        failed = [step.name for step in self.steps if step.status == "failed"]
        if failed == ["compiled"] and self.framework == "tensorflow":
            return (
                "XLA needs ptxas and libdevice. Where they are missing, step 5 of the wizard "
                "offers them, as does `cudamend fix --compiler`."
            )
        return BUSY if self.verdict == "busy" else None


def read_trial(lines: Iterable[str], ending: str) -> tuple[list[Step], list[str]]:
    """The steps and the files loaded. `ending` says how the trial stopped, should a step be cut off."""
    steps: dict[str, Step] = {}
    running, said, loaded = "import", [], []
    for line in lines:
        try:
            facts = json.loads(line[len(MARK) :]) if line.startswith(MARK) else None
        except ValueError:  # another thread printed into it
            facts = None
        if facts is None:
            said.append(line)
        elif "starting" in facts:
            running = facts["starting"]
        else:
            steps[running] = _step(running, facts["status"], facts["detail"], said)
            loaded, said = facts["loaded"], []
    steps.setdefault(running, _step(running, "failed", ending, said))
    busy = any(step.detail == BUSY for step in steps.values())
    rest = BUSY if busy else "An earlier step failed."
    return [steps.get(name, Step(name, "skipped", rest)) for name in STEPS], loaded


def _step(name: str, status: Status, detail: str, said: list[str]) -> Step:
    if status != "failed":
        return Step(name, status, detail)
    output = "\n".join(line[:600] for line in said[-_OUTPUT_KEPT:])
    if _NO_MEMORY.search("\n".join([detail, *said])):
        return Step(name, "skipped", BUSY, output)
    return Step(name, status, detail[:1500], output)


def compare_files(prediction: Prediction, loaded: Sequence[str], paths: PathRules) -> list[File]:
    real = {paths.key(path): path for path in loaded if libraries.identify(paths.name(path))}
    files = []
    for load in prediction.loads:
        copy = load.copy if load.succeeds else None
        stem = _stem(load.name)
        namesakes = (key for key in real if _stem(paths.name(key)) == stem)
        key = copy.real_path if copy and copy.real_path in real else next(namesakes, None)
        agrees = None if key is None else bool(copy and key == copy.real_path)
        files.append(
            File(load.name, copy.path if copy else None, real.pop(key or "", None), agrees)
        )
    return files + [File(paths.name(path), None, path, False) for path in real.values()]


def _stem(name: str) -> str | None:
    identity = libraries.identify(name)
    return identity.stem if identity else None
