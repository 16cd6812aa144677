"""Runs the test and cluster steps, each on the matrix that keeps it valid."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import takewhile

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Mask, Names
from widefold.stages.analysis import Analysis, Clustering, Findings, SignificanceTest
from widefold.stages.caller import Caller, require_complete
from widefold.stages.method import Method
from widefold.stages.transforms import Decomposition, Normalizer, Transform


def run_analyses(methods: Sequence[Method], data: Data, caller: Caller) -> list[tuple[Analysis, Findings]]:
    """`methods` has the first option of every step: a tuned choice would have seen the labels."""
    transforms = [method for method in methods if isinstance(method, Transform) and method.changes_matrix]

    @cache
    def matrix(adjusted: bool) -> Data:
        return transformed(transforms, data, caller) if adjusted else _normalized(transforms, data, caller)

    found: list[tuple[Analysis, Findings]] = []
    called: Names | None = None
    for position, method in enumerate(methods):
        if isinstance(method, SignificanceTest | Clustering):
            given = matrix(method.reads_adjusted)
            require_complete(method, given)
            with caller.into(method):
                settled = method.following(methods[:position])
                if isinstance(settled, Clustering):
                    findings = settled.cluster(given, None if called is None else _among(given, called))
                else:
                    findings = settled.test(given)
                called = called if findings.called is None else given.features[findings.called]
            found.append((method, findings))
    return found


def transformed(transforms: Sequence[Transform], data: Data, caller: Caller) -> Data:
    """All the samples, through steps fitted on all of them."""
    for method in transforms:
        data = caller.transform(method, caller.fit(method, data), data)
    return data


def _normalized(transforms: Sequence[Transform], raw: Data, caller: Caller) -> Data:
    """Through the normalizers that act on the features themselves, and leave them their variances."""
    data, skipped = raw, []
    for method in takewhile(lambda method: not isinstance(method, Decomposition), transforms):
        if isinstance(method, Normalizer) and method.skipped_by_tests:
            skipped.append(method)
        elif isinstance(method, Normalizer):
            if data.has_missing and not method.accepts_missing:
                data = _filled(skipped, data, caller)
            data = transformed([method], data, caller)
    return _with_gaps(data, raw) if raw.has_missing and not data.has_missing else data


def _with_gaps(data: Data, raw: Data) -> Data:
    """An imputed value must not pass for an observation."""
    _, here, there = np.intersect1d(data.features, raw.features, return_indices=True)
    x = data.x.copy()
    x[:, here] = np.where(np.isnan(raw.x[:, there]), np.nan, x[:, here])
    return replace(data, x=x)


def _filled(skipped: Sequence[Normalizer], data: Data, caller: Caller) -> Data:
    """Through the skipped step that imputes, if there is one."""
    outputs = (transformed([method], data, caller) for method in skipped if method.accepts_missing)
    return next((output for output in outputs if not output.has_missing), data)


def _among(data: Data, names: Names) -> Mask:
    wanted = set(names)
    return np.array([feature in wanted for feature in data.features], bool)
