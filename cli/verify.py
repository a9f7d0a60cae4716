"""`cudamend verify`."""

import argparse
from dataclasses import asdict

from cudamend.cli import changes, output, source
from cudamend.core import diagnosis, proof
from cudamend.core.errors import InputError
from cudamend.core.machine import trial
from cudamend.core.predict.needs import TITLES
from cudamend.core.proof import Proof

_STYLES = {"passed": "green", "failed": "bold red", "skipped": "dim"}
_VERDICTS = {"failed": "bold red", "busy": "bold yellow", "works": "bold green"}  # worst first


def run(options: argparse.Namespace) -> int:
    snapshot, chosen = source.obtain(None, options.python)
    environment = chosen or diagnosis.likeliest(diagnosis.diagnose(snapshot))
    if environment is None:
        raise InputError("No Python was found. Name one with --python.")
    proofs = [
        trial.verify(snapshot, environment, framework, changes.watch(), options.timeout)
        for framework in trial.frameworks_of(snapshot, environment, options.framework)
    ]
    verdict = next(word for word in _VERDICTS if any(one.verdict == word for one in proofs))
    if options.json:
        steps, files = (
            [
                asdict(row) | {"framework": one.framework}
                for one in proofs
                for row in getattr(one, key)
            ]
            for key in ("steps", "files")
        )
        output.print_json(
            {
                "ok": verdict == "works",
                "verdict": verdict,
                "python": environment.python,
                "steps": steps,
                "loaded": list(dict.fromkeys(file["loaded"] for file in files if file["loaded"])),
                "files": files,
            }
        )
    else:
        output.line(f"For {environment.python}")
        for one in proofs:
            _show(one)
    return int(verdict != "works")


def _show(one: Proof) -> None:
    output.heading(TITLES[one.framework] + (f" on the {one.gpu}" if one.gpu else ""))
    for step in one.steps:
        output.line(f"{step.status:8} {proof.STEPS[step.name]}", _STYLES[step.status], 2)
        for line in filter(None, ("" if step.status == "skipped" else step.detail, step.output)):
            output.paragraph(line, "dim", 11)
    if one.files:
        output.heading("Files")
        output.table([[file.name, file.outcome] for file in one.files])
    output.line()
    output.line(f"{TITLES[one.framework]} {one.summary}", _VERDICTS[one.verdict])
    if one.advice:
        output.paragraph(one.advice)
