"""Decides which samples are analysed."""

import numpy as np

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Indices, Names, as_names
from widefold.samples.columns import require_value
from widefold.samples.sheet import Sheet
from widefold.workflow.schema import DataSettings


def analysed_rows(sheet: Sheet, samples: Names, wanted: DataSettings) -> tuple[Indices, list[str]]:
    """The samples that pass `keep` and have a response, and a note on those that have none."""
    kept = np.ones(len(samples), bool)
    for name, allowed in wanted.keep.items():
        column = sheet.column(name)
        for value in allowed:
            require_value(sheet, name, value)
        kept &= np.isin(column, as_names(allowed))
    notes = []
    if wanted.response:
        unlabelled = kept & (sheet.column(wanted.response) == "")
        kept &= ~unlabelled
        if unlabelled.any():
            left_out = samples[unlabelled]
            notes.append(f"Left out for having no {wanted.response} ({len(left_out):,}): {listed(left_out)}.")
    if kept.sum() < 3:
        raise InputError(
            f"{sheet.source}: only {kept.sum()} samples are left to analyse, and 3 are needed. "
            + (notes[0] if notes else "Check the matrix, and `keep`.")
        )
    return np.flatnonzero(kept), notes
