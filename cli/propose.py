"""`cudamend propose`."""

import argparse
from dataclasses import asdict, replace

from cudamend.cli import output, source
from cudamend.core import diagnosis
from cudamend.core.propose import target as targets
from cudamend.core.propose.sets import Advice, Proposal, grouped, propose
from cudamend.core.propose.target import Holds, Target


def run(options: argparse.Namespace) -> int:
    holds = Holds(options.tensorflow, options.cuda, options.python_version)
    advice = propose(_target(options), holds)
    checked = None
    if options.online:
        from cudamend.cli.changes import watch
        from cudamend.core.machine.install import online

        checked = online.check(next(iter(advice.proposals), advice.attempt), watch())
    if options.json:
        output.print_json(asdict(advice) | {"online": checked and asdict(checked)})
        return 0
    _show(advice)
    if checked:
        output.heading("Online")
        for good, sentence in checked.sentences():
            output.paragraph(sentence, None if good else output.STYLES["warning"], 2)
    return 0


def _target(options: argparse.Namespace) -> Target:
    targets.require_version("driver", options.driver)
    capability = None if options.gpu is None else targets.capability_of(options.gpu)
    snapshot, chosen = source.obtain(options.saved, options.python)
    target = targets.from_snapshot(
        snapshot, chosen or diagnosis.likeliest(diagnosis.diagnose(snapshot))
    )
    if options.os and options.os != target.system:
        # The card stays, and so does the driver between Windows and WSL. The Pythons do not.
        driver = None if "linux" in (options.os, target.system) else target.driver
        target = Target(options.os, target.capability, target.gpu, driver)
    if capability:
        name = options.gpu if options.gpu[0].isalpha() and "_" not in options.gpu else None
        target = replace(target, capability=capability, gpu=name, has_card=True)
    return replace(target, driver=options.driver or target.driver)


def _show(advice: Advice) -> None:
    for note in advice.notes:
        output.paragraph(note)
    if first := next(iter(advice.proposals), advice.attempt):
        _in_full("Recommended" if advice.proposals else "An attempt", first)
    others = list(advice.proposals[1:])
    if others and others[0].os != advice.proposals[0].os:
        _in_full("Newer", others.pop(0))
    if others:
        output.heading("Also possible (--tensorflow V gives the commands)")
        header = ["TensorFlow", "CUDA", "cuDNN", "Python"]
        output.table([header, *([p.tensorflow, p.cuda, p.cudnn, p.python] for p in others)])
    if advice.rejected:
        output.heading("Ruled out")
        output.table([list(row) for row in grouped(advice.rejected)])


def _in_full(label: str, proposal: Proposal) -> None:
    output.heading(f"{label}: {proposal.title}")
    output.paragraph(proposal.why, indent=2)
    output.line()
    for command in proposal.commands:
        output.line(command, "cyan", 4)
    if label == "Recommended":
        how = "create DIR" if proposal.new_environment else "fix"
        output.line()
        output.line(
            f"Or, with a preview and an undo: cudamend {how} --tensorflow {proposal.tensorflow}",
            indent=2,
        )
