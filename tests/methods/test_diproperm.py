import numpy as np
import pytest

from support import data_of, shifted
from widefold_plugins.classify.dwd import Dwd
from widefold_plugins.test.diproperm import DiProPerm


def test_the_statistic_is_the_gap_along_the_dwd_direction():
    x, y = shifted()
    w = Dwd().fit(data_of(x, y))["weights"][0]
    gap = (x[y == 1].mean(axis=0) - x[y == 0].mean(axis=0)) @ w / np.linalg.norm(w)
    assert DiProPerm(permutations=19).test(data_of(x, y)).summary["statistic"] == pytest.approx(gap)


@pytest.mark.parametrize("class_count", [2, 3])
def test_finds_a_real_difference(class_count):
    assert DiProPerm(permutations=99).test(data_of(*shifted(class_count=class_count))).summary["p"] == 0.01


def test_is_calibrated_when_batch_tracks_class():
    batch, y = np.repeat([0, 1], 12), np.repeat([0, 1, 0, 1], [9, 3, 3, 9])
    noise = (shifted(n=24, shift=0, seed=seed)[0] + batch[:, None] for seed in range(300))
    studies = [data_of(x, y, batch, seed=seed) for seed, x in enumerate(noise)]
    p = np.array([DiProPerm(permutations=19).test(study).summary["p"] for study in studies])
    assert 0.02 < (p <= 0.05).mean() < 0.085
