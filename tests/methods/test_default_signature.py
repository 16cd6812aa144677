"""The three methods of the workflow that `widefold init` writes."""

import numpy as np
import pytest

from support import data_of, shifted
from widefold import Fold, Signatures
from widefold_plugins.classify.lda import Lda
from widefold_plugins.normalize.winsorize import Winsorize
from widefold_plugins.screen.f import AnovaF
from widefold_plugins.screen.whitened import Whitened


def with_factors(seed, n=60, p=1000):
    x, y = shifted(n, p, shift=1.2, marked=10, seed=seed)
    rng = np.random.default_rng(seed + 1000)
    return x + rng.normal(size=(n, 4)) @ rng.normal(size=(4, p)), y


def test_winsorize_pulls_in_only_wild_values():
    x = np.column_stack([np.r_[np.tile([-1.0, 1.0], 20), 1000], np.arange(41), np.full(41, 0.1)])
    pulled = Winsorize().apply(Winsorize().fit(data_of(x)), data_of(x))
    assert 1 < pulled[-1, 0] < 250
    assert (pulled != x).sum() == 1


def test_whitened_is_the_direct_formula():
    x, y = with_factors(0, n=30, p=100)
    left, singular, right = np.linalg.svd((x - x.mean(axis=0)) / x.std(axis=0), full_matrices=False)
    damped = left[:, :29] * np.minimum(singular[:29], singular[14]) @ right[:29]
    assert Whitened().score(data_of(x, y)) == pytest.approx(AnovaF().score(data_of(damped, y)))


def test_whitened_finds_features_that_hidden_factors_bury():
    def found(screen):
        return np.mean(
            [(screen.score(data_of(*with_factors(seed))).argsort()[-10:] < 10).sum() for seed in range(5)]
        )

    assert found(Whitened()) > 7 > 5 > found(AnovaF())


def test_whitened_puts_a_perfect_separator_first():
    x, y = with_factors(0)
    x[:, 500] = y
    assert Whitened().score(data_of(x, y)).argmax() == 500


@pytest.mark.parametrize("p", [6, 80])
def test_lda_is_the_direct_formula(p):
    x, y = shifted(n=31, p=p, class_count=3, marked=2)
    x -= x.mean(axis=0)
    means = np.array([x[y == k].mean(axis=0) for k in range(3)])
    covariance = (x - means[y]).T @ (x - means[y]) / 28
    inverse = np.linalg.inv(covariance + 2 * np.trace(covariance) / p * np.eye(p))
    fitted = np.trace(covariance @ inverse)
    offsets = (fitted / (1 - fitted / 28) / np.bincount(y) - np.diag(means @ inverse @ means.T)) / 2
    method = Lda(ridge=2, shrinkage=0)
    assert method.apply(method.fit(data_of(x, y)), data_of(x)) == pytest.approx(
        x @ inverse @ means.T + offsets
    )


def test_lda_does_not_drift_to_the_larger_class():
    rng, y, truth = np.random.default_rng(0), np.repeat([0, 1], [15, 85]), np.arange(2000) % 2
    x, new = (rng.normal(size=(len(side), 1000)) + 6 * np.outer(side, np.eye(1000)[0]) for side in (y, truth))
    assert (Lda().apply(Lda().fit(data_of(x, y)), data_of(new)).argmax(axis=1) != truth).mean() < 0.08


def test_shrinkage_helps_after_a_screen():
    def accuracy(method, seed):
        (x, y), (new, truth) = (shifted(n, 2000, 8, marked=5, seed=s) for n, s in ((64, seed), (400, 99)))
        top = AnovaF().score(data_of(x, y)).argsort()[-100:]
        return (
            method.apply(method.fit(data_of(x[:, top], y)), data_of(new[:, top])).argmax(axis=1) == truth
        ).mean()

    assert np.mean([accuracy(Lda(), seed) - accuracy(Lda(shrinkage=0), seed) for seed in range(5)]) > 0.1


@pytest.mark.parametrize("p", [90, 1200])
def test_stacked_lda_equals_a_loop(p):
    x, y = shifted(n=40, p=p, class_count=3)
    fold, labels = Fold(data_of(x[:30]), data_of(x[30:])), data_of(x[:30], y[:30]).response.permuted(3)
    order = np.array([np.random.default_rng(seed).permutation(90)[:50] for seed in range(3)])
    sizes = np.array([[5, 50], [7, 7], [0, 40]])

    def looped(vector, columns):
        state = Lda().fit(data_of(x[:30, columns], labels.values[vector]))
        return Lda().apply(state, data_of(x[30:, columns]))

    stacked = Lda().prepare(fold)(labels, Signatures(order, sizes), [Lda()]).values[:, :, 0]
    for vector, column in zip(*np.nonzero(sizes), strict=True):
        assert stacked[vector, column] == pytest.approx(
            looped(vector, order[vector, : sizes[vector, column]])
        )
    assert Lda().prepare(fold)(labels, Signatures.of_all(3, p), [Lda()]).values[2, 0, 0] == pytest.approx(
        looped(2, slice(None))
    )
