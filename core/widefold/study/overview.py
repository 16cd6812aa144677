"""A study in plain words, for `widefold check`."""

import numpy as np

from widefold.data.assay import Assay
from widefold.data.data import Data
from widefold.study.loading import Study
from widefold.words import tallied


def overview(study: Study) -> dict[str, str]:
    """Each fact under its heading."""
    data = study.data
    low, high = (extreme.reduce(data.x, axis=None) for extreme in (np.fmin, np.fmax))
    missing = data.missing_count
    facts = {
        "Shape": f"{len(data.samples):,} samples, {len(data.features):,} features",
        **({"Assay": _assay(data.assay)} if data.assay else {}),
        "Values": f"from {low:.4g} to {high:.4g}",
        "Missing values": f"{missing:,} ({missing / data.x.size:.2%})" if missing else "none",
        "Constant features": f"{np.count_nonzero(~data.varying):,}",
        "Duplicate samples": "; ".join(study.copies) or "none",
        **_design(data),
    }
    return facts | ({"Batch against class": str(study.batch_table)} if study.batch_table else {})


def _assay(assay: Assay) -> str:
    lines = [assay.name if assay.name == assay.title else f"{assay.name}: {assay.title}"]
    if assay.evidence:
        lines.append(f"as {assay.evidence}" + (f"; or else {assay.rival}" if assay.rival else ""))
    return "\n".join([*lines, *filter(None, [assay.missing_in_words().strip()])])


def _design(data: Data) -> dict[str, str]:
    facts = dict([data.labels.outcome.describe(data.y)] if data.labels else [])
    if data.batch:
        facts["Batches"] = tallied(data.batch.sizes())
    if data.group:
        facts["Groups"] = f"{len(data.group.levels):,}"
    return facts
