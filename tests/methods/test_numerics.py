"""The shared numerics, against scipy, scikit-learn and plain numpy."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from widefold import numerics

pytestmark = pytest.mark.parametrize("seed", range(3))


def test_q_values_are_scipys_among_the_known_p_values(seed):
    p = np.random.default_rng(seed).random(300).round(2) ** 3
    q = numerics.q_values(np.append(p, np.nan))
    assert q[:-1] == pytest.approx(stats.false_discovery_control(p))
    assert np.isnan(q[-1])


def test_the_auc_is_scikit_learns_with_ties(seed):
    random = np.random.default_rng(seed)
    member = random.random(200) < 0.3
    score = (random.random(200) + 0.3 * member).round(1)
    assert numerics.auc(member, score) == pytest.approx(roc_auc_score(member, score))


def test_moments_and_gram_matrices_survive_a_huge_offset(seed):
    z = np.random.default_rng(seed).integers(-999, 999, (9 + seed, 9000)) / 128
    x, centred = z + 2**30, z - z.mean(axis=0)
    assert numerics.means_and_squares(x)[1] == pytest.approx(np.square(centred).sum(axis=0))
    gram = numerics.centred_gram(x, numerics.column_means(x), x[:2])
    assert gram == pytest.approx(np.vstack([centred, centred[:2]]) @ centred.T, abs=1e-3)


def test_medians_and_moments_pass_over_gaps(seed):
    random = np.random.default_rng(seed)
    x = np.where(random.random((20, 50)) < 0.3, np.nan, random.normal(size=(20, 50)))
    assert numerics.column_medians(x) == pytest.approx(np.nanmedian(x, axis=0))
    expected = np.isfinite(x).sum(axis=0), np.nanmean(x, axis=0), np.nanvar(x, axis=0)
    assert np.array(numerics.observed_moments(x)) == pytest.approx(np.array(expected))
