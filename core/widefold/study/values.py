"""Settles what a study's values are, and which of them are missing."""

from widefold.data.assay import Assay
from widefold.data.recognition import assay_of
from widefold.numerics.arrays import Matrix
from widefold.workflow.schema import Workflow


def measured(x: Matrix, workflow: Workflow, hint: str | None = None) -> tuple[Matrix, Assay]:
    """The values with NaN for all that are missing, and their assay. `hint` is the format's."""
    assay, methods = assay_of(x, workflow.data.assay, hint), workflow.methods
    takes_gaps = any(m.fills_gaps for m in methods) or all(m.accepts_missing for m in methods)
    if assay.missing == (0,) and not takes_gaps and not workflow.data.assay:
        # A model may take "not detected" for a low value. A test may not.
        assay = assay.model_copy(update={"missing": (), "missing_in_tests": assay.missing})
    return assay.with_gaps(x), assay
