"""Codes such as -9 and -999 that stand for "unknown" in a sheet."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from widefold.numerics.arrays import Names, Vector
from widefold.numerics.numbers import number_in
from widefold.samples.sheet import Sheet, plain_name

CODES = (-99999, -9999, -999, -99, -9)
_SPELLINGS = frozenset(
    f"{code}{tail}"
    for code in CODES
    for tail in ("", *(mark + "0" * n for mark in ".," for n in range(1, 7)))
)
FAR = 4
"""In standard deviations of the other values."""
MANY = 20
DASHES = "--"
"""As the GDC writes it. Beside ++ or +- it is a genotype."""


def without_codes(sheet: Sheet, labels: Collection[str] = ()) -> tuple[Sheet, dict[str, str]]:
    """The sheet with such cells empty, and the codes of each column that had any. `labels` are left alone."""
    columns, found, spared = dict(sheet.columns), {}, set(map(plain_name, labels))
    for name, cells in sheet.columns.items():
        if DASHES in cells and "+" not in "".join(cells):
            columns[name] = cells = np.where(cells == DASHES, "", cells)
        if not _SPELLINGS.isdisjoint(cells) and plain_name(name) not in spared:
            numbers = np.array([number_in(cell) for cell in cells])
            if codes := _codes(numbers, sheet.column(name)):
                columns[name] = np.where(np.isin(numbers, codes), "", cells)
                found[name] = " or ".join(map(str, codes))
    return replace(sheet, columns=columns), found


def _codes(numbers: Vector, texts: Names) -> list[int]:
    """Those that are plainly apart from the real values."""
    real = numbers[~np.isnan(numbers) & ~np.isin(numbers, CODES)]
    codes = [code for code in CODES if code in numbers]
    if not real.size:
        # Among words, such as case and control.
        return codes if len(set(texts[np.isnan(numbers)]) - {""}) > 1 else []
    distinct = len(np.unique(real))
    is_pattern = len(real) >= MANY or distinct <= 3 or np.isin(numbers, codes).sum() > 1
    if real.min() >= 0 and distinct > 1 and is_pattern and not (distinct <= 3 and -codes[-1] in real):
        return codes
    return [code for code in codes if distinct > 4 and real.min() - code > FAR * real.std()]
