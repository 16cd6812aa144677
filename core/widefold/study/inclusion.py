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
    if needed := [name for name in (wanted.response, wanted.event) if name]:
        unlabelled = kept & np.any([sheet.column(name) == "" for name in needed], axis=0)
        kept &= ~unlabelled
        if unlabelled.any():
            left_out, unknown = samples[unlabelled], " or ".join(needed)
            notes.append(f"Left out because {unknown} is not known ({len(left_out):,}): {listed(left_out)}.")
    if kept.sum() < 3:
        raise InputError(
            f"{sheet.source}: only {kept.sum()} samples are left to analyse, and 3 are needed. "
            + (notes[0] if notes else "Check the matrix, and `keep`.")
        )
    return np.flatnonzero(kept), notes
