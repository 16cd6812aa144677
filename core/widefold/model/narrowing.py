"""Cuts a pipeline down to the features that its result depends on."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from widefold.model.pipeline import Pipeline
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Indices, Names
from widefold.stages.prediction import Predictor

NONE = np.arange(0)


def places(names: Names, among: Names) -> Indices:
    """Where each name stands, or -1."""
    if np.array_equal(names, among):
        return np.arange(len(names))
    place = {name: at for at, name in enumerate(among)}
    return np.array([place.get(name, -1) for name in names], np.int64)


def needed_at(pipeline: Pipeline, start: int = 0) -> Indices:
    """The columns that the result depends on, of those that this step is given."""
    wanted, names = pipeline.used, pipeline.names
    for number, step in reversed(list(enumerate(pipeline.transforms))[start:]):
        if not (method := step.transform):
            continue
        if cut := method.narrowed(step.state, wanted):
            wanted = cut[1]
        elif method.reads_whole_samples:
            wanted = np.arange(len(names[number]))
        else:
            wanted = np.sort(places(names[number + 1][wanted], names[number]))
    return wanted


def narrowed(pipeline: Pipeline, watched: Indices = NONE) -> tuple[Pipeline, Indices]:
    """A pipeline with the same result, and the columns of the training matrix that it takes.

    It carries the `watched` columns too, as far as `comparable_after`.
    """
    # A predictor that selected nothing is still given a matrix.
    wanted = np.arange(1) if pipeline.predicts and not pipeline.used.size else pipeline.used
    names, cuts = pipeline.names, []
    for number in reversed(range(len(names))):
        if number == pipeline.comparable_after:
            wanted = np.union1d(wanted, watched)
        if number:
            step = pipeline.transforms[number - 1]
            if step.transform:
                whole = step.state, np.arange(len(names[number - 1]))
                state, wanted = step.transform.narrowed(step.state, wanted) or whole
                step = replace(step, state=state)
            cuts.append((step, names[number - 1][wanted]))
    given, steps = names[0][wanted], []
    for step, reads in reversed(cuts):
        steps.append(step if len(reads) == len(given) else replace(step, columns=places(reads, given)))
        given = steps[-1].features(given)
    # A predictor that selects is also given columns that it does not read. Any will do for those.
    moved = np.zeros(len(names[-1]), np.int64)
    moved[pipeline.used] = places(names[-1][pipeline.used], given)
    if covariates := pipeline.covariates:
        kept, clearing = places(given, names[-1]), covariates.clearing
        clearing = replace(clearing, slopes=clearing.slopes[:, kept], kept=clearing.kept[kept])
        covariates = replace(covariates, clearing=clearing)
    small = Pipeline(
        steps=(*steps, *_reading(moved, pipeline.steps[len(steps) :])),
        features=names[0][wanted],
        outcome=pipeline.outcome,
        calibration=pipeline.calibration,
        origin=pipeline.origin,
        covariates=covariates,
    )
    return small, wanted


def _reading(moved: Indices, members: Iterable[FittedStep]) -> Iterable[FittedStep]:
    """The members' steps, for columns that have moved."""
    has_chosen = False
    for step in members:
        is_last = isinstance(step.method, Predictor)
        if not has_chosen and (is_last or step.columns is not None):
            step, has_chosen = (
                replace(step, columns=moved[... if step.columns is None else step.columns]),
                True,
            )
        yield step
        has_chosen &= not is_last
