"""The rules that keep one sample, feature or label vector from affecting the result for another."""

from dataclasses import replace

import numpy as np

from widefold.engine.final import FittedStep
from widefold.numerics.arrays import Matrix
from widefold.outcomes.labels import Labels
from widefold.stages.caller import Caller
from widefold.stages.prediction import Fold, Signatures, StackedClassifier
from widefold.stages.selection import Screen
from widefold.stages.transforms import Transform
from widefold.testing.rules import CONVERGENCE, ROUNDING, other_study, require_same
from widefold.testing.trial import Trial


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
    """A `StackedClassifier` gives what `fit` and `apply` would."""
    classifier, caller, stack = trial.method, Caller(), _stack(trial)
    assert isinstance(classifier, StackedClassifier)
    fold = Fold(trial.train.showing(), trial.new.showing()).columns(np.flatnonzero(trial.train.varying))

    def looped(fold: Fold, labels: Labels) -> Matrix:
        state = caller.fit(classifier, replace(fold.train, labels=labels))
        return caller.class_scores(classifier, state, fold.held_out, len(labels.classes))

    count = len(fold.train.features)
    order = np.stack([np.roll(np.arange(count), -vector) for vector in range(len(stack))])
    sizes = np.array([count // 20 + 1, count // 2 + 1])
    expected = {
        "score_all_features": np.stack([looped(fold, one) for one in stack]),
        "score_signatures": np.array(
            [
                [looped(fold.columns(best[:size]), one) for size in sizes]
                for one, best in zip(stack, order, strict=True)
            ]
        ),
    }
    with caller.into(classifier):
        signatures = Signatures(order, np.tile(sizes, (len(stack), 1)))
        stacked = {
            "score_all_features": classifier.score_all_features(fold, stack),
            "score_signatures": classifier.score_signatures(fold, stack, signatures),
        }
    require_same(expected, stacked, CONVERGENCE, "from what `fit` and `apply` give")


def _stack(trial: Trial) -> Labels:
    observed = trial.train.response
    return replace(observed, values=np.concatenate([observed.values, observed.permuted(2).values]))
