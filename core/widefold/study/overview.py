"""A study in plain words, for `widefold check`."""

import numpy as np

from widefold.data.data import Data
from widefold.study.loading import Study
from widefold.words import tallied

SCALES = {
    "counts": "counts (whole numbers)",
    "genotypes": "genotypes (0, 1 or 2)",
    "raw": "raw (not logged)",
    "log": "log, or needs no logarithm",
}


def overview(study: Study) -> dict[str, str]:
    """Each fact under its heading."""
    data, found = study.data, study.profile
    low, high = (extreme.reduce(data.x, axis=None) for extreme in (np.fmin, np.fmax))
    missing = round(found.missing_share * data.x.size)
    facts = {
        "Shape": f"{len(data.samples):,} samples, {len(data.features):,} features",
        "Scale": f"{SCALES[found.scale]}; from {low:.4g} to {high:.4g}",
        "Missing values": f"{missing:,} ({found.missing_share:.2%})" if missing else "none",
        "Constant features": f"{np.count_nonzero(~data.varying):,}",
        "Duplicate samples": "; ".join(study.copies) or "none",
        **_design(data),
    }
    return facts | ({"Batch against class": str(study.batch_table)} if study.batch_table else {})


def _design(data: Data) -> dict[str, str]:
    facts = dict([data.labels.outcome.describe(data.y)] if data.labels else [])
    if data.batch:
        facts["Batches"] = tallied(data.batch.sizes())
    if data.group:
        facts["Groups"] = f"{len(data.group.levels):,}"
    return facts
