"""Pieces of English that several messages share."""

from collections.abc import Iterable
from datetime import datetime


def listing(items: Iterable[str], last: str = "and") -> str:
    *most, final = list(items) or [""]
    return f"{', '.join(most)} {last} {final}" if most else final


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def size(number: int) -> str:
    return f"{number / 2**30:.1f} GB" if number >= 2**30 else f"{number / 2**20:.0f} MB"


def sentence(text: str) -> str:
    """Capitalise the first letter alone, leaving names such as cuDNN as they are."""
    return text[:1].upper() + text[1:]


def moment(stamp: str) -> str:
    """A stored time, in the reader's own zone."""
    try:
        return datetime.fromisoformat(stamp).astimezone().strftime("%Y-%m-%d %H:%M")
    except (ValueError, OverflowError, OSError):
        return stamp
