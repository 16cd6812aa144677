"""The lasso, sparse discriminant analysis and shrunken centroids."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from support import data_of, shifted
from widefold_plugins.classify.lasso import Lasso
from widefold_plugins.classify.sda import SparseDiscriminant, _OptimalScoring
from widefold_plugins.classify.shrunken import ShrunkenCentroids
from widefold_plugins.solvers.least_angle import LeastAngle


def study(class_count):
    x, y = shifted(n=31, p=60, class_count=class_count, shift=1.5, marked=3)
    return x, (x - x.mean(axis=0)) / x.std(axis=0), y


def chances(method, state, x):
    return softmax(method.apply(state, data_of(x)), axis=1)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_lasso_matches_saga_run_to_convergence(class_count, l1_ratio):
    x, z, y = study(class_count)
    settings = {"solver": "saga", "l1_ratio": l1_ratio, "tol": 1e-9, "max_iter": 10**5, "random_state": 0}
    peer = LogisticRegression(C=1 / (31 * 0.1), **settings).fit(z, y)
    method = Lasso(penalty=0.1, l1_ratio=l1_ratio, balanced=False)
    state = method.fit(data_of(x, y))
    assert chances(method, state, x) == pytest.approx(peer.predict_proba(z), abs=1e-4)
    importance = np.abs(peer.coef_).max(axis=0)
    assert method.chosen(state).tolist() == np.argsort(-importance)[: np.count_nonzero(importance)].tolist()


@pytest.mark.parametrize(
    ("class_count", "size", "expected"),
    [
        (2, 5, [[0.57267251, 0.42732749], [0.43682611, 0.56317389]]),
        (3, 12, [[0.43258147, 0.32708601, 0.24033252], [0.33379004, 0.39946953, 0.26674044]]),
    ],
)
def test_shrunken_centroids_match_pamr(class_count, size, expected):
    x, _, y = study(class_count)
    method = ShrunkenCentroids(threshold=1, balanced=False)
    state = method.fit(data_of(x, y))
    assert len(method.chosen(state)) == size
    assert chances(method, state, x[:2]) == pytest.approx(np.array(expected), abs=1e-7)


def test_the_sparse_discriminant_matches_sparselda():
    x, _, y = study(2)
    state = SparseDiscriminant(size=4).fit(data_of(x, y))
    direction = np.diff(state["weights"]).ravel()
    assert state["columns"].tolist() == [0, 1, 2, 26]
    assert direction / direction[0] == pytest.approx([1, 0.94009352, 0.56919592, 0.15244031], abs=1e-6)


def test_each_discriminant_is_the_regression_on_its_own_best_class_scores():
    _, z, y = study(3)
    columns, directions = _OptimalScoring(z, y, 1e-5).directions(4)
    first, second = (z[:, columns] @ directions).T
    best = np.array([first[y == k].mean() for k in range(3)])[y]
    other = np.array([second[y == k].mean() for k in range(3)])[y]
    other -= best * (other @ best) / (best @ best)
    for scores, direction in zip((best, other), directions.T, strict=True):
        used, weights = LeastAngle(z, scores / scores.std(), 1e-5).at(4)
        assert sorted(used) == columns[direction != 0].tolist()
        assert weights[used.argsort()] == pytest.approx(direction[direction != 0], abs=0.01)


@pytest.mark.parametrize("ridge", [1e-6, 5])
def test_least_angle_meets_the_optimality_conditions_at_every_size(ridge):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 100)) + rng.normal(size=(30, 100))
    target = rng.normal(size=30)
    path = LeastAngle(z, target, ridge)
    for size in range(1, 28):
        columns, weights = path.at(size)
        slopes = (target - z[:, columns] @ weights) @ z
        assert np.count_nonzero(weights) == size
        assert slopes[columns] - ridge * weights == pytest.approx(path.level * np.sign(weights))
        assert np.abs(np.delete(slopes, columns)).max() == pytest.approx(path.level)


def test_copies_of_the_best_feature_enter_together():
    x, y = shifted(marked=1, shift=4)
    state = SparseDiscriminant(size=1).fit(data_of(np.column_stack([x, x[:, 0]]), y))
    assert sorted(state["columns"]) == [0, 200]
