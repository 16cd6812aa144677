import numpy as np
import pytest
from scipy import stats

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


@pytest.mark.parametrize(
    ("statistic", "direct"),
    [
        ("mean_difference", lambda low, high: high.mean() - low.mean()),
        ("t", lambda low, high: stats.ttest_ind(high, low, equal_var=False).statistic),
        ("median_difference", lambda low, high: np.median(high) - np.median(low)),
        ("auc", lambda low, high: (high[:, None] > low).mean()),
    ],
)
def test_statistics_along_the_mean_difference(statistic, direct):
    x, y = shifted(n=41, p=8, class_count=3, shift=0.5, marked=2)
    gaps = []
    for low, high in ((x[y == a], x[y == b]) for a, b in [(0, 1), (0, 2), (1, 2)]):
        w = high.mean(axis=0) - low.mean(axis=0)
        gaps.append(direct(low @ w / np.linalg.norm(w), high @ w / np.linalg.norm(w)))
    found = DiProPerm(direction="mean_difference", statistic=statistic, permutations=19).test(
        data_of(x + 1e6, y)
    )
    assert [pair["statistic"] for pair in found.summary["pairs"]] == pytest.approx(gaps)
    assert found.summary["statistic"] == pytest.approx(np.sqrt(np.mean(np.square(gaps))))


def test_pairs_show_which_classes_differ():
    x, y = shifted(n=45, class_count=3, shift=0)
    x[y == 2, :20] += 2
    pairs = DiProPerm(permutations=99).test(data_of(x, y)).summary["pairs"]
    assert [pair["adjusted_p"] <= 0.05 for pair in pairs] == [False, True, True]


def test_the_effect_size_grows_with_the_gap_where_z_does_not():
    studies = (data_of(*shifted(p=500, shift=gap, marked=1)) for gap in (10, 40, 160))
    found = [DiProPerm(direction="mean_difference").test(study).summary for study in studies]
    assert found[2]["z"] < found[0]["z"]
    assert found[2]["effect_size"] > 3 * found[1]["effect_size"] > 9 * found[0]["effect_size"]


def test_says_when_it_could_not_be_significant():
    found = DiProPerm(statistic="auc", permutations=19).test(data_of(*shifted(p=2000)))
    assert found.summary["p"] == 1
    assert "cannot be significant" in found.notes[0]


@pytest.mark.parametrize("spread", [0.5, 1.5])
def test_unequal_spread_alone_does_not_pass_for_a_difference(spread):
    y, test = np.repeat([0, 1], [24, 6]), DiProPerm(direction="mean_difference", permutations=99)
    noise = np.random.default_rng(0).normal(size=(100, 30, 300)) * np.where(y, spread, 1)[:, None]
    found = [test.test(data_of(x, y, seed=seed)) for seed, x in enumerate(noise)]
    assert np.mean([one.summary["p_means"] <= 0.05 for one in found]) < 0.1
    assert np.mean([one.headline.startswith("The classes differ") for one in found]) < 0.1
    assert test.test(data_of(noise[0] + 0.5 * y[:, None], y)).headline.startswith("The classes differ")
