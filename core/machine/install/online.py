"""Checking a set, and the catalog, against the user's package index."""

import contextlib
import re
from dataclasses import dataclass
from email.message import Message

from packaging.requirements import InvalidRequirement, Requirement
from packaging.tags import Tag
from packaging.utils import canonicalize_name
from packaging.version import Version

from cudamend.core import catalog, versions, wording
from cudamend.core.errors import CancelledError, CudamendError
from cudamend.core.machine.children import Watch, without_secrets
from cudamend.core.machine.install.index import Index, Wheel
from cudamend.core.machine.install.uv import Uv
from cudamend.core.propose.sets import Proposal

_MOST_NEWER = 5


@dataclass(frozen=True)
class Download:
    requirement: str
    file: str | None  # None if there is no wheel for this Python and system
    size: int | None


@dataclass(frozen=True)
class Newer:
    tensorflow: str
    python: str | None
    cuda: str | None
    cudnn: str | None


@dataclass(frozen=True)
class Online:
    index: str | None = None
    wheels: tuple[Download, ...] = ()
    newer: tuple[Newer, ...] = ()
    problem: str | None = None

    def sentences(self) -> list[tuple[bool, str]]:
        """Each with whether it is good news."""
        if self.problem:
            return [(False, self.problem)]
        missing = [wheel.requirement for wheel in self.wheels if not wheel.file]
        sizes = [wheel.size for wheel in self.wheels if wheel.size is not None]
        total = f", {wording.size(sum(sizes))} in all" if len(sizes) == len(self.wheels) else ""
        lines = []
        if missing:
            lines.append((False, f"Your index has no fitting wheel of {wording.listing(missing)}."))
        elif self.wheels:
            lines.append((True, f"Your index has the set's {len(self.wheels)} main wheels{total}."))
        for one in self.newer:
            stated = (("Python ", one.python), ("CUDA ", one.cuda), ("cuDNN ", one.cudnn))
            needs = wording.listing(name + value for name, value in stated if value)
            needs = f"It needs {needs}." if needs else "The index does not say what it needs."
            lines.append((False, f"TensorFlow {one.tensorflow} is newer than the catalog. {needs}"))
        return lines + [(True, "No TensorFlow is newer than the catalog.")] * (not self.newer)


def check(proposal: Proposal | None, watch: Watch) -> Online:
    urls: list[str] = []
    try:
        uv = Uv(watch)
        urls = uv.indexes()
        with contextlib.closing(Index(urls, uv.variables, watch)) as index:
            if not index.wheels("tensorflow"):
                raise CudamendError("Your package index has no TensorFlow.")
            wheels = _downloads(index, proposal) if proposal else []
            return Online(without_secrets(urls[0]), tuple(wheels), tuple(_newer(index)))
    except CancelledError:
        raise
    except CudamendError as error:
        problem = f"{error} The built-in catalog stays in use."
        return Online(without_secrets(urls[0]) if urls else None, problem=problem)


def _downloads(index: Index, proposal: Proposal) -> list[Download]:
    found: dict[str, Download] = {}
    waiting = list(map(Requirement, proposal.packages))
    for wanted in waiting:
        name = canonicalize_name(wanted.name)
        if name in found:
            continue
        fitting = [
            wheel
            for wheel in index.wheels(name)
            if wheel.version in wanted.specifier
            and not (wheel.yanked or wheel.version.is_prerelease)
            and any(_runs(tag, proposal) for tag in wheel.tags)
        ]
        best = max(fitting, key=lambda wheel: wheel.version, default=None)
        file, size = (best.name, index.size(best)) if best else (None, None)
        found[name] = Download(str(wanted), file, size)
        if best and wanted.extras:
            waiting += _cuda_wheels(index.metadata(best))
    return list(found.values())


def _runs(tag: Tag, proposal: Proposal) -> bool:
    python = "cp" + proposal.python.replace(".", "")
    stable = tag.abi == "abi3" and versions.at_least(proposal.python, f"3.{tag.interpreter[3:]}")
    system = r"win_amd64" if proposal.os == "windows" else r"(many)?linux.*x86_64"
    fits = tag.interpreter in (python, "py" + proposal.python[0]) or stable
    return fits and not tag.abi.endswith("t") and bool(re.fullmatch(f"any|{system}", tag.platform))


def _cuda_wheels(metadata: Message | None) -> list[Requirement]:
    found = []
    for line in metadata.get_all("Requires-Dist", []) if metadata else ():
        with contextlib.suppress(InvalidRequirement):
            if re.search(r"extra *== *.and.cuda", line):
                found.append(Requirement(line.partition(";")[0]))
    return found


def _newer(index: Index) -> list[Newer]:
    known = Version(catalog.releases()[-1][0])
    wheels: dict[Version, Wheel] = {}
    for wheel in index.wheels("tensorflow"):
        fresh = wheel.version > known and not (wheel.yanked or wheel.version.is_prerelease)
        if fresh and "linux" in wheel.name:
            wheels.setdefault(wheel.version, wheel)
    newest = sorted(wheels, reverse=True)[:_MOST_NEWER]
    return [_needs(version, index.metadata(wheels[version])) for version in newest]


def _needs(version: Version, metadata: Message | None) -> Newer:
    cudnn = next((r for r in _cuda_wheels(metadata) if r.name.startswith("nvidia-cudnn-cu")), None)
    return Newer(
        tensorflow=str(version),
        python=metadata["Requires-Python"] if metadata else None,
        cuda=cudnn.name.rpartition("-cu")[2] if cudnn else None,
        cudnn=str(cudnn.specifier) or None if cudnn else None,
    )
