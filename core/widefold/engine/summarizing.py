"""Lays out what a run found as its tables and its summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from widefold.data.data import Data
from widefold.engine.final import FinalFit
from widefold.engine.validation import Validation
from widefold.numerics.arrays import Table, as_names
from widefold.results.summary import Batches, Finding, Provenance, StudySize, Summary
from widefold.stages.analysis import Analysis, Findings
from widefold.study.annotations import annotated
from widefold.study.loading import Study
from widefold.study.technical import associations
from widefold.workflow.schema import DataSettings

Found = Sequence[tuple[Analysis, Findings]]


def tables(data: Data, fitted: FinalFit, validation: Validation, found: Found) -> dict[str, Table]:
    named = {
        "features": _features(fitted, validation),
        "predictions": validation.predictions,
        "pca": fitted.pca,
    }
    for of_step in _named_tables(found):
        named |= of_step
    return {name: annotated(table, data) for name, table in named.items() if table is not None}


def _named_tables(found: Found) -> list[dict[str, Table]]:
    """Each step's tables. A name that comes again is numbered: tests, tests-2 and so on."""
    named, uses = [], Counter[str]()
    for method, findings in found:
        own = ({f"{method.stage}s": findings.table} if findings.table else {}) | findings.other_tables
        uses.update(own.keys())
        named.append(
            {f"{name}-{uses[name]}" if uses[name] > 1 else name: table for name, table in own.items()}
        )
    return named


def _features(fitted: FinalFit, validation: Validation) -> Table | None:
    if fitted.ranked is None or fitted.signature is None:
        return None
    features, scores = fitted.ranked.features, fitted.ranked.scores
    place = {feature: number for number, feature in enumerate(fitted.signature, start=1)}
    return {
        "feature": features,
        "score": np.full(len(features), np.nan) if scores is None else scores,
        "rank": np.arange(1, len(features) + 1),
        "selected": np.array([feature in place for feature in features], bool),
        "stability": np.full(len(features), np.nan)
        if (known := validation.stability) is None
        else np.array([known.get(feature, 0.0) for feature in features]),
        "order": as_names([place.get(feature, "") for feature in features]),
    }


def summarize(
    name: str,
    roles: DataSettings,
    study: Study,
    origin: Provenance,
    fitted: FinalFit,
    validation: Validation,
    found: Found,
    notes: list[str],
) -> Summary:
    """All but the permutation test and the verdict."""
    notes = [*study.notes, *notes, *fitted.notes]
    notes += [f"{method.name}: {note}" for method, findings in found for note in findings.notes]
    return Summary(
        name=name,
        data=_size(study.data),
        outcome=study.data.labels.outcome if study.data.labels else None,
        **dict(validation.summary),
        **dict(origin),
        signature_size=None if fitted.signature is None else len(fitted.signature),
        audit=[asdict(found) for found in associations(study.data, roles.sheet_columns)]
        if study.data.labels
        else [],
        batch=_batches(study, fitted),
        analyses=[
            Finding.model_validate(
                {"method": method.name, "headline": findings.headline, "table": next(iter(own), None)}
                | findings.summary
            )
            for own, (method, findings) in zip(_named_tables(found), found, strict=True)
        ],
        model=fitted.described,
        warnings=list(dict.fromkeys(notes)),
    )


def _size(data: Data) -> StudySize:
    classes = data.classes if data.labels else ()
    return StudySize(
        samples=len(data.samples),
        features=len(data.features),
        classes={name: int((data.y == code).sum()) for code, name in enumerate(classes)},
        response=None if classes or not data.labels else data.labels.outcome.describe(data.y)[1],
        batches=len(data.batch.levels) if data.batch else None,
        groups=len(data.group.levels) if data.group else None,
    )


def _batches(study: Study, fitted: FinalFit) -> Batches | None:
    if table := study.batch_table:
        return Batches(table=table.by_name(), association=table.association(), variance=fitted.variance)
    return Batches(variance=fitted.variance) if fitted.variance else None
