"""Settles what a study's values are, and which of them are missing."""

import numpy as np

from widefold.data.assay import Assay
from widefold.data.bulk import thinned
from widefold.data.recognition import assay_of
from widefold.numerics.arrays import Matrix
from widefold.workflow.schema import Workflow

RARE = 0.01


def measured(x: Matrix, workflow: Workflow, hint: str | None = None) -> tuple[Matrix, Assay]:
    """The values with NaN for all that are missing, and their assay. `hint` is the format's."""
    assay, methods = assay_of(x, workflow.data.assay, hint), workflow.methods
    takes_gaps = any(m.fills_gaps for m in methods) or all(m.accepts_missing for m in methods)
    if not takes_gaps and assay.missing == (0,) and np.mean(thinned(x) == 0) < RARE:
        # A few zeros pass for low values, which is no reason to refuse the workflow.
        assay = assay.model_copy(update={"missing": ()})
    return assay.with_gaps(x), assay
