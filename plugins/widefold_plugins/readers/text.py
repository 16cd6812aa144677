"""The lines of text that formats put around their tables."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

LONGEST_LINE = 2**26


def lines_of(path: Path) -> Iterator[str]:
    """Without their line ends."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(LONGEST_LINE):
            yield line.rstrip("\n")


def first_line(path: Path) -> str:
    """Empty for a file that cannot be read, whose fault its reader will name."""
    try:
        return next(lines_of(path), "")
    except (OSError, EOFError, zlib.error):
        return ""
