"""Lays out what a run found as its tables and its summary."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from widefold.engine.final import FittedPipeline
from widefold.engine.nested import Validation
from widefold.engine.provenance import provenance
from widefold.numerics.arrays import Table, as_names
from widefold.stages.analysis import Analysis, Findings
from widefold.study.loading import Study
from widefold.workflow.schema import Workflow

FORMAT = 1

Found = Sequence[tuple[Analysis, Findings]]


def tables(fitted: FittedPipeline, validation: Validation, found: Found) -> dict[str, Table]:
    named = {
        "features": _features(fitted, validation),
        "predictions": validation.predictions,
        "pca": fitted.pca,
    }
    for name, (_, findings) in zip(_table_names(found), found, strict=True):
        named[name] = findings.table
    return {name: table for name, table in named.items() if table is not None}


def _table_names(found: Found) -> list[str]:
    """tests, tests-2 and so on, or clusters; "" for a step without a table."""
    names: list[str] = []
    for method, findings in found:
        stem = f"{method.stage}s"
        earlier = sum(name.startswith(stem) for name in names)
        names.append("" if findings.table is None else f"{stem}-{earlier + 1}" if earlier else stem)
    return names


def _features(fitted: FittedPipeline, validation: Validation) -> Table | None:
    if fitted.screened is None or fitted.order is None or fitted.signature is None:
        return None
    features = fitted.screened[fitted.order]
    place = {feature: number for number, feature in enumerate(fitted.signature, start=1)}
    return {
        "feature": features,
        "score": np.full(len(features), np.nan) if fitted.scores is None else fitted.scores[fitted.order],
        "rank": np.arange(1, len(features) + 1),
        "selected": np.array([feature in place for feature in features], bool),
        "stability": np.array([validation.stability.get(feature, 0.0) for feature in features]),
        "order": as_names([place.get(feature, "") for feature in features]),
    }


def summarize(
    workflow: Workflow,
    study: Study,
    fitted: FittedPipeline,
    validation: Validation,
    found: Found,
    notes: list[str],
) -> dict[str, Any]:
    notes = [*study.notes, *notes, *fitted.notes]
    notes += [f"{method.name}: {note}" for method, findings in found for note in findings.notes]
    return {
        "format": FORMAT,
        "name": workflow.name,
        "data": _data(study),
        **(validation.summary or {"metrics": {}}),
        "permutation_p": None,
        "permutation_scores": [],
        "signature_size": None if fitted.signature is None else len(fitted.signature),
        "batch": _batch(study, fitted),
        "analyses": [
            {"method": method.name, "headline": findings.headline, "table": table or None, **findings.summary}
            for table, (method, findings) in zip(_table_names(found), found, strict=True)
        ],
        "model": fitted.described,
        "warnings": list(dict.fromkeys(notes)),
        **provenance(workflow, study),
    }


def _data(study: Study) -> dict[str, Any]:
    data = study.data
    classes = data.labels.classes if data.labels else ()
    return {
        "samples": len(data.samples),
        "features": len(data.features),
        "classes": {name: int((data.y == code).sum()) for code, name in enumerate(classes)},
        "batches": data.batch and len(data.batch.levels),
        "groups": data.group and len(data.group.levels),
    }


def _batch(study: Study, fitted: FittedPipeline) -> dict[str, Any] | None:
    """The table needs classes, and the variance needs a batch step."""
    table = study.batch_table.summary() if study.batch_table else {}
    return table | ({"variance": fitted.variance} if fitted.variance else {}) or None
