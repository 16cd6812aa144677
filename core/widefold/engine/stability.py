"""The chance that a selected feature would be selected again in a new study.

Folds share most of their samples, so they agree even on noise. Two disjoint halves do not.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from widefold.engine.task import Task
from widefold.engine.workers import Report, Workers
from widefold.errors import InputError

HALVINGS, CANDIDATES_TRIED = 10, 3
# Counts against a feature that was seen too seldom to judge.
DOUBT = 2


def stability(workers: Workers, candidates: Sequence[int], report: Report) -> dict[str, float] | None:
    """Of the first of these candidates that selects features. None if half the study is too little to fit."""
    labels, grid = workers.data.response, workers.grid
    if not (grid.screens or any(path.predictor.selects for path in grid.paths)):
        return None
    wanted = np.isin(np.arange(grid.size), list(dict.fromkeys(candidates))[:CANDIDATES_TRIED])[:, None]
    try:
        halves = [
            np.flatnonzero(labels.halves(number) == half) for number in range(HALVINGS) for half in (0, 1)
        ]
        tasks = [Task(rows, rows[:1], labels, wanted, records_signatures=True) for rows in halves]
        signatures = [scored.signatures for scored in workers.run(tasks, report)]
    except InputError:
        return None
    if (candidate := next((one for one in candidates if one in signatures[0]), None)) is None:
        return None
    lists = [set(of_half.get(candidate, ())) for of_half in signatures]
    chosen = Counter(feature for features in lists for feature in features)
    twice = Counter(
        feature for one, other in zip(lists[::2], lists[1::2], strict=True) for feature in one & other
    )
    return {
        feature: 2 * count / max(chosen[feature], 2 * count + DOUBT * (count < HALVINGS))
        for feature, count in twice.items()
    }
