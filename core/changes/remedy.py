"""All that would mend an environment, the narrowest first: packages, a pin, then variables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from cudamend.core import wording
from cudamend.core.changes import jobs, mend, pinning
from cudamend.core.changes.change import PinChange, Suggestion
from cudamend.core.changes.jobs import Build, Install
from cudamend.core.errors import InputError
from cudamend.core.propose.sets import Proposal
from cudamend.core.snapshot import PIN_FORMAT, Pin, PinnedSet, PythonEnvironment, Snapshot

MEMORY_GROWTH = {"TF_FORCE_GPU_ALLOW_GROWTH": "true"}
_SETTING = re.compile(r"(TF|XLA|CUDA|CUDNN|CUBLAS|NVIDIA|NCCL|KERAS|TORCH|PYTORCH)_[A-Z0-9_]+")


@dataclass(frozen=True)
class Remedy:
    job: Install | Build | None
    sets: tuple[PinnedSet, ...] | None  # what the pin should hold; None if it is right as it is
    edits: list[Suggestion]
    withheld: str | None


def remedy(
    snapshot: Snapshot, environment: PythonEnvironment | None, proposal: Proposal | None
) -> Remedy:
    """With no `proposal`, nothing is installed."""
    mending = mend.mending(snapshot, environment)
    sets, split, pinned = None, None, environment
    if environment and environment.site:
        chosen = pinning.choose(snapshot, environment)
        held = environment.pin.sets if environment.pin else ()
        sets = chosen.sets if set(chosen.sets) != set(held) or environment.pin_problem else None
        split, pinned = chosen.withheld, pinning.with_sets(environment, chosen.sets)
    job = None
    if proposal and proposal.os == snapshot.system:
        job = jobs.needed(mending.after, pinned, proposal)
        job = jobs.build(snapshot, proposal, environment) if split else job
    return Remedy(job, sets, mending.suggestions, split or mending.withheld)


def pin_change(
    environment: PythonEnvironment, sets: Sequence[PinnedSet] | None, settings: dict[str, str]
) -> PinChange | None:
    """An empty setting is dropped."""
    if sets is None and not settings:
        return None
    if not environment.site:
        raise InputError(
            environment.pin_problem
            or f"{environment.name} cannot take a pin: it is not yours to change, or is older "
            "than Python 3.6. `cudamend env set` changes your own variables."
        )
    before = environment.pin or Pin(PIN_FORMAT)
    variables = {name: value for name, value in (before.variables | settings).items() if value}
    after = replace(before, sets=before.sets if sets is None else tuple(sets), variables=variables)
    if after == before and not environment.pin_problem:
        return None
    kept = after if after.sets or after.variables else None
    return PinChange(
        environment.python, environment.prefix, environment.site, environment.pin, kept
    )


def settings_from(assignments: Sequence[str]) -> dict[str, str]:
    settings = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not (equals and _SETTING.fullmatch(name) and value.isprintable()):
            raise InputError(
                f"{assignment!r} is not a setting. Write NAME=VALUE, with a name of CUDA's or a "
                "framework's, such as TF_FORCE_GPU_ALLOW_GROWTH=true."
            )
        settings[name] = value
    return settings


def job_suggestion(job: Install | Build) -> Suggestion:
    if isinstance(job, Build):
        tool = "your conda" if job.uses_conda else "uv"
        why = (
            f"It is built with {tool}, on Python {job.python}, and has pip and a Jupyter kernel. "
            "Your other environments stay as they are."
        )
        return Suggestion(f"Build a new environment with TensorFlow {job.tensorflow}", why, ())
    if job.optional:
        why = "Compiled functions need ptxas and libdevice, which are not here. The rest works without."
        return Suggestion(f"Install XLA's compiler into {job.environment.name}", why, (), False)
    first, *rest = job.requirements
    what = wording.listing(job.requirements) if len(rest) < 2 else f"{first} and {len(rest)} more"
    why = "All is downloaded first. The replaced files are kept, so that undo needs no network."
    return Suggestion(f"Install {what} into {job.environment.name}", why, ())


def pin_suggestion(change: PinChange, name: str) -> Suggestion:
    before, after = ((pin.sets if pin else ()) for pin in (change.before, change.after))
    if change.after is None:
        return Suggestion(f"Remove the pin from {name}", "It has nothing left to do.", ())
    title = f"Pin the right copies for {name}"
    if before == after:
        title = f"Keep settings for {name}"
    elif not any(chosen.files for chosen in after):
        title = f"Point XLA at its compiler in {name}"
    why = "It acts when the framework is imported, in this environment alone, with no activation."
    return Suggestion(title, why, ())
