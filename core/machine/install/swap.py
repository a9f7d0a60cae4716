"""Changing an environment's packages so that it can be taken back, offline, from any point.

The new packages are first installed beside the environment's own. Then the old files are moved
aside and the new ones in, by a list that is written before the first move.
"""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from cudamend.core import stored
from cudamend.core.changes.change import PackageChange, State
from cudamend.core.errors import CudamendError
from cudamend.core.machine.children import Watch
from cudamend.core.machine.install import files, installed, precautions
from cudamend.core.machine.install.installed import name_of
from cudamend.core.machine.install.uv import Uv
from cudamend.core.snapshot import Record

FORMAT = 1


class Moves(Record, frozen=True):
    format: int
    added: tuple[str, ...]
    displaced: tuple[str, ...]


class Swap:
    def __init__(self, change: PackageChange) -> None:
        self._change = change
        self._root = files.deep(change.prefix)
        self._work = self._root / ".cudamend" / change.token
        self._old, self._new = self._work / "old", self._work / "new"
        self._list, self._done = self._work / "moves.json", self._work / "done"

    def _present(self) -> list[installed.Installed]:
        names = set(map(name_of, (*self._change.added, *self._change.removed)))
        return [p for name, p in installed.in_site(self._change.site).items() if name in names]

    def state(self) -> State:
        present = set(map(str, self._present()))
        if not self._work.exists():
            return "before" if present == set(self._change.removed) or not present else "other"
        if not self._done.exists():
            return "partial"
        return "after" if present == set(self._change.added) else "other"

    def current(self) -> str:
        odd = set(map(str, self._present())) - set(self._change.added)
        return ", ".join(sorted(odd)) or "without some of these packages"

    def write(self, goal: State, watch: Watch) -> None:
        if goal == "after":
            self._install(watch)
        else:
            self._restore(watch)

    def _install(self, watch: Watch) -> None:
        change = self._change
        precautions.need_no_running_python(change.prefix, but_us=True)
        self._new.mkdir(parents=True)
        stage = os.path.join(change.prefix, ".cudamend", change.token, "new")
        command = ("pip", "install", "--python", change.python, "--prefix", stage, "--no-deps")
        Uv(watch, change.prefix).run("Downloading the packages", *command, *change.added)
        watch.say("Moving the packages into place")
        precautions.need_no_running_python(change.prefix, but_us=True)
        staged = {
            os.path.relpath(Path(folder, name), self._new)
            for folder, _, names in os.walk(self._new)
            for name in names
        } - {".lock"}
        leaving = [file for package in self._present() for file in package.files()]
        displaced = self._existing([*leaving, *(self._root / name for name in staged)])
        stored.write(self._list, stored.encode(Moves(FORMAT, tuple(staged), tuple(displaced))))
        for name in displaced:
            files.move(self._root / name, self._old / name)
        self._prune(displaced)
        for name in staged:
            files.move(self._new / name, self._root / name)
        files.delete(self._new)
        self._done.touch()

    def _existing(self, paths: Iterable[Path]) -> set[str]:
        """Relative to the environment. A record may name anything, so the rest is ignored."""
        folders: dict[Path, Path] = {}
        found = set()
        for path in paths:
            if path.parent not in folders:
                folders[path.parent] = files.deep(path.parent)
            real = folders[path.parent] / path.name
            if real.is_relative_to(self._root) and (real.is_symlink() or real.is_file()):
                found.add(str(real.relative_to(self._root)))
        return found

    def _prune(self, gone: Iterable[str]) -> None:
        files.prune(self._root, gone, keep=files.deep(self._change.site))

    def _moves(self) -> Moves:
        return stored.read(self._list, Moves, FORMAT, "a list of moved files")

    def need_undoable(self) -> None:
        state = self.state()
        if state in ("after", "other") and not (
            self._list.exists()
            and all(os.path.lexists(self._old / name) for name in self._moves().displaced)
        ):
            earlier = " ".join(self._change.removed) or "nothing"
            raise CudamendError(
                f"The replaced files are no longer all in {self._change.prefix}, so nothing was "
                f"undone. They were: {earlier}"
            )
        if state != "before":
            precautions.need_no_running_python(self._change.prefix, but_us=True)

    def _restore(self, watch: Watch) -> None:
        if self._list.exists():
            watch.progress("Putting the earlier packages back")
            moves = self._moves()
            if self.state() == "other":  # forced: whatever has taken their place goes too
                later = self._existing(f for package in self._present() for f in package.files())
                moves = Moves(FORMAT, tuple({*moves.added, *later}), moves.displaced)
                stored.write(self._list, stored.encode(moves))
            self._done.unlink(missing_ok=True)
            # A displaced file that is not among the old ones is still, or again, in its place.
            in_place = {n for n in moves.displaced if not os.path.lexists(self._old / n)}
            ours = self._existing(self._root / name for name in moves.added) - in_place
            for name in ours:
                (self._root / name).unlink()
            self._prune(moves.added)
            for name in set(moves.displaced) - in_place:
                files.move(self._old / name, self._root / name)
            self._list.unlink()
        files.delete(self._work)
        with contextlib.suppress(OSError):
            self._work.parent.rmdir()
