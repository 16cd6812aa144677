import numpy as np
import pytest

from support import data_of, shifted
from widefold_plugins.classify.dwd import Dwd
from widefold_plugins.classify.mean_difference import MeanDifference
from widefold_plugins.solvers.dwd.solver import _median

POINTS = np.array([(0, 0), (1, 2), (2, 1), (1.5, 1), (4, 3), (5, 0)])
SIDES = np.array([0, 0, 0, 0, 1, 1])


def in_published_units(method, x, y):
    """The direction, intercept and C of the problem with |w| <= 1."""
    state = method.fit(data_of(x, y))
    c = method.penalty / np.median(((x[y == 0, None] - x[y == 1]) ** 2).sum(axis=2))
    w = state["weights"][0] / np.sqrt(c)
    return w, state["intercepts"][0] / np.sqrt(c) - w @ state["centre"], c


@pytest.mark.parametrize(
    ("balanced", "direction", "intercept"),
    [(False, (0.972226, 0.234044), -3.450973), (True, (0.973571, 0.228383), -3.207172)],
)
def test_matches_the_cone_program(balanced, direction, intercept):
    w, b, c = in_published_units(Dwd(balanced=balanced, intercept="plain"), POINTS, SIDES)
    assert c == pytest.approx(8.510638)
    assert w == pytest.approx(direction, abs=1e-6)
    assert b == pytest.approx(intercept, abs=1e-6)


def awkward_problem(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(4, 120), rng.choice([1, 2, 5, 20, 100, 1000])
    y = (rng.random(n) < rng.uniform(0.15, 0.85)).astype(int)
    y[:2] = 0, 1
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 3)) @ rng.normal(size=(3, p)) * rng.choice([0, 1, 5])
    x[y == 1, 0] += rng.choice([0, 1, 4, 30])
    x[-1] = x[-2] if seed % 3 == 0 else x[-1] * rng.choice([1, 50])
    return x * 10 ** rng.uniform(-4, 4), y


def duality_gap(x, y, balanced):
    w, b, c = in_published_units(Dwd(balanced=balanced, intercept="plain"), x, y)
    assert w @ w <= 1 + 1e-8
    sign, knee = 2 * y - 1, c**-0.5
    weight = 1 / np.bincount(y)[y] if balanced else np.ones(len(y))
    margin = sign * (x @ w + b)
    primal = weight @ np.where(margin > knee, 1 / margin.clip(knee), 2 / knee - c * margin)
    alpha = weight / margin.clip(knee) ** 2
    totals = np.bincount(y, alpha)
    alpha *= (totals.min() / totals)[y]
    return 1 - (2 * np.sqrt(weight * alpha).sum() - np.linalg.norm((sign * alpha) @ x)) / primal


def test_the_dual_bound_certifies_awkward_problems():
    gaps = np.array([duality_gap(*awkward_problem(seed), balanced=seed % 2 == 0) for seed in range(400)])
    assert gaps.max() < 1e-5
    assert np.median(gaps) < 1e-10


def test_median_agrees_with_numpy():
    rng = np.random.default_rng(0)
    for size in range(1, 200):
        values = rng.normal(size=size).round(size % 3)
        assert _median(values.copy()) == np.median(values)


def test_mean_difference_is_the_nearest_mean():
    x, y = shifted(n=45, class_count=3)
    new, _ = shifted(n=60, class_count=3, shift=0.5, seed=1)
    method = MeanDifference(intercept="plain")
    means = np.array([x[y == k].mean(axis=0) for k in range(3)])
    nearest = ((new[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)
    assert (method.apply(method.fit(data_of(x, y)), data_of(new)).argmax(axis=1) == nearest).all()


@pytest.mark.parametrize("kind", [Dwd, MeanDifference])
def test_the_corrected_intercept_stops_the_drift_to_the_larger_class(kind):
    def error(method, seed):
        rng = np.random.default_rng(seed)
        y, truth = np.repeat([0, 1], [15, 85]), np.arange(200) % 2
        x, new = (
            rng.normal(size=(len(side), 1000)) + 6 * np.outer(side, np.eye(1000)[0]) for side in (y, truth)
        )
        return (method.apply(method.fit(data_of(x, y)), data_of(new)).argmax(axis=1) != truth).mean()

    assert np.mean([error(kind(), seed) for seed in range(10)]) < 0.07
    assert np.mean([error(kind(intercept="plain"), seed) for seed in range(10)]) > 0.3


def test_scores_ignore_scale_and_offset():
    x, y = shifted()
    plain, moved = (Dwd().apply(Dwd().fit(data_of(z, y)), data_of(z)) for z in (x, x * 1e3 + 1e9))
    assert moved == pytest.approx(plain, abs=1e-6)


def test_kernel_dwd_is_linear_dwd_on_a_root_of_the_kernel():
    x, y = shifted(n=30, p=3, class_count=3, marked=1)
    kernel = np.exp(-0.4 * ((x[:, None] - x) ** 2).sum(axis=2))
    curved = Dwd(kernel="gaussian", gamma=0.4)
    root = np.linalg.cholesky(kernel)
    expected = Dwd().apply(Dwd().fit(data_of(root[:22], y[:22])), data_of(root[22:]))
    assert curved.apply(curved.fit(data_of(x[:22], y[:22])), data_of(x[22:])) == pytest.approx(
        expected, abs=1e-4
    )


def test_kernel_dwd_separates_a_ring_from_its_centre():
    x = np.random.default_rng(0).normal(size=(400, 2))
    y, method = ((x**2).sum(axis=1) > 1.386).astype(int), Dwd(kernel="gaussian")
    predicted = method.apply(method.fit(data_of(x[:100], y[:100])), data_of(x[100:])).argmax(axis=1)
    assert (predicted == y[100:]).mean() > 0.88
