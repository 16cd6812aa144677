"""What every classifier owes its user."""

from itertools import product

import numpy as np
import pytest
from sklearn.svm import SVC

import widefold
from support import data_of, read_csv, shifted, workflow_of, write_matrix, write_study
from widefold import Plugins
from widefold_plugins.classify.svm import Svm

SELECTING = [{"use": f"classify.{name}"} for name in ("fivm", "lasso", "sda", "shrunken")]
PAIRWISE = [
    {"use": f"classify.{name}", "kernel": kernel}
    for name in ("dwd", "svm")
    for kernel in ("linear", "gaussian")
]
DENSE = [*PAIRWISE, *({"use": f"classify.{name}"} for name in ("mean_difference", "lda", "klr", "ivm"))]
EVERY = [*SELECTING, {"use": "classify.fivm", "reduce_samples": True}, *DENSE]


def each(steps):
    return pytest.mark.parametrize("step", steps, ids=lambda step: "-".join(map(str, step.values())))


def estimator_of(step):
    return widefold.estimator(step["use"], **{name: value for name, value in step.items() if name != "use"})


def settings_of(step):
    """The ends and the middle of the method's path."""
    path = (
        Plugins().method(step["use"])(**{name: value for name, value in step.items() if name != "use"}).path()
    )
    return dict.fromkeys([path[0], path[len(path) // 2], path[-1]])


@each(EVERY)
def test_a_saved_model_predicts_the_same(tmp_path, step):
    x, y = shifted(n=27, p=20, class_count=3, shift=3, marked=3)
    x[:, -1] = 1
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), step, folds=2), out=tmp_path / "run")
    new, truth = shifted(n=30, p=20, class_count=3, shift=3, marked=3, seed=1)
    before = results.model.apply(data_of(new))
    after = widefold.load_model(tmp_path / "run").predict(write_matrix(tmp_path / "new.tsv", new))
    assert (before["predicted"].astype(int) == truth).mean() > 0.8
    assert all((before[name] == after[name]).all() for name in before)


@each(SELECTING)
def test_chosen_features_are_reported_in_order_with_their_stability(tmp_path, step):
    x, y = shifted(p=50, shift=0)
    x[:, [30, 10]] += np.outer(y, [4, 2])
    widefold.run(
        workflow_of(write_study(tmp_path, x, y=y), step | {"calibrate": False}), out=tmp_path / "run"
    )
    rows = read_csv(tmp_path / "run" / "features.csv")
    selected = [row for row in rows if row["selected"] == "true"]
    assert (rows[0]["feature"], rows[0]["stability"]) == ("f30", "1.0")
    assert [int(row["order"]) for row in selected] == list(range(1, len(selected) + 1))


@each([{"use": "classify.lasso", "penalty": 10}, {"use": "classify.shrunken", "threshold": 100}])
def test_an_empty_selection_gives_even_chances_and_says_so(tmp_path, step):
    x, y = shifted(p=10)
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), step), out=tmp_path / "run")
    assert "No feature is selected" in "".join(results.warnings)
    predicted = widefold.load_model(tmp_path / "run").predict(tmp_path / "matrix.tsv")
    assert predicted["p_1"] == pytest.approx(0.5)


@each(EVERY)
def test_a_small_class_is_not_swamped(step):
    def draw(y, seed):
        x = np.random.default_rng(seed).normal(size=(len(y), 300))
        x[:, :marked] += np.outer(y, np.full(marked, 4 / np.sqrt(marked)))
        return data_of(x, y)

    marked = 40 if step in DENSE else 3
    train, new = draw(np.repeat([0, 1], [10, 50]), 0), draw(np.arange(400) % 2, 1)
    predicted = estimator_of(step).fit(train.x, train.y).predict(new.x)
    assert min((predicted[new.y == k] == k).mean() for k in (0, 1)) > 0.7


@each(EVERY)
def test_odd_training_sets_give_finite_scores(step):
    x, y = shifted(n=12, p=6)
    odd = [
        (x[:2], y[:2]),
        (x, (np.arange(12) == 5).astype(int)),
        (np.column_stack([y, np.ones(12), y]), y),
        (np.eye(12)[:, :1], y),
        (np.repeat(x[:6], 2, axis=0), y),
    ]
    for method, (values, classes) in product(settings_of(step), odd):
        assert np.isfinite(method.apply(method.fit(data_of(values, classes)), data_of(values + 1))).all()


@each(EVERY)
def test_scores_ignore_scale_and_offset(step):
    x, y = shifted(n=24, p=20, shift=1)
    for method in settings_of(step):
        plain, moved = (method.apply(method.fit(data_of(z, y)), data_of(z)) for z in (x, x * 1e3 + 1e9))
        assert moved == pytest.approx(plain, abs=1e-3)


def test_leaving_one_out_scores_an_empty_model_at_chance():
    x, y = shifted(n=24, p=30, shift=0)
    workflow = workflow_of({"response": "y"}, {"use": "classify.lasso", "penalty": 10}, folds="leave-one-out")
    metrics = widefold.run(workflow, matrix=x, samples={"y": y}, jobs=1).summary["metrics"]
    assert (metrics["auc"], metrics["balanced_accuracy"]) == (0.5, 0.5)


def test_a_workflow_that_sets_a_classifiers_own_folds_still_runs(caplog):
    x, y = shifted(n=20, p=10)
    old, new = (
        widefold.run(
            workflow_of({"response": "y"}, {"use": "classify.lasso"} | folds), matrix=x, samples={"y": y}
        )
        for folds in ({"folds": 3}, {})
    )
    assert old.summary["metrics"] == new.summary["metrics"]
    assert "classify.lasso ignores `folds`" in caplog.text


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(("kernel", "peer_kernel"), [("linear", "poly"), ("gaussian", "rbf")])
def test_svm_matches_scikit_learn(class_count, kernel, peer_kernel):
    x, y = shifted(n=61, p=20, class_count=class_count, shift=1)
    z = (x - x[:41].mean(axis=0)) / x[:41].std(axis=0)
    peer = SVC(
        kernel=peer_kernel, degree=1, gamma=1 / 20, class_weight="balanced", decision_function_shape="ovo"
    )
    margins = peer.fit(z[:41], y[:41]).decision_function(z[41:])
    method = Svm(kernel=kernel, cost=1, intercept="plain")
    first_class = method.apply(method.fit(data_of(x[:41], y[:41])), data_of(x[41:]))[:, 0]
    assert first_class == pytest.approx(
        -margins if class_count == 2 else margins[:, :2].min(axis=1), abs=5e-3
    )
