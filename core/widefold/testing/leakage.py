"""The rules that keep one sample, feature or label vector from affecting the result for another."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from widefold.model.step import FittedStep
from widefold.numerics.arrays import Matrix
from widefold.outcomes.labels import Labels
from widefold.stages.caller import Caller
from widefold.stages.fold import Fold, Signatures
from widefold.stages.prediction import PathScores, Predictor
from widefold.stages.selection import Screen
from widefold.stages.transforms import Transform
from widefold.testing.rules import ROUNDING, other_study, require, require_same
from widefold.testing.trial import Trial

MOST_SETTINGS = 4


def no_leakage(trial: Trial) -> None:
    """A new sample's result depends on the state and on that sample: not on its company or later fits."""
    step = FittedStep(trial.method, trial.state())
    together = trial.applied(step, trial.new)
    each = [trial.applied(step, trial.new.rows(np.array([row]))) for row in range(len(trial.new.x))]
    alone = {name: np.concatenate([outputs[name] for outputs in each]) for name in together}
    require_same(together, alone, ROUNDING, "with the other samples that it is applied to")
    replace(trial, train=other_study(trial.train)).state()
    require_same(together, trial.applied(step, trial.new), 0, "with a later fit; keep it all in the state")


def per_feature(trial: Trial) -> None:
    """If it declares `per_feature`, other features do not matter, since a saved model does without them."""
    method, new, caller, state = trial.method, trial.new, Caller(), trial.state()
    assert isinstance(method, Transform)
    kept = np.arange(len(new.features)) % 2 == 0
    first = caller.transform(method, state, new)
    second = caller.transform(method, state, replace(new, x=np.where(kept, new.x, new.x[::-1] * 2)))
    same = np.isin(first.features, new.features[kept])
    require_same({"matrix": first.x[:, same]}, {"matrix": second.x[:, same]}, ROUNDING, "with other features")


def separable(trial: Trial) -> None:
    """If it declares `separable`, some features alone give what they give among all."""
    columns = np.arange(1, len(trial.train.features), 2)
    part = replace(trial, train=trial.train.columns(columns), new=trial.new.columns(columns))
    expected = {name: values[..., columns] for name, values in trial.outputs().items()}
    require_same(expected, part.outputs(), ROUNDING, "when it is fitted to a part of the features")


def stacked_screen(trial: Trial) -> None:
    """A screen gives each vector of a stack of labels the scores that it would get alone."""
    screen, data, caller, stack = trial.method, trial.train, Caller(), _stack(trial)
    assert isinstance(screen, Screen)

    def scores(labels: Labels) -> Matrix:
        return caller.rank(screen, caller.scorer(screen, data), data, labels).scores[:, data.varying]

    alone = np.concatenate([scores(one) for one in stack])
    require_same({"scores": alone}, {"scores": scores(stack)}, ROUNDING, "when the labels come in a stack")


def stacked_classifier(trial: Trial) -> None:
    """A predictor's `prepare` gives what `fit` and `apply` would, for any signatures and part of its path."""
    predictor, stack = trial.given, _stack(trial)
    assert isinstance(predictor, Predictor)
    fold = Fold(trial.train.showing(), trial.new.showing()).columns(np.flatnonzero(trial.train.varying))
    count, path = len(fold.train.features), predictor.path()
    settings = path[:: math.ceil(len(path) / MOST_SETTINGS)]
    order = np.stack([np.roll(np.arange(count), -vector) for vector in range(len(stack))])
    nested = Signatures(order, np.tile([count // 20 + 1, count // 2 + 1], (len(stack), 1)))
    scorer = Caller().path_scorer(predictor, fold)
    for signatures in (Signatures.of_all(len(stack), count), nested):
        stacked, plain = scorer(stack, signatures, settings), _plain_scores(fold, stack, signatures, settings)
        require_same(
            {"scores": plain.values}, {"scores": stacked.values}, ROUNDING, "from what `fit` and `apply` give"
        )
        features = [
            {problem: set(columns) for problem, columns in found.chosen.items()} for found in (stacked, plain)
        ]
        require(features[0] == features[1], "`prepare` reports other features than `chosen` does.")


def _plain_scores(
    fold: Fold, stack: Labels, signatures: Signatures, settings: Sequence[Predictor]
) -> PathScores:
    caller, problems = Caller(), (*signatures.sizes.shape, len(settings))
    found = PathScores(np.empty((*problems, len(fold.held_out.samples), stack.outcome.width)))
    for vector, signature, at in np.ndindex(problems):
        part = fold.columns(columns := signatures.columns(vector, signature))
        state = caller.fit(settings[at], part.train.with_labels(stack[vector : vector + 1]))
        found.values[vector, signature, at] = caller.scores(settings[at], state, part.held_out, stack.outcome)
        if (chosen := caller.chosen(settings[at], state)) is not None:
            found.chosen[vector, signature, at] = columns[chosen]
    return found


def _stack(trial: Trial) -> Labels:
    observed = trial.train.response
    return replace(
        observed, values=np.concatenate([observed.values, observed.permuted(2).values]), covariates=None
    )
