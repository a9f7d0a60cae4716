"""`cudamend fix` and `cudamend create`."""

import argparse
import dataclasses

from cudamend.cli import changes, output, source
from cudamend.cli.scan import show_finding
from cudamend.core import diagnosis, gpu_support, wording
from cudamend.core.changes import executor, jobs, remedy
from cudamend.core.changes.change import EnvironmentChange
from cudamend.core.changes.jobs import Build, Install
from cudamend.core.checks.finding import Finding
from cudamend.core.errors import CudamendError
from cudamend.core.machine.install import resolve
from cudamend.core.propose import target, usage
from cudamend.core.propose.sets import Proposal, propose
from cudamend.core.propose.target import Holds
from cudamend.core.snapshot import PythonEnvironment, Snapshot

_AFRESH = "Build a new environment instead: cudamend create DIR"


def fix(options: argparse.Namespace) -> int:
    settings, holds = remedy.settings_from(options.settings), Holds(options.tensorflow)
    snapshot, chosen = source.obtain(None, options.python)
    environment = chosen or diagnosis.likeliest(diagnosis.diagnose(snapshot))
    if environment and not options.json:
        output.line(f"For {environment.python}")
    proposal = (
        None if options.no_install else _set_to_install(snapshot, environment, holds, options)
    )
    found = remedy.remedy(snapshot, environment, proposal)
    withheld = found.withheld
    if isinstance(found.job, Build):
        withheld = f"{withheld or 'The matching set cannot go into this Python.'}\n{_AFRESH}"
    edits = [suggestion for suggestion in found.edits if suggestion.recommended]
    pin = remedy.pin_change(environment, found.sets, settings) if environment else None
    preview = executor.prepare(snapshot, [o for s in edits for o in s.operations], pin)
    steps = [remedy.pin_suggestion(pin, environment.name)] if pin and environment else []
    if isinstance(found.job, Install) and (options.compiler or not found.job.optional):
        try:
            preview = executor.with_job(preview, found.job, settings, changes.watch())
        except resolve.NotInPlaceError as error:
            withheld = f"{error}\n{_AFRESH}"
        except CudamendError as error:
            hint = "Nothing was changed. With --no-install, it uses only what is on this computer."
            raise type(error)(f"{error}\n{hint}") from error
        steps = [remedy.job_suggestion(found.job)] if preview.installs else steps
    entry = changes.carry_out(preview, [*steps, *edits], options)
    left = []
    if entry and preview.installs and environment:
        left = _errors(source.obtain(None, environment.python)[0], environment.python)
    elif not preview.installs:
        left = _errors(preview.after, environment.python if environment else None)
    if options.json:
        output.print_json(changes.result(preview, entry, not left) | {"withheld": withheld})
    else:
        _show_rest(left, withheld)
    return int(bool(left))


def _set_to_install(
    snapshot: Snapshot,
    environment: PythonEnvironment | None,
    holds: Holds,
    options: argparse.Namespace,
) -> Proposal | None:
    """TensorFlow is put only where it is already, or where the user has asked for it."""
    names = {framework.name for framework in environment.frameworks} if environment else set()
    wanted = "tensorflow" in names and gpu_support.has_card(snapshot)
    if not (wanted or holds.tensorflow or (options.python and not names)):
        return None
    if holds.tensorflow:
        return _best(snapshot, environment, holds)
    return next(iter(_proposals(snapshot, environment, holds)), None)


def _proposals(
    snapshot: Snapshot, environment: PythonEnvironment | None, holds: Holds
) -> list[Proposal]:
    advice = propose(target.from_snapshot(snapshot, environment), holds)
    return [proposal for proposal in advice.proposals if proposal.os == snapshot.system]


def _best(snapshot: Snapshot, environment: PythonEnvironment | None, holds: Holds) -> Proposal:
    if proposals := _proposals(snapshot, environment, holds):
        return proposals[0]
    flags = f" --tensorflow {holds.tensorflow}" if holds.tensorflow else ""
    raise CudamendError(f"No such set is known to work here. To see why: cudamend propose{flags}")


def _errors(snapshot: Snapshot, python: str | None) -> list[Finding]:
    only = diagnosis.environment_named(snapshot, python) if python else None
    return [f for f in diagnosis.diagnose(snapshot, only=only).findings if f.severity == "error"]


def _show_rest(left: list[Finding], withheld: str | None) -> None:
    if left:
        output.heading("What is left for you to do")
        for finding in left:
            show_finding(finding)
    if withheld:
        output.line()
        output.paragraph(withheld, output.STYLES["warning"])


def create(options: argparse.Namespace) -> int:
    settings = remedy.settings_from(options.settings)
    holds = Holds(options.tensorflow, python=options.python_version)
    snapshot, named = source.obtain(None, options.packages_from)
    old = named or diagnosis.likeliest(diagnosis.diagnose(snapshot))
    job = jobs.build(snapshot, _best(snapshot, None, holds), old)
    job = dataclasses.replace(job, folder=options.folder, bring=bool(named))
    preview = executor.with_job(executor.prepare(snapshot, []), job, settings, changes.watch())
    (change,) = preview.changes
    assert isinstance(change, EnvironmentChange)
    if old and old.frameworks and not (named or options.json) and (names := resolve.offered(job)):
        offer = f"{old.name} also has {wording.listing(names)}. To bring them along, add:"
        output.paragraph(f'{offer}\n--packages-from "{old.python}"\n', output.STYLES["info"])
    entry = changes.carry_out(preview, [remedy.job_suggestion(job)], options)
    left = _errors(source.obtain(None, change.python)[0], change.python) if entry else []
    if options.json:
        output.print_json(changes.result(preview, entry, not left) | {"python": change.python})
    elif entry:
        for words, text in usage.ways(change, snapshot.paths):
            output.line()
            output.paragraph(words)
            output.line(text, "cyan")
        output.heading(f'To prove it now: cudamend verify --python "{change.python}"')
        _show_rest(left, None)
    return int(bool(left))
