"""Kernel logistic regression, and the searches over features and samples."""

from itertools import islice

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import widefold
from support import data_of, shifted, workflow_of, write_study
from widefold_plugins.classify.fivm import Fivm
from widefold_plugins.classify.ivm import Ivm
from widefold_plugins.classify.klr import Klr
from widefold_plugins.solvers.gaussian import gaussian
from widefold_plugins.solvers.kernel_logistic.feature_search import forward_steps
from widefold_plugins.solvers.kernel_logistic.fit import fit_logistic
from widefold_plugins.solvers.kernel_logistic.pair_table import PairTable
from widefold_plugins.solvers.kernel_logistic.sample_search import import_steps


def standardized(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


def search(z, y, gamma, ridge, size):
    return [step for (step,) in islice(forward_steps(PairTable(z, gamma, 10), y[None], ridge), size)]


def tuned_state(data, **settings):
    return widefold.estimator("classify.fivm", **settings).fit(data.x, data.y).model_.steps[0].state


def exhaustive(z, y, gamma, ridge, size):
    chosen = []
    for _ in range(size):
        left = [j for j in range(z.shape[1]) if j not in chosen]
        parts = [z[:, [*chosen, j]] for j in left]
        objectives = np.array(
            [fit_logistic(gaussian(part, part, gamma), y, ridge).objective for part in parts]
        )
        chosen.append(left[(objectives <= objectives.min() + 1e-9).argmax()])
    return tuple(chosen)


def mixture(rng, sizes=(200, 2000)):
    """Two features in which each class has ten clusters, and eight of noise."""
    centres = rng.normal(size=(2, 10, 2)) + 1.5 * np.eye(2)[:, None]
    for n in sizes:
        y, x = np.arange(n) % 2, rng.normal(size=(n, 10))
        x[:, :2] = centres[y, rng.integers(10, size=n)] + np.sqrt(0.2) * x[:, :2]
        yield data_of(x, y)


def error(method, state, data):
    return (method.apply(state, data).argmax(axis=1) != data.y).mean()


def test_a_small_path_has_the_known_order_and_objectives():
    i, j = np.ogrid[1:13, 1:7]
    x = np.sin(i * j + j**2)
    y = (x[:, 1] + x[:, 4] > 0).astype(int)
    steps = search(x, y, 0.5, 0.3, 4)
    assert steps[-1].columns == (4, 1, 3, 5)
    assert fit_logistic(np.ones((12, 12)), y, 0.3).objective == pytest.approx(8.150319, abs=1e-6)
    assert [s.objective for s in steps] == pytest.approx([5.562757, 4.692206, 4.911563, 4.960333], abs=1e-6)
    assert np.diff(steps[1].fit.intercepts) == pytest.approx(0.361492, abs=1e-6)


@pytest.mark.parametrize(("class_count", "ridge"), [(2, 0.3), (2, 0.001), (4, 0.3)])
def test_probabilities_match_logistic_regression_on_a_root_of_the_kernel(class_count, ridge):
    x, y = shifted(n=41, p=4, class_count=class_count, shift=1, marked=1)
    values, vectors = np.linalg.eigh(gaussian(standardized(x), standardized(x), 0.03))
    root = vectors * np.sqrt(values.clip(0))
    cost = 1 / ridge if class_count == 2 else 1 / (2 * ridge)
    peer = LogisticRegression(C=cost, solver="newton-cg", tol=1e-12).fit(root, y)
    method = Klr(gamma=0.03, ridge=ridge, balanced=False)
    chances = softmax(method.apply(method.fit(data_of(x, y)), data_of(x)), axis=1)
    assert chances == pytest.approx(peer.predict_proba(root), abs=1e-6)


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize(("gamma", "ridge"), [(0.03, 0.3), (0.3, 1), (0.1, 0.01), (8, 0.1)])
def test_pruning_picks_what_exhaustive_search_picks(class_count, gamma, ridge):
    x, y = shifted(n=30, p=80, class_count=class_count, shift=1, marked=2, seed=class_count)
    z, y = standardized(np.hstack([x, x[:, :10]]))[3:], y[3:]
    assert search(z, y, gamma, ridge, 4)[-1].columns == exhaustive(z, y, gamma, ridge, 4)


@pytest.mark.parametrize("gamma", [0.03, 64])
def test_the_table_bounds_its_sums_closely_from_above_under_any_memory_cap(gamma):
    rng = np.random.default_rng(0)
    z, u = standardized(rng.standard_t(2, size=(20, 1100))), rng.normal(size=20)
    exact = np.einsum("i,l,ilj->j", u, u, np.exp(-gamma * (z[:, None] - z) ** 2))
    tables = [PairTable(z, gamma, megabytes) for megabytes in (0, 1, 100)]
    assert [len(table.tiles) for table in tables] == [0, 2, 4]
    first, *others = (table.upper_sums(np.outer(u, u)[None])[0] for table in tables)
    assert ((first >= exact) & (first < exact + 0.01)).all()
    assert all((other == first).all() for other in others)


def test_it_finds_the_two_features_of_a_mixture_and_few_samples_suffice():
    train, test = mixture(np.random.default_rng(0))
    reduced, full = (tuned_state(train, most_features=5, reduce_samples=on) for on in (True, False))
    assert sorted(full["columns"]) == sorted(reduced["columns"]) == [0, 1]
    assert len(reduced["support"]) < 15
    assert full["objective"] <= reduced["objective"] <= 1.01 * full["objective"]
    assert error(Fivm(), reduced, test) == pytest.approx(error(Fivm(), full, test), abs=0.01)


@pytest.mark.parametrize("settings", [{}, {"stop": "objective"}, {"stop": "accuracy", "gamma": 0.3}])
def test_each_stopping_rule_finds_a_ring(settings):
    x = np.random.default_rng(0).normal(size=(100, 30))
    data = data_of(x, (x[:, 3] ** 2 + x[:, 7] ** 2 > 1.386).astype(int))
    assert sorted(tuned_state(data, **settings)["columns"]) == [3, 7]


@pytest.mark.parametrize("class_count", [2, 3])
def test_importing_every_sample_gives_the_full_model(class_count):
    x, y = shifted(n=25, p=3, class_count=class_count, marked=1)
    kernel = gaussian(x, x, 0.5)
    steps, full = list(import_steps(kernel, y, 0.3)), fit_logistic(kernel, y, 0.3)
    assert (np.diff([fit.objective for _, fit in steps]) < 1e-9).all()
    kept, fit = steps[-1]
    assert softmax(fit.scores(kernel[:, kept]), 1) == pytest.approx(softmax(full.scores(kernel), 1), abs=1e-5)


@pytest.mark.parametrize("class_count", [2, 3])
def test_the_imported_sample_is_the_best_one_when_the_loss_is_nearly_quadratic(class_count):
    x, y = shifted(n=25, p=3, class_count=class_count, shift=1, marked=1)
    kernel = gaussian(x, x, 0.2)

    def objective(kept):
        spanned = kernel[:, kept] @ np.linalg.solve(kernel[np.ix_(kept, kept)], kernel[kept])
        return fit_logistic(spanned, y, 3).objective

    for kept, fit in islice(import_steps(kernel, y, 3), 4):
        others = [objective([*kept[:-1], i]) for i in range(25) if i not in kept[:-1]]
        assert fit.objective == pytest.approx(min(others), abs=1e-8)


def test_ivm_predicts_like_klr_from_a_few_samples():
    train, test = (data.columns(np.arange(2)) for data in mixture(np.random.default_rng(1)))
    few, everyone = Ivm(ridge=1).fit(train), Klr(ridge=1).fit(train)
    assert len(few["support"]) < 40
    assert error(Ivm(), few, test) == pytest.approx(error(Klr(), everyone, test), abs=0.01)


def test_selection_on_noise_fits_the_training_samples_but_does_not_leak(tmp_path):
    method, scores, training_errors = {"gamma": 0.03, "ridge": 0.3, "size": 5}, [], []
    for seed in range(10):
        x, y = shifted(p=300, shift=0, seed=seed)
        results = widefold.run(
            workflow_of(write_study(tmp_path, x, y=y), {"use": "classify.fivm", **method}), jobs=1
        )
        scores.append(results.summary["metrics"]["accuracy"])
        training_errors.append(error(Fivm(), results.model.steps[0].state, data_of(x, y)))
    assert np.mean(training_errors) < 0.15
    assert 0.42 < np.mean(scores) < 0.58


def test_a_search_past_the_limit_is_refused():
    with pytest.raises(widefold.InputError, match="Put a screen before it"):
        PairTable(np.broadcast_to(0.0, (1000, 50_000)), 0.03, 600)


def test_a_size_past_the_features_takes_those_that_vary():
    x, y = shifted(p=4)
    x[:, 2] = 7
    method = Fivm(size=9, gamma=0.3, ridge=1)
    state = method.fit(data_of(x, y))
    assert sorted(state["columns"]) == [0, 1, 3]
    assert "only 3 features" in method.notes(state)[0]
