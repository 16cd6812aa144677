"""Runs the test and cluster steps, each on the matrix that keeps it valid."""

from collections.abc import Sequence
from functools import cache

from widefold.arrays import Mask
from widefold.calls import Calls, require_complete
from widefold.data import Data
from widefold.stages.analysis import Analysis, Clustering, Findings, SignificanceTest
from widefold.stages.method import Method
from widefold.stages.transforms import Decomposition, Normalizer, Transform


def run_analyses(methods: Sequence[Method], data: Data, calls: Calls) -> list[tuple[Analysis, Findings]]:
    """`methods` has the first option of every step: a tuned choice would have seen the labels."""

    @cache
    def matrix(adjusted: bool) -> Data:
        return transformed(_transforms(methods) if adjusted else _normalizers(methods), data, calls)

    found: list[tuple[Analysis, Findings]] = []
    called: Mask | None = None
    for method in methods:
        if isinstance(method, SignificanceTest | Clustering):
            given = matrix(method.reads_adjusted)
            require_complete(method, given)
            with calls.into(method):
                findings = (
                    method.cluster(given, called) if isinstance(method, Clustering) else method.test(given)
                )
            called = called if findings.called is None else findings.called
            found.append((method, findings))
    return found


def transformed(transforms: Sequence[Transform], data: Data, calls: Calls) -> Data:
    """All the samples, through steps fitted on all of them."""
    for method in transforms:
        data = calls.transform(method, calls.fit(method, data), data)
    return data


def _transforms(methods: Sequence[Method]) -> list[Transform]:
    return [method for method in methods if isinstance(method, Transform) and method.changes_matrix]


def _normalizers(methods: Sequence[Method]) -> list[Transform]:
    """Those that act on the features themselves, and leave them their variances."""
    kept: list[Transform] = []
    for method in _transforms(methods):
        if isinstance(method, Decomposition):
            break
        if isinstance(method, Normalizer) and not method.skipped_by_tests:
            kept.append(method)
    return kept
