"""Any kind of change in the form that the window, the terminal and the JSON share."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from cudamend.core import variables, wording
from cudamend.core.changes.change import AnyChange, Change, PackageChange, PinChange
from cudamend.core.paths import PathRules
from cudamend.core.predict.needs import TITLES
from cudamend.core.snapshot import Pin

Sign = Literal["+", "-", " "]
BUILT_GOES = (
    "The environment's own folders go whole, with every package and file that you have added to "
    "them. Your other files in its folder stay."
)


@dataclass(frozen=True)
class Shown:
    kind: str
    target: str
    before: str | None  # a line for each item, except in a variable
    after: str | None

    def reversed(self) -> "Shown":
        """What an undo does."""
        return Shown(self.kind, self.target, self.after, self.before)

    @property
    def title(self) -> str:
        nouns = {"pin": "Pin in ", "packages": "Packages in ", "environment": "Environment "}
        return nouns.get(self.kind, "") + self.target

    def lines(self, paths: PathRules) -> list[tuple[Sign, str]]:
        """A list by its entries, any other value whole."""
        as_list = variables.is_list(self.target) or paths.separator in (self.after or "")

        def items(value: str | None) -> list[str]:
            if value is None or self.kind != "variable":
                return (value or "").splitlines()
            return paths.split(value.removesuffix(";")) if as_list else [value]

        old, new = items(self.before), items(self.after)
        lines: list[tuple[Sign, str]] = []
        for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            lines += [(" " if kind == "equal" else "-", entry or "(empty)") for entry in old[a:b]]
            lines += [("+", entry or "(empty)") for entry in new[c:d] if kind != "equal"]
        return lines


def shown(change: AnyChange, paths: PathRules) -> Shown:
    if isinstance(change, Change):
        return Shown("variable", change.name, change.before, change.after)
    if isinstance(change, PinChange):
        return Shown("pin", change.site, _pin(change.before, paths), _pin(change.after, paths))
    if isinstance(change, PackageChange):
        before, after = ("\n".join(items) or None for items in (change.removed, change.added))
        return Shown("packages", change.prefix, before, after)
    source = "conda" if change.conda else change.base or "a download"
    made = [
        f"Python {change.version}, from {source}",
        f"The Jupyter kernel {change.kernel_title}, in {change.kernel}",
        *change.conda_packages,
        *change.added,
    ]
    return Shown("environment", change.prefix, None, "\n".join(made))


def _pin(pin: Pin | None, paths: PathRules) -> str | None:
    if pin is None:
        return None
    lines = []
    for chosen in pin.sets:
        folders: dict[str, list[str]] = {}
        for file in chosen.files:
            folders.setdefault(paths.parent(file.path), []).append(paths.name(file.path))
        for folder, names in folders.items():
            what = wording.listing(names) if len(names) <= 2 else wording.count(len(names), "file")
            lines.append(f"{TITLES.get(chosen.framework)}: {what} from {folder}")
        lines += [f"XLA: ptxas and libdevice from {chosen.compiler}"] * bool(chosen.compiler)
    return "\n".join([*lines, *(f"{name}={value}" for name, value in pin.variables.items())])
