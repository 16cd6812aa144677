"""A study in plain words, for `widefold check`."""

from collections.abc import Iterable

import numpy as np

from widefold.data.data import Data
from widefold.data.profile import profile
from widefold.study.loading import Study

SCALES = {
    "counts": "counts (whole numbers)",
    "genotypes": "genotypes (0, 1 or 2)",
    "raw": "raw (not logged)",
    "log": "log, or needs no logarithm",
}


def overview(study: Study) -> dict[str, str]:
    """Each fact under its heading."""
    data, found = study.data, profile(study.data.x)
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
    facts = {}
    if data.labels and data.classes:
        facts["Classes"] = _counted(data.classes, np.bincount(data.y))
    elif data.labels:
        facts["Response"] = f"numeric, from {data.y.min():.4g} to {data.y.max():.4g}"
    if data.batch:
        facts["Batches"] = _counted(data.batch.levels, np.bincount(data.batch.codes))
    if data.group:
        facts["Groups"] = f"{len(data.group.levels):,}"
    return facts


def _counted(names: Iterable[str], sizes: Iterable[int]) -> str:
    return ", ".join(f"{name}: {size:,}" for name, size in zip(names, sizes, strict=True))
