"""What a set of changes would do, told before it is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from cudamend.core import variables, wording
from cudamend.core.changes.change import AnyChange, Change, Installation, PinChange, variables_in
from cudamend.core.changes.shown import shown
from cudamend.core.checks.finding import Finding
from cudamend.core.checks.settings import CMD_LIMIT
from cudamend.core.copies import LibraryCopy
from cudamend.core.diagnosis import Diagnosis, diagnose
from cudamend.core.predict.needs import title
from cudamend.core.snapshot import Snapshot
from cudamend.core.variables import Environ

_DIALOG_LIMIT = 2047


@dataclass(frozen=True)
class Effect:
    """Files that would come from another folder."""

    who: str
    names: tuple[str, ...]
    before: str | None
    after: str | None

    def __str__(self) -> str:
        names = self.names
        what = (
            wording.listing(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"
        )
        if self.after is None:
            return f"{self.who} would no longer get {what}."
        instead = f", and not from {self.before}" if self.before else ""
        return f"{self.who} would get {what} from {self.after}{instead}."


@dataclass(frozen=True)
class Preview:
    changes: tuple[AnyChange, ...]
    after: Snapshot
    effects: tuple[Effect, ...]
    mended: tuple[Finding, ...]
    caused: tuple[Finding, ...]
    cautions: tuple[str, ...]
    names: tuple[str, ...]  # variables beside CUDA's whose values `after` holds
    written_to: tuple[str, ...] = ()  # known only on the computer itself
    download: int | None = None  # bytes
    disk: int | None = None

    @property
    def installs(self) -> bool:
        return any(isinstance(change, Installation) for change in self.changes)

    def outlook(self) -> list[str]:
        if not self.installs:
            return list(map(str, self.effects)) or [
                "No framework gets another copy of any library."
            ]
        lines = ["Afterwards, whichever copies need it are pinned for this environment."]
        if self.download and self.disk:
            sizes = wording.size(self.download), wording.size(self.disk)
            lines.insert(0, "It downloads up to {}, and needs about {} of disk.".format(*sizes))
        return lines


def preview(
    before: Snapshot, after: Snapshot, changes: Sequence[AnyChange], names: Sequence[str] = ()
) -> Preview:
    old, new = diagnose(before), diagnose(after)
    edits = variables_in(changes)
    return Preview(
        changes=tuple(changes),
        names=(*names, *(change.name for change in edits)),
        after=after,
        effects=tuple(_effects(old, new)),
        mended=_only_in(old, new),
        caused=_only_in(new, old),
        cautions=tuple(caution for change in edits for caution in _cautions(after, change)),
    )


def with_pin(snapshot: Snapshot, change: PinChange | None) -> Snapshot:
    environments = (
        replace(e, pin=change.after, pin_problem=None) if change and e.site == change.site else e
        for e in snapshot.environments
    )
    return replace(snapshot, environments=tuple(environments))


def _only_in(these: Diagnosis, those: Diagnosis) -> tuple[Finding, ...]:
    """A finding that only changes its words is neither mended nor caused."""
    there = {(f.code, f.python, f.severity) for f in those.findings}
    return tuple(
        finding
        for finding in these.findings
        if finding.severity != "info"
        and finding.code != "variable-stale"
        and (finding.code, finding.python, finding.severity) not in there
    )


def _effects(old: Diagnosis, new: Diagnosis) -> Iterator[Effect]:
    paths = old.snapshot.paths

    def source(copy: LibraryCopy | None) -> str | None:
        return paths.parent(copy.path) if copy else None

    for python, frameworks in old.predictions.items():
        for (was, *_), (will, *_) in zip(frameworks, new.predictions[python], strict=True):
            had = {load.name: load.copy for load in was.loads}
            moves: dict[tuple[str | None, str | None], list[str]] = {}
            for load in will.loads:
                copy = had.get(load.name)
                if (copy and copy.real_path) != (load.copy and load.copy.real_path):
                    moves.setdefault((source(copy), source(load.copy)), []).append(load.name)
            who = f"{title(was.framework)} in {was.environment.name}"
            yield from (Effect(who, tuple(names), *move) for move, names in moves.items())


def _cautions(after: Snapshot, change: Change) -> Iterator[str]:
    paths, name = after.paths, after.paths.variable(change.name)
    if name == "CUDA_VISIBLE_DEVICES":
        if change.after is not None:
            once = (
                f"set {name}={change.after}"
                if paths.windows
                else f"{name}={change.after} python train.py"
            )
            hides = "every GPU" if change.after in ("-1", "") else "the other GPUs"
            yield f"This lasts: it hides {hides} from all your programs until you undo it. For one run, use: {once}"
        if not paths.windows:
            yield "On a cluster, this also overrides the job scheduler's choice of GPU in new shells."
    if variables.is_list(name) and any(
        operation.action == "set" for operation in change.operations
    ):
        yield (
            f"Every new shell gets exactly this {name}, whatever it had, and a $ in it stays text. "
            "To keep the other entries, add a folder instead."
        )
    if any(operation.action == "remove" for operation in change.operations):
        yield "A `module load` or a job script runs later, and can add the entry again."
    signs = shown(change, paths).lines(paths)
    lost = {entry for sign, entry in signs if sign == "-"} - {e for sign, e in signs if sign != "-"}
    if name == "PATH" and len(lost) > 1 and not any(sign == " " for sign, _ in signs):
        yield f"This drops all {len(lost)} entries that your PATH has now."
    if paths.windows and len(change.after or "") > len(change.before or ""):
        if len(Environ(after.variables, paths).get(name) or "") > CMD_LIMIT:
            yield f"{name} will be over {CMD_LIMIT} characters long, and the Command Prompt will ignore it."
        elif len(change.after or "") > _DIALOG_LIMIT:
            yield f"Windows' own editor cannot save a value of over {_DIALOG_LIMIT} characters."
    for sign, entry in signs if variables.is_list(name) or variables.names_folder(name) else ():
        folder = after.folder(variables.expand(entry, Environ(after.variables, paths).values))
        if sign == "+" and folder and folder.state == "missing":
            yield f"The folder {entry} does not exist."
