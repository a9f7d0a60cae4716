"""The variable edits that mend an environment. Each is kept only if a simulation shows that it
helps this environment and harms no other."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cudamend.core import copies, wording
from cudamend.core.changes import edits, presets
from cudamend.core.changes.change import Suggestion
from cudamend.core.checks import hardware
from cudamend.core.checks.faults import Fault, badness, faults
from cudamend.core.errors import InputError
from cudamend.core.predict.places import is_conda
from cudamend.core.predict.prediction import Context, Prediction, predict
from cudamend.core.snapshot import Operation, PythonEnvironment, Snapshot
from cudamend.core.variables import Environ


@dataclass(frozen=True)
class Mending:
    suggestions: list[Suggestion]
    withheld: str | None  # why edits that would help are not offered, and what to do instead
    after: Snapshot  # with the edits that mend it


def mending(snapshot: Snapshot, environment: PythonEnvironment | None) -> Mending:
    found, withheld = list(_unhide(snapshot)), None
    if environment:
        found += _unshadow_driver(snapshot, environment)
    if environment and not environment.site:  # elsewhere a pin is the narrower fix
        others = [other for other in snapshot.environments if other != environment]
        steps, safe = _steps(snapshot, environment, others)
        # With nothing left to mend, sparing the others has cost nothing.
        if left := _badness(safe, environment):
            _, free = _steps(snapshot, environment, [])
            harmed = [other.name for other in others if not _harms_none(snapshot, free, [other])]
            if harmed and _badness(free, environment) < left:
                withheld = _for_one_terminal(snapshot, free, environment, harmed)
        if not withheld:  # half a fix is only clutter
            found, snapshot = found + steps, safe
    tidy = presets.tidy(snapshot)
    tidied = _after(snapshot, tidy) if tidy.operations else None
    if tidied and _harms_none(snapshot, tidied, list(snapshot.environments)):
        # On Linux a removal is replayed for ever, also once the folder has come to life.
        found.append(replace(tidy, recommended=snapshot.paths.windows))
    return Mending(found, withheld, snapshot)


def _for_one_terminal(
    snapshot: Snapshot, free: Snapshot, environment: PythonEnvironment, harmed: list[str]
) -> str:
    name = snapshot.paths.loader_variable
    old, new = (
        [e.folder for e in Environ(s.variables, s.paths).entries(name)] for s in (snapshot, free)
    )
    if snapshot.paths.windows:
        moved = [f for f in new if f not in old or new.index(f) < old.index(f)]
        command = f'set "PATH={";".join(moved)};%PATH%"'
    else:
        command = f"export {name}={shlex.quote(':'.join(new))}"
    return (
        f"An edit of your {name} would mend {environment.name}, but would give {wording.listing(harmed)} "
        f"a wrong copy. So set it only in the terminal where you use {environment.name}:\n{command}"
    )


def _steps(
    snapshot: Snapshot, environment: PythonEnvironment, spared: list[PythonEnvironment]
) -> tuple[list[Suggestion], Snapshot]:
    steps = []
    while step := _best_step(snapshot, environment, spared):
        steps.append(step[0])
        snapshot = step[1]
    return steps, snapshot


def _unshadow_driver(snapshot: Snapshot, environment: PythonEnvironment) -> Iterator[Suggestion]:
    name = snapshot.paths.loader_variable
    for load in (x for p in _predictions(snapshot, environment)[:1] for x in p.loads):
        entry = load.winner.place.entry if load.winner else None
        false = hardware.false_driver(snapshot, load)
        if false and entry and entry.scope == "user" and load.copies("hidden"):
            removal = Operation("remove", name, entry.raw)
            yield Suggestion(f"Take {entry.folder} off your {name}", false[1], (removal,))


def _unhide(snapshot: Snapshot) -> Iterator[Suggestion]:
    name = "CUDA_VISIBLE_DEVICES"
    if any(hardware.hidden_gpus(snapshot, Environ(snapshot.variables, snapshot.paths))):
        machines = any(
            v.scope == "machine" and v.name.upper() == name for v in snapshot.variables.stored
        )
        every = ",".join(map(str, range(len(snapshot.gpus))))
        ours = any(operation.name == name for operation in snapshot.variables.operations)
        yield Suggestion(
            "Stop hiding the GPU",
            f"{name} hides every GPU from CUDA programs.",
            (Operation("set", name, every) if machines else Operation("unset", name),),
            # On Linux the value may be a job scheduler's, or meant for this one terminal.
            recommended=snapshot.paths.windows or ours,
        )


def _predictions(snapshot: Snapshot, environment: PythonEnvironment) -> list[Prediction]:
    every = (
        predict(snapshot, environment, framework, Context(is_conda(environment), (framework.name,)))
        for framework in environment.frameworks
    )
    return [prediction for prediction in every if prediction.loads]


def _faults(snapshot: Snapshot, environment: PythonEnvironment) -> list[Fault]:
    return [fault for p in _predictions(snapshot, environment) for fault in faults(snapshot, p)]


def _badness(snapshot: Snapshot, environment: PythonEnvironment) -> int:
    return badness(snapshot, _predictions(snapshot, environment))


def _harms_none(old: Snapshot, new: Snapshot, environments: list[PythonEnvironment]) -> bool:
    return all(_badness(new, other) <= _badness(old, other) for other in environments)


def _after(snapshot: Snapshot, suggestion: Suggestion) -> Snapshot | None:
    try:
        return edits.simulate(snapshot, edits.plan(snapshot, suggestion.operations))
    except InputError:  # such as a folder with a separator in its name
        return None


def _best_step(
    snapshot: Snapshot, environment: PythonEnvironment, others: list[PythonEnvironment]
) -> tuple[Suggestion, Snapshot] | None:
    ideas: dict[tuple[Operation, ...], Suggestion] = {}
    for fault in _faults(snapshot, environment):
        for idea in _ideas(snapshot, environment, fault):
            ideas.setdefault(idea.operations, idea)
    tried = [(idea, after) for idea in ideas.values() if (after := _after(snapshot, idea))]
    now = _badness(snapshot, environment)
    scored = [(_badness(after, environment), idea, after) for idea, after in tried]
    for score, idea, after in sorted(scored, key=lambda row: row[0]):  # ties keep their order
        if score < now and _harms_none(snapshot, after, others):
            return idea, after
    return None


def _ideas(
    snapshot: Snapshot, environment: PythonEnvironment, fault: Fault
) -> Iterator[Suggestion]:
    """The gentlest first."""
    paths, name = snapshot.paths, snapshot.paths.loader_variable
    entry = fault.load.winner.place.entry if fault.load.winner else None
    hides = (
        f"Its {fault.culprit.title} is not fit, because {fault.flaw.reason}."
        if fault.culprit
        else ""
    )
    removal = [
        Suggestion(f"Take {e.folder} off your {name}", hides, (Operation("remove", name, e.raw),))
        for e in [entry]
        if e and e.scope == "user" and fault.hidden
    ]
    listed = any(stop.copy == fault.hidden and stop.place.entry for stop in fault.load.stops)
    yield from [] if listed else removal
    for good in filter(None, (fault.hidden, *fault.elsewhere)):
        owner = copies.owner(snapshot, good)
        own = any(paths.contains(site, good.path) for site in environment.site_packages)
        # Another environment's wheel may be moved along the path, but never put on it.
        if not owner.shareable or (
            owner.origin == "wheel" and not (own or (listed and good == fault.hidden))
        ):
            continue
        folder = paths.parent(good.path)
        why = f"It holds {copies.describe_folder(snapshot, good.folder.path)}"
        if not fault.culprit:
            yield Suggestion(
                f"Add {folder} to your {name}",
                f"{why}, which the loader does not find now.",
                (Operation("last", name, folder),),
            )
        yield Suggestion(
            f"Put {folder} first on your {name}",
            f"{why}, which then wins" + (f" over {fault.culprit.title}." if fault.culprit else "."),
            (Operation("first", name, folder),),
        )
    yield from removal
