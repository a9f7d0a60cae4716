from pathlib import Path


def run(saved: Path | None) -> int:
    return 0
