"""Runs the test and cluster steps, each on the matrix that keeps it valid."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import takewhile

import numpy as np

from widefold.data.absence import with_absences
from widefold.data.data import Data
from widefold.engine.scales import reads_counts
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Mask, Names
from widefold.stages.analysis import Analysis, Findings
from widefold.stages.caller import Caller
from widefold.stages.transforms import Decomposition, Transform
from widefold.workflow.schema import Workflow


def run_analyses(workflow: Workflow, data: Data, caller: Caller) -> list[tuple[Analysis, Findings]]:
    found: list[tuple[Analysis, Findings]] = []
    called: Names | None = None
    for method, given in analysis_inputs(workflow, data, caller):
        findings = caller.findings(method, given, None if called is None else _among(given, called))
        called = called if findings.called is None else given.features[findings.called]
        found.append((method, findings))
    return found


def analysis_inputs(workflow: Workflow, data: Data, caller: Caller) -> Iterator[tuple[Analysis, Data]]:
    """Each test or cluster step, with the matrix that it reads."""
    # A tuned choice would have seen the labels.
    methods = [step.options[0] for step in workflow.steps]
    transforms = [method for method in methods if isinstance(method, Transform) and method.changes_matrix]

    @cache
    def matrix(adjusted: bool, takes_gaps: bool) -> Data:
        if adjusted:
            return _through(transforms, data, caller)
        raw = _with_all_gaps(data) if takes_gaps else data
        normalized = _normalized(transforms, raw, caller)
        censored = raw.has_missing and raw.assay and raw.assay.has_detection_limit
        return with_absences(normalized) if censored and raw.labels and raw.classes else normalized

    for position, method in enumerate(methods):
        if isinstance(method, Analysis):
            with caller.into(method):
                settled = method.following(methods[:position])
            given = matrix(method.reads_adjusted, method.accepts_missing)
            # Each filter has judged on the scale that it was written for.
            yield settled, _of_features(data, given.features) if reads_counts(method) else given


def _with_all_gaps(data: Data) -> Data:
    if not (data.assay and (codes := data.assay.missing_in_tests)):
        return data
    return replace(data, x=data.assay.model_copy(update={"missing": codes}).with_gaps(data.x))


def _of_features(data: Data, features: Names) -> Data:
    kept = _among(data, features)
    return data if kept.all() else data.columns(np.flatnonzero(kept))


def _through(transforms: Sequence[Transform], data: Data, caller: Caller) -> Data:
    """All the samples, outliers too, through steps that are fitted on all of them."""
    for method in transforms:
        data = FittedStep(method, caller.fit(method, data)).passed_on(data, caller)
    return data


def _normalized(transforms: Sequence[Transform], raw: Data, caller: Caller) -> Data:
    """Through the steps that act on the features themselves, and leave them their variances and batches."""
    data, fillers = raw, list[Transform]()
    for method in takewhile(lambda method: not isinstance(method, Decomposition), transforms):
        if method.reads_batch or method.skipped_by_tests:
            fillers += [method] if method.fills_gaps else []
        else:
            needs_filling = data.has_missing and not method.accepts_missing
            data = _through([*fillers[:1], method] if needs_filling else [method], data, caller)
    return _with_gaps(data, raw) if raw.has_missing and not data.has_missing else data


def _with_gaps(data: Data, raw: Data) -> Data:
    """An imputed value must not pass for an observation."""
    _, here, there = np.intersect1d(data.features, raw.features, return_indices=True)
    x = data.x.copy()
    x[:, here] = np.where(np.isnan(raw.columns(there).x), np.nan, x[:, here])
    return replace(data, x=x)


def _among(data: Data, names: Names) -> Mask:
    wanted = set(names)
    return np.array([feature in wanted for feature in data.features], bool)
