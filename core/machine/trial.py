"""Try a real framework in the user's own Python, on one GPU and in little memory."""

import os
import signal
from collections.abc import Sequence
from importlib.resources import as_file, files

from cudamend.core import proof, variables
from cudamend.core.errors import InputError
from cudamend.core.machine import children, host, reading
from cudamend.core.machine.children import Watch
from cudamend.core.machine.live import sample
from cudamend.core.monitor.readings import Reading
from cudamend.core.predict import places
from cudamend.core.predict.needs import needs_of, title
from cudamend.core.predict.prediction import likely
from cudamend.core.proof import Proof, Step
from cudamend.core.snapshot import Framework, PythonEnvironment, Snapshot
from cudamend.core.variables import Environ

PATIENCE = 300.0
MEGABYTES = 512
_ROOM_NEEDED = 2**30  # CUDA's own context comes on top of the cap
_VISIBLE = "CUDA_VISIBLE_DEVICES"


def frameworks_of(
    snapshot: Snapshot, environment: PythonEnvironment, only: str | None = None
) -> list[Framework]:
    """A CPU build beside a GPU build is there on purpose, and is not tried unless named."""
    found = [framework for framework in environment.frameworks if only in (None, framework.name)]
    found = [framework for framework in found if needs_of(snapshot, framework).cuda_build] or found
    if not found:
        raise InputError(f"{environment.python} has no {only or 'TensorFlow or PyTorch'} to try.")
    return found


def verify(
    snapshot: Snapshot,
    environment: PythonEnvironment,
    framework: Framework,
    watch: Watch,
    seconds: float = PATIENCE,
    device: str = "gpu",
) -> Proof:
    prediction = likely(snapshot, environment, framework)[0]
    given = _variables(snapshot, environment)
    visible, card, full = choose_gpu(prediction.environ.get(_VISIBLE), _readings())
    gpu = card.gpu.name if card else None
    if full:
        untried = tuple(Step(name, "skipped", proof.BUSY) for name in proof.STEPS)
        return Proof(framework.name, gpu, untried, ())
    given |= {} if visible is None else {_VISIBLE: visible}

    def on_line(line: str) -> None:
        for name, words in proof.STEPS.items():
            if line == f'{proof.MARK}{{"starting": "{name}"}}':
                watch.progress(f"{title(framework)}: {words}")

    with as_file(files("cudamend.resources") / "trial.py") as script:
        command = (environment.python, script, framework.name, device, MEGABYTES)
        result = children.run(command, given, Watch(on_line, watch.stop), seconds)
    steps, loaded = proof.read_trial(result.lines, _ending(result.status, seconds))
    compared = proof.compare_files(prediction, list(map(os.path.realpath, loaded)), host.PATHS)
    return Proof(framework.name, gpu, tuple(steps), tuple(compared))


def _variables(snapshot: Snapshot, environment: PythonEnvironment) -> dict[str, str]:
    """Those of a newly started program, with conda activated. The pin is left to act by itself."""
    environ = Environ(snapshot.variables, snapshot.paths)
    conda = places.is_conda(environment)
    values = (places.activate(environ, environment) if conda else environ).values
    given = {name: value for name, value in os.environ.items() if not variables.is_relevant(name)}
    given |= {name: value for name, value in values.items() if variables.is_relevant(name)}
    if conda:
        given["CONDA_PREFIX"] = environment.prefix
    if conda and not host.IS_WINDOWS:
        given["PATH"] = f"{environment.prefix}/bin:{given.get('PATH', os.defpath)}"
    return given | {"TF_CPP_MIN_LOG_LEVEL": "0", "PYTHONIOENCODING": "utf-8"}


def _readings() -> Sequence[Reading]:
    sampler = sample.Sampler(wake=True)
    try:
        readings = reading.within(sample.PATIENCE, sampler.sample).readings
    except TimeoutError:
        return ()
    sampler.close()
    return readings


def choose_gpu(
    visible: str | None, readings: Sequence[Reading]
) -> tuple[str | None, Reading | None, bool]:
    """The value that leaves one permitted GPU, that GPU if it is known, and whether it is full."""

    def free(one: Reading) -> float:
        known = one.memory_used is not None and one.gpu.memory_total
        return (one.gpu.memory_total or 0) - (one.memory_used or 0) if known else _ROOM_NEEDED

    usable = [one for one in readings if one.state == "awake" and one.gpu.uuid]
    items = [item.strip() for item in (visible or "").split(",")]
    if visible is not None and not items[0].startswith(("GPU-", "MIG-")):
        # CUDA numbers cards in its own way, so a number says which one only where there is one.
        card = usable[0] if len(usable) == 1 and items[0] == "0" else None
        full = items[0].isdecimal() and bool(usable) and max(map(free, usable)) < _ROOM_NEEDED
        return items[0], card, full
    if visible is not None:
        usable = [one for one in usable if (one.gpu.uuid or "").startswith((*filter(None, items),))]
    card = max(usable, key=free, default=None)
    if card is None:
        return items[0] if visible else None, None, False
    return card.gpu.uuid, card, free(card) < _ROOM_NEEDED


def _ending(status: int | None, seconds: float) -> str:
    if status is None:
        return (
            f"It hung, and was stopped after {seconds:g} seconds. On a GPU newer than the build, "
            "the first start can take that long."
        )
    if status < 0:
        return f"Python crashed: {signal.strsignal(-status)}."
    return (
        f"Python stopped with status {status:#x}."
        if status > 255
        else f"Python stopped with status {status}."
    )
