"""Sharing work between folds, candidates and permutations changes no result."""

from itertools import product

import numpy as np
import pytest
from sklearn import metrics

import widefold
from support import data_of, shifted, workflow_of, write_study
from widefold.engine import narrowing
from widefold_plugins.classify.dwd import Dwd
from widefold_plugins.normalize.standardize import Standardize
from widefold_plugins.screen.f import AnovaF
from widefold_plugins.screen.mv import MeanVariance
from widefold_plugins.screen.wls import WeightedLeverage

SIZES = [3, 10, 40, 1000]
STEPS = (
    "normalize.standardize",
    {"either": [{"use": "screen.f"}, {"use": "screen.wls"}]},
    {"use": "size.top", "tune": {"k": SIZES}},
    "classify.dwd",
)


def refit(x, y, train, test, screen, size):
    state = Standardize().fit(data_of(x[train]))
    z = Standardize().apply(state, data_of(x))
    z = z[:, np.argsort(-screen.score(data_of(z[train], y[train])), kind="stable")[:size]]
    return Dwd().apply(Dwd().fit(data_of(z[train], y[train])), data_of(z[test])).argmax(axis=1)


def plain_nested_loop(x, y, fold):
    def inner_score(outer, screen, size):
        predicted = np.empty_like(y)
        for inner in set(fold) - {outer}:
            predicted[fold == inner] = refit(
                x, y, (fold != outer) & (fold != inner), fold == inner, screen, size
            )
        return round(metrics.balanced_accuracy_score(y[fold != outer], predicted[fold != outer]), 10)

    predicted = np.empty_like(y)
    for outer in set(fold):
        candidates = product(SIZES, [AnovaF(), WeightedLeverage()])
        size, screen = max(candidates, key=lambda pair, outer=outer: inner_score(outer, pair[1], pair[0]))
        predicted[fold == outer] = refit(x, y, fold != outer, fold == outer, screen, size)
    return predicted


@pytest.mark.parametrize("class_count", [2, 3])
def test_predictions_and_null_scores_equal_a_plain_loop(tmp_path, class_count):
    x, y = shifted(n=47, shift=0.8, class_count=class_count)
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), *STEPS, repeats=2, permutations=3))
    table = results.tables["predictions"]
    repeats = table["fold"].reshape(2, -1)
    assert (
        table["predicted"].astype(int) == np.ravel([plain_nested_loop(x, y, fold) for fold in repeats])
    ).all()
    null = [
        np.mean(
            [
                metrics.balanced_accuracy_score(shuffled, plain_nested_loop(x, shuffled, fold))
                for fold in repeats
            ]
        )
        for shuffled in results.data.response.permuted(3).values
    ]
    assert results.summary["permutation_scores"] == pytest.approx(null)


@pytest.mark.parametrize("folds", [5, 2, "leave-one-out", "batch"])
def test_results_do_not_depend_on_jobs(tmp_path, folds):
    x, y = shifted(n=24, p=60, shift=1)
    data = write_study(tmp_path, x, y=y, batch=np.arange(24) // 8)
    workflow = workflow_of(data, "batch.mean", *STEPS, folds=folds, permutations=70 if folds in (5, 2) else 3)
    one, many = (widefold.run(workflow, jobs=jobs) for jobs in (1, 23))
    assert one.summary | {"seconds": 0} == many.summary | {"seconds": 0}
    for name, table in one.tables.items():
        assert all((column == many.tables[name][key]).all() for key, column in table.items())


def test_methods_that_do_not_stack_give_the_same(tmp_path):
    class PlainScreen(widefold.Screen):
        name = "screen.plain"

        def score(self, data):
            return MeanVariance().score(data)

    class PlainClassifier(widefold.Classifier):
        name = "classify.plain"

        def fit(self, data):
            return Dwd().fit(data)

        def apply(self, state, data):
            assert data.labels is None
            return Dwd().apply(state, data)

    class Offer:
        @widefold.hook
        def widefold_methods(self):
            return [PlainScreen, PlainClassifier]

    x, y = shifted(shift=0.7)
    data = write_study(tmp_path, x, y=y)
    stacked, looped = (
        widefold.run(
            workflow_of(data, screen, STEPS[2], classifier, permutations=20), plugins=[Offer()]
        ).summary
        for screen, classifier in [("screen.mv", "classify.dwd"), ("screen.plain", "classify.plain")]
    )
    assert stacked["permutation_scores"] == looped["permutation_scores"]
    assert stacked["metrics"]["log_loss"] == pytest.approx(looped["metrics"]["log_loss"], rel=1e-5)


@pytest.mark.parametrize("class_count", [2, 3])
def test_metrics_agree_with_scikit_learn(tmp_path, class_count):
    x, y = shifted(n=47, shift=1, class_count=class_count)
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), *STEPS))
    table = results.tables["predictions"]
    predicted = table["predicted"].astype(int)
    chances = np.column_stack([table[f"p_{k}"] for k in range(class_count)])
    assert ((chances / np.bincount(y)).argmax(axis=1) == predicted).all()
    binary_or_all = chances[:, 1] if class_count == 2 else chances
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "auc": metrics.roc_auc_score(y, binary_or_all, multi_class="ovr"),
        "log_loss": metrics.log_loss(y, chances),
        "brier": metrics.brier_score_loss(y, binary_or_all),
    }
    assert {name: results.summary["metrics"][name] for name in expected} == pytest.approx(expected)


def test_probabilities_are_calibrated_on_new_samples(tmp_path):
    x, y = shifted(n=200, shift=0.8)
    model = widefold.run(workflow_of(write_study(tmp_path, x, y=y), *STEPS)).model
    new, truth = shifted(n=4000, shift=0.8, seed=1)
    chance = model.apply(data_of(new))["p_1"]
    for low, high in [(0, 0.3), (0.3, 0.7), (0.7, 1)]:
        within = (low <= chance) & (chance < high)
        assert chance[within].mean() == pytest.approx(truth[within].mean(), abs=0.06)


@pytest.mark.parametrize("classifier", [["classify.dwd"], []], ids=["classifier", "selection alone"])
def test_screening_in_blocks_changes_nothing(monkeypatch, classifier):
    x, y = shifted(n=30, p=3000, shift=1.2)
    x[:, 100:700] = x[:, 100:700].round()
    x[:, 1000:1600] = 7
    screens = {"either": [{"use": "screen.f"}, {"use": "screen.mv"}]} if classifier else "screen.mv"
    sizes = {"use": "size.top", "tune": {"k": [3, 20]}} if classifier else "size.hard"
    steps = ["batch.mean", "normalize.standardize", "pca.spherical", screens, sizes, *classifier]
    workflow = workflow_of({"response": "y", "batch": "batch"}, *steps, permutations=9)
    inputs = {"matrix": x, "samples": {"y": y, "batch": np.arange(30) // 15}}
    whole = widefold.run(workflow, **inputs)

    searches, search = [], narrowing._leaders
    monkeypatch.setattr(narrowing, "WORKING_CELLS", 30 * 280)
    monkeypatch.setattr(narrowing, "_leaders", lambda *given: searches.append(1) or search(*given))
    in_blocks = widefold.run(workflow, **inputs)
    assert searches
    assert in_blocks.summary["permutation_scores"] == whole.summary["permutation_scores"]
    assert (in_blocks.tables["features"]["stability"] == whole.tables["features"]["stability"]).all()
    if classifier:
        assert in_blocks.tables["predictions"]["p_1"] == pytest.approx(whole.tables["predictions"]["p_1"])
