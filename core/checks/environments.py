"""The findings about an environment's own contents: its pin and its packages."""

from collections.abc import Iterator

from cudamend.core import catalog, versions
from cudamend.core.checks.finding import Finding
from cudamend.core.predict import pins
from cudamend.core.predict.needs import title
from cudamend.core.snapshot import Framework, Package, PythonEnvironment, Snapshot

# The releases from which each package stops an older TensorFlow from being imported.
_BREAKS_FROM = {"numpy": ("NumPy", "2"), "protobuf": ("protobuf", "3.21")}


def stale_pin(snapshot: Snapshot, environment: PythonEnvironment) -> Iterator[Finding]:
    sets = environment.pin.sets if environment.pin else ()
    changed = [f.path for chosen in sets for f in chosen.files if not pins.copy_of(snapshot, f)]
    more = f", and so have {len(changed) - 1} more" if changed[1:] else ""
    detail = f"{changed[0]} has gone or changed{more}." if changed else environment.pin_problem
    detail = detail and f"{detail} So the pin chooses no file."
    for chosen in sets:
        if chosen.compiler and chosen.compiler not in pins.compilers_for(snapshot, environment):
            detail = detail or f"XLA's compiler in {chosen.compiler} has gone, or no longer fits."
    if detail:
        yield Finding(
            "pin-stale",
            "warning",
            f"The pin in {environment.name} is out of date",
            detail,
            "Step 5 of the wizard, or `cudamend fix`, renews it.",
            environment.python,
        )


def too_new(environment: PythonEnvironment, framework: Framework) -> list[tuple[Package, str]]:
    """Each package that TensorFlow cannot be imported with, and the requirement that mends it."""
    release = catalog.release(framework.version) if framework.name == "tensorflow" else None
    caps = {pin.partition("<")[0]: pin for pin in (release.pins if release else ())}
    return [
        (package, caps[package.name])
        for package in environment.packages
        if package.name in caps.keys() & _BREAKS_FROM.keys()
        and versions.at_least(package.version, _BREAKS_FROM[package.name][1])
    ]


def conflicts(environment: PythonEnvironment, framework: Framework) -> Iterator[Finding]:
    for package, cap in too_new(environment, framework):
        name = f"{_BREAKS_FROM[package.name][0]} {package.version}"
        yield Finding(
            "package-conflict",
            "error",
            f"{name} is too new for {title(framework)}",
            f"With {name}, importing it fails.",
            f'Install "{cap}". Step 5 of the wizard, or `cudamend fix`, does it with an undo.',
            environment.python,
        )
