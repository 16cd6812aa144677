"""CLS files: a class or a number for each sample, in the order of the matrix's columns."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from pathlib import Path

from widefold import InputError, Sheet, listed
from widefold_plugins.readers.text import lines_of

MOST_LINES = 10_000


def read_sheet(path: Path, columns: Collection[str]) -> Sheet:
    first, *lines = filter(str.strip, islice(lines_of(path), MOST_LINES))
    if first.strip() == "#numeric":
        named = [(name.lstrip("#"), line.split()) for name, line in zip(lines[::2], lines[1::2], strict=True)]
    else:
        named = [("class", _classes(path, lines[0].strip().lstrip("#").split(), " ".join(lines[1:]).split()))]
    return replace(Sheet.of(str(path), named), positional=True)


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
