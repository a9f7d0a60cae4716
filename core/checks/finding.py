"""What a check has to say."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    title: str
    detail: str
    fix: str
    python: str | None = None  # None where it concerns the whole computer


def condemn(confirmed: bool) -> Severity:
    """What is not confirmed can warn, but never condemn."""
    return "error" if confirmed else "warning"
