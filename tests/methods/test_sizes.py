import numpy as np
import pytest

from support import data_of
from widefold import Ranking
from widefold_plugins.size.bic import Bic
from widefold_plugins.size.hard import Hard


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
