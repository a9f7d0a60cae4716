"""Choosing the copies for a pin. A choice stands only if a simulation of every likely way of
starting shows that it harms no other framework in the environment."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from cudamend.core import catalog, copies, libraries
from cudamend.core.checks import faults
from cudamend.core.copies import LibraryCopy
from cudamend.core.predict import pins
from cudamend.core.predict.needs import needs_of, title
from cudamend.core.predict.places import is_conda
from cudamend.core.predict.prediction import Context, Prediction, likely, predict
from cudamend.core.predict.process import fuller_names
from cudamend.core.predict.search import Load
from cudamend.core.snapshot import (
    PIN_FORMAT,
    Framework,
    Pin,
    PinnedFile,
    PinnedSet,
    PythonEnvironment,
    Snapshot,
    Variables,
)

_Choice = dict[str, list[LibraryCopy]]  # by library
_Scores = dict[tuple[str, Context], int]


@dataclass(frozen=True)
class Pinning:
    sets: tuple[PinnedSet, ...]
    withheld: str | None = None  # why a pin that would help is not offered


def choose(snapshot: Snapshot, environment: PythonEnvironment) -> Pinning:
    """A set that is still whole and leaves no fault is kept as it is."""
    compilers = pins.compilers_for(snapshot, environment)
    kept = tuple(
        chosen if chosen.compiler in compilers else replace(chosen, compiler=None)
        for framework in environment.frameworks
        if (chosen := pins.set_for(environment, framework.name))
        and all(pins.copy_of(snapshot, file) for file in chosen.files)
    )
    withheld = None
    for framework in environment.frameworks:
        if not needs_of(snapshot, framework).cuda_build:
            continue
        search = _Search(snapshot, with_sets(environment, kept), framework)
        better, why_not = search.better_set(), search.why_not()
        if better and not why_not:  # half a fix is only clutter
            kept = (*(chosen for chosen in kept if chosen.framework != framework.name), better)
        withheld = withheld or why_not
    return Pinning(tuple(chosen for chosen in kept if chosen.files or chosen.compiler), withheld)


def with_sets(environment: PythonEnvironment, sets: Iterable[PinnedSet]) -> PythonEnvironment:
    return replace(environment, pin=replace(environment.pin or Pin(PIN_FORMAT), sets=tuple(sets)))


class _Search:
    def __init__(
        self, snapshot: Snapshot, environment: PythonEnvironment, framework: Framework
    ) -> None:
        self._snapshot, self._environment, self._framework = snapshot, environment, framework
        self._scored: dict[tuple[PinnedSet, ...], _Scores] = {}
        self._now = self._scores(environment)
        self._others = [f for f in environment.frameworks if f.name != framework.name]
        self._best: _Choice = {}

    def better_set(self) -> PinnedSet | None:
        self._best = self._choose(sparing=True)
        pinned = self._pinned(self._best)
        helps = sum(self._scores(pinned).values()) < sum(self._now.values())
        held = pins.set_for(self._environment, self._framework.name)
        fitting = pins.compilers_for(self._snapshot, self._environment)
        compiler = fitting[0] if fitting and self._framework.name == "tensorflow" else None
        if helps or self._doubts(self._assumed(self._environment), self._assumed(pinned)):
            return PinnedSet(self._framework.name, self._files(pinned), compiler)
        if compiler and self._misses_its_compiler() and not (held and held.compiler):
            return replace(held or PinnedSet(self._framework.name), compiler=compiler)
        return None

    def why_not(self) -> str | None:
        def badness(choice: _Choice) -> int:
            return faults.badness(self._snapshot, [self._assumed(self._pinned(choice))])

        left = badness(self._best) if self._others else 0
        if not left or badness(self._choose(sparing=False)) >= left:
            return None
        return (
            f"No copies here suit both {title(self._framework)} and {title(self._others[0])}, and "
            "mending one would break the other. They must be split: give TensorFlow a new "
            "environment of its own."
        )

    def _choose(self, sparing: bool) -> _Choice:
        choice: _Choice = {}
        for _ in range(2):  # a library's dependencies show only once it is found
            for library in catalog.nvidia().library:
                prediction = self._assumed(self._pinned(choice))
                loads = _by_library(prediction.loads).get(library.name)
                if not loads:
                    continue
                options = [
                    choice | {library.name: files}
                    for files in (*self._candidates(prediction, loads, sparing), [])
                ]
                scored = [(self._cost(option, sparing), option) for option in options]
                choice = min(scored, key=lambda pair: pair[0])[1]  # a tie goes to the first
        return choice

    def _cost(self, choice: _Choice, sparing: bool) -> tuple[bool, int, int]:
        scores, name = self._scores(self._pinned(choice)), self._framework.name
        harms = any(score > self._now[key] for key, score in scores.items() if key[0] != name)
        alone = sum(s for (_, context), s in scores.items() if context.imports == (name,))
        return sparing and harms, alone, sum(scores.values())

    def _candidates(
        self, prediction: Prediction, loads: list[Load], sparing: bool
    ) -> Iterator[list[LibraryCopy]]:
        """The library's files in each folder that has a fit copy, the likeliest to last first."""
        snapshot, lead = self._snapshot, loads[0]
        every = copies.named(snapshot, lead.name)
        bundled = [c for c in every if self._is_own(c) and self._origin(c) == "torch"]
        # On Windows PyTorch loads all its own files by their full paths, whatever is loaded.
        pool = bundled if bundled and sparing and snapshot.paths.windows else every
        usable = [
            copy
            for copy in faults.fit(snapshot, prediction, pool)
            if self._is_own(copy) or copies.owner(snapshot, copy).shareable
            if copy.binary.soname in (None, lead.name)  # ld.so knows a preloaded file by this
        ]

        def rank(copy: LibraryCopy) -> tuple[bool, ...]:
            origin = self._origin(copy)
            wins = bool(lead.copy and lead.copy.real_path == copy.real_path)
            foreign_wheel = origin == "wheel" and not self._is_own(copy)
            whole = all(copies.find(snapshot, copy.folder, load.name) for load in loads)
            return copy not in bundled, not whole, not self._is_own(copy), foreign_wheel, not wins

        library = libraries.library_of(lead.name)
        for copy in sorted(usable, key=rank):
            siblings = (f for f in copy.folder.files if libraries.library_of(f.name) == library)
            yield [copies.copy_in(snapshot, copy.folder, file) for file in siblings]

    def _origin(self, copy: LibraryCopy) -> str:
        return copies.owner(self._snapshot, copy).origin

    def _is_own(self, copy: LibraryCopy) -> bool:
        environment, contains = self._environment, self._snapshot.paths.contains
        homes = [*environment.site_packages, *[environment.prefix] * (environment.kind != "system")]
        return any(contains(home, copy.path) for home in homes)

    def _doubts(self, now: Prediction, pinned: Prediction) -> bool:
        """Whether a stranger of unknown version hides a copy that came with the framework."""
        winners = {load.name: load.copy for load in now.loads}
        return any(
            load.copy and self._is_own(load.copy) and not (self._is_own(rival) or rival.version)
            for load in pinned.loads
            if (rival := winners.get(load.name))
        )

    def _pinned(self, choice: _Choice) -> PythonEnvironment:
        files = (PinnedFile(c.path, c.binary.size, k) for k in sorted(choice) for c in choice[k])
        environment, name = self._environment, self._framework.name
        others = [s for s in environment.pin.sets if s.framework != name] if environment.pin else []
        return with_sets(environment, [*others, PinnedSet(name, tuple(files))])

    def _assumed(self, environment: PythonEnvironment) -> Prediction:
        context = Context(is_conda(environment), (self._framework.name,))
        return predict(self._snapshot, environment, self._framework, context)

    def _scores(self, environment: PythonEnvironment) -> _Scores:
        sets = environment.pin.sets if environment.pin else ()
        if sets not in self._scored:
            self._scored[sets] = {
                (framework.name, prediction.context): faults.badness(self._snapshot, [prediction])
                for framework in environment.frameworks
                for prediction in likely(self._snapshot, environment, framework)
            }
        return self._scored[sets]

    def _files(self, pinned: PythonEnvironment) -> tuple[PinnedFile, ...]:
        """Those that get loaded, each after what it needs, and what the hook must know of them."""
        fold = self._snapshot.paths.fold
        loads = {
            fold(load.name): (load.copy, load)
            for load in self._assumed(pinned).loads
            if load.succeeds and load.copy and load.winner and load.winner.place.rule == "pin"
        }
        # What happens with no pin and no LD_LIBRARY_PATH. The hook judges that variable itself.
        bare = replace(self._snapshot, variables=Variables())
        alone = Context(False, (self._framework.name,))
        unaided = predict(bare, replace(pinned, pin=None), self._framework, alone).loads
        winners = {load.name: load.winner for load in unaided if load.winner}
        front = next((c for c, load in loads.values() if libraries.is_cudnn_front(load.name)), None)
        ordered: dict[str, PinnedFile] = {}

        def visit(key: str, trail: tuple[str, ...]) -> None:
            copy, load = loads[key]
            needs = [name for name in map(fold, copy.binary.imports) if name in loads]
            for name in needs:
                if name not in ordered and name not in trail:
                    visit(name, (*trail, key))
            library = libraries.library_of(load.name) or ""
            file = PinnedFile(copy.path, copy.binary.size, library)
            if not self._snapshot.paths.windows:
                stop = winners.get(load.name)
                opens = [n for n in loads if libraries.library_of(n) == "nvrtc" and copy == front]
                file = replace(
                    file,
                    needs=(*needs, *opens),
                    aliases=tuple(fuller_names(load.name, front)),
                    found=bool(stop and stop.copy and stop.copy.real_path == copy.real_path),
                    rpath=bool(stop and stop.place.rule == "rpath"),
                )
            ordered.setdefault(key, file)

        for key in sorted(loads, key=lambda name: libraries.library_of(name) == "cudnn"):
            visit(key, ())
        return tuple(ordered.values())

    def _misses_its_compiler(self) -> bool:
        assumed = self._assumed(self._environment)
        untold = pins.xla_needs_telling(self._snapshot, self._framework, assumed.environ)
        return untold and not faults.badness(self._snapshot, [assumed])


def _by_library(loads: Iterable[Load]) -> dict[str, list[Load]]:
    grouped: dict[str, list[Load]] = {}
    for load in loads:
        if (library := libraries.library_of(load.name)) and library != "driver":
            grouped.setdefault(library, []).append(load)
    return grouped
