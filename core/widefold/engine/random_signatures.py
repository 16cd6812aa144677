"""Compares a signature with random ones of the same size, which often predict as well."""

from dataclasses import replace

import numpy as np

from widefold.engine.choosing import Contest
from widefold.engine.nested import CrossValidation
from widefold.engine.workers import Report, Workers
from widefold.results.summary import RandomSignatures

DRAWS = 40
LARGEST_SHARE = 0.25


def random_signatures(
    folds: CrossValidation, workers: Workers, candidates: list[int], report: Report
) -> RandomSignatures | None:
    """For the first of these candidates that keeps a small, fixed number of features."""
    plan, grid, labels = folds.plan, folds.grid, folds.labels
    samples, features = workers.data.shape

    def suits(number: int) -> bool:
        size = grid.rules[number // grid.shape[-1] % len(grid.rules)].fixed_size(samples)
        return size is not None and size <= LARGEST_SHARE * features

    if not (grid.rules and grid.stacks) or (candidate := next(filter(suits, candidates), None)) is None:
        return None
    holdouts = [fold.outer for fold in plan.folds if fold.repeat == 0]
    stack, wanted = labels[np.zeros(DRAWS, np.int64)], np.zeros((grid.size, DRAWS), bool)
    wanted[candidate] = True
    tasks = {
        one.training_set: replace(plan.task(one.training_set, stack, wanted), draws=np.arange(DRAWS))
        for one in holdouts
    }
    drawn = Contest.of(
        holdouts, plan, grid, stack, dict(zip(tasks, workers.run([*tasks.values()], report), strict=True))
    )
    screened = Contest.of(holdouts, plan, grid, labels, folds.scored)
    (score,), scores = (
        labels.outcome.lead.compute(of.alone(np.full(len(of.labels), candidate))) for of in (screened, drawn)
    )
    return RandomSignatures(
        features=round(screened.feature_counts[candidate, 0]), score=score, scores=scores.tolist()
    )
