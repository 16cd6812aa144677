"""CLS files: a class or a number for each sample, in the order of the matrix's columns."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from pathlib import Path

from widefold import InputError, Sheet, listed, read_lines

MOST_LINES = 1_000_000


def read_sheet(path: Path, columns: Collection[str]) -> Sheet:
    first, *lines = (line.strip() for _, line in islice(read_lines(path), MOST_LINES) if line.strip())
    if first == "#numeric":
        named = _profiles(lines)
    else:
        named = [("class", _classes(path, lines[0].lstrip("#").split(), " ".join(lines[1:]).split()))]
    return replace(Sheet.of(str(path), named), positional=True)


def _profiles(lines: list[str]) -> list[tuple[str, list[str]]]:
    """Each has its name after a #, then its numbers on any number of lines."""
    profiles: list[tuple[str, list[str]]] = []
    for line in lines:
        if line.startswith("#"):
            profiles.append((line.lstrip("#"), []))
        else:
            profiles[-1][1].extend(line.split())
    return profiles


def _classes(path: Path, names: list[str], labels: list[str]) -> list[str]:
    codes = list(dict.fromkeys(labels))
    if set(codes) <= set(names) or not all(map(str.isdecimal, codes)):
        return labels
    # GSEA names the codes in order of appearance, and GenePattern in order of size.
    if len(codes) != len(names) or codes != sorted(codes, key=int):
        raise InputError(
            f"{path}: it is unclear which of {listed(names)} the labels {listed(codes)} stand for. "
            "Write the class names themselves on line 3."
        )
    return [names[codes.index(label)] for label in labels]
