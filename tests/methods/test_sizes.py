from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from support import data_of, shifted
from widefold import Ranking
from widefold_plugins.screen.f import AnovaF
from widefold_plugins.screen.kolmogorov import Kolmogorov
from widefold_plugins.size.bic import Bic
from widefold_plugins.size.hard import Hard
from widefold_plugins.size.permutation import Permutation


def ranking_of(scores, n):
    labels = data_of(np.zeros((n, 1)), np.arange(n) % 2).response
    return Ranking(scores[None], np.ones(len(scores), bool), labels, None)


@pytest.mark.parametrize(("n", "size"), [(62, 15), (100, 21), (200, 37), (1000, 144)])
def test_hard_is_n_over_log_n(n, size):
    assert Hard().sizes(ranking_of(np.ones(2000), n)) == size


def test_bic_minimises_its_criterion():
    scores, n = np.random.default_rng(0).exponential(size=300) ** 3, 200
    falling = np.sort(scores)[::-1]
    criterion = [-np.log(falling[:r].sum()) + r * np.log(n * 300) / 300 for r in range(1, n + 1)]
    assert Bic().sizes(ranking_of(scores, n)) == np.argmin(criterion) + 1 < n


def test_bic_says_when_it_stops_at_its_cap():
    ranking = ranking_of(np.ones(5000), 30)
    assert Bic().sizes(ranking) == 30
    assert "cap" in Bic().size_notes(ranking, 30)[0]


def screened(screen, data, labels=None):
    scorer, labels = screen.prepare(data.showing()), labels or data.response
    return Ranking(scorer(labels), data.varying, labels, scorer)


@pytest.mark.parametrize("screen", [AnovaF(), Kolmogorov()], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_permutation_keeps_what_its_p_values_say(screen, seed):
    x, y = shifted(n=24, p=150, shift=1.6, marked=20, seed=seed)
    x[:, -10:] = 1
    ranking = screened(screen, data_of(x, y))
    scores, null = ranking.scores[0, :-10], ranking.rescore(ranking.labels.permuted(99))[:, :-10]
    family_wise = (1 + (null.max(axis=1)[:, None] >= scores).sum(axis=0)) / 100
    pooled = (1 + (null.reshape(-1, 1) >= scores).sum(axis=0)) / (1 + null.size)
    assert Permutation(control="fwer", permutations=99).sizes(ranking) == (family_wise <= 0.05).sum() > 0
    assert Permutation(permutations=99).sizes(ranking) == (stats.false_discovery_control(pooled) <= 0.1).sum()


@pytest.mark.parametrize("control", ["fdr", "fwer"])
def test_permutation_rarely_keeps_noise(control):
    rule = Permutation(control=control, level=0.05, permutations=20)
    rankings = (screened(AnovaF(), data_of(*shifted(shift=0, seed=seed), seed=seed)) for seed in range(200))
    assert 2 <= sum(rule.sizes(ranking)[0] > 0 for ranking in rankings) <= 18


def test_permutation_does_not_take_a_batch_for_the_class():
    x, batch = shifted(n=60, shift=4, marked=50)
    y = np.where(np.arange(60) < 10, 1 - batch, batch)
    assert Permutation().sizes(screened(AnovaF(), data_of(x, y))) >= 50
    ranking = screened(AnovaF(), data_of(x, y, batch))
    assert Permutation().sizes(ranking) == 0
    assert "no feature" in Permutation().size_notes(ranking, 0)[0]


def test_permutation_gives_each_vector_of_a_stack_its_size():
    data = data_of(*shifted(shift=3))
    stack = replace(data.response, values=[data.y, np.arange(40) // 20, np.arange(40) < 5, 1 - data.y])
    assert Permutation(control="fwer").sizes(screened(AnovaF(), data, stack)).tolist() == [5, 0, 0, 5]


def test_permutation_refuses_a_level_that_it_cannot_reach():
    with pytest.raises(ValueError, match="permutations = 99 or more"):
        Permutation(control="fwer", level=0.01, permutations=98)
    with pytest.raises(ValueError, match="permutations = 10 or more"):
        Permutation(permutations=9)
