import numpy as np
import pytest
from scipy import stats

from designed import counts, gene_sds
from support import data_of
from widefold_plugins.solvers.calibration import Correction
from widefold_plugins.solvers.linear.shuffles import shuffled_columns
from widefold_plugins.test.counts import CountsTest
from widefold_plugins.test.f import FTest
from widefold_plugins.test.moderated import Moderated
from widefold_plugins.test.rate_distortion import RateDistortionTest

FEW = (np.arange(44) < 6).astype(int)


def test_a_generous_null_is_corrected_to_its_own_distribution():
    uniform, p = np.random.default_rng(0).random((100, 5000)), np.array([1e-40, 1e-6, 1e-3, 1, np.nan])
    assert Correction.of([uniform**2])(p)[1:] == pytest.approx(np.sqrt(p[1:]), rel=0.15, nan_ok=True)
    assert 1e-25 < Correction.of([uniform**2])(p)[0] < 1e-15
    assert not Correction.of([uniform]).corrects
    assert not Correction.of([uniform**0.5]).corrects


@pytest.mark.parametrize("test", [FTest, Moderated, RateDistortionTest])
def test_skewed_features_make_no_calls_in_unequal_classes(test):
    studies = [data_of(x, FEW) for x in np.random.default_rng(0).random((30, 44, 2000)) < 0.06]
    textbook, calibrated = (
        [test(calibrate=on).test(s).called.any() for s in studies] for on in (False, True)
    )
    assert np.mean(textbook) > 0.5
    assert np.mean(calibrated) < 0.15


def test_lone_huge_counts_make_no_calls():
    x = counts(depth=[1] * 44, genes=300)
    x[np.arange(44), np.arange(44)] = 300 * x[:, :44].mean(axis=0)
    assert CountsTest(calibrate=False).test(data_of(x, FEW)).summary["called"] >= 5
    assert CountsTest().test(data_of(x, FEW)).summary["called"] == 0


@pytest.mark.parametrize("group", [None, np.arange(24) // 2, np.arange(24) % 12])
def test_real_effects_do_not_leak_into_the_null(group):
    rng, y = np.random.default_rng(0), np.arange(24) // 12
    x = rng.normal(size=(24, 2000)) + np.outer(y, rng.normal(0, 5, 2000))
    x[rng.integers(24, size=200), np.arange(200)] = np.nan
    found = Moderated().test(data_of(x, y, group=group))
    assert (found.summary["shuffles"], found.summary["corrected"]) == (200, False)


def test_a_tiny_design_gets_the_textbook_answer():
    x = np.random.default_rng(0).standard_cauchy((6, 2000))
    found = FTest().test(data_of(x, np.arange(6) // 3))
    assert found.table["p"] == pytest.approx(np.sort(stats.ttest_ind(x[:3], x[3:]).pvalue))


@pytest.mark.parametrize("role", ["batch", "group"])
def test_shuffles_stay_within_batches_and_blocks(role):
    sets, y = np.arange(40) % 20 // (1 if role == "group" else 5), np.arange(40) // 20
    (stratum,) = FTest().experiment_for(data_of(np.zeros((40, 1)), y, **{role: sets})).strata
    shuffled = shuffled_columns(stratum, 0)[:, :, 0]
    assert len(np.unique(shuffled, axis=1).T) > 190
    for members in sets == np.unique(sets)[:, None]:
        assert np.ptp(np.sort(shuffled[members], axis=0), axis=1) == pytest.approx(0)


def hidden_batch(strength):
    """The first 300 genes change. Two thirds of one class, and a third of the other, share a batch."""
    rng, y = np.random.default_rng(0), np.arange(42) % 2
    x = rng.normal(size=(42, 3000)) + np.outer(
        np.where(np.arange(42) < 28, y, 1 - y), rng.normal(0, strength, 3000)
    )
    x[:, :300] += 1.3 * y[:, None]
    return data_of(x * gene_sds(rng, 3000), y)


@pytest.mark.parametrize("count", ["auto", 3])
def test_hidden_factors_restore_the_false_discovery_rate_and_cost_little(count):
    plain, adjusted = (Moderated(hidden_factors=n).test(hidden_batch(1.5)) for n in (0, count))
    assert plain.called[300:].sum() > 0.15 * plain.called.sum()
    assert adjusted.called[300:].sum() < 0.08 * adjusted.called.sum()
    assert adjusted.summary["inflation"] < 1.5 < 2.5 < plain.summary["inflation"]
    plain, adjusted = (Moderated(hidden_factors=n).test(hidden_batch(0)) for n in (0, count))
    assert adjusted.called[:300].sum() > 0.95 * plain.called[:300].sum()
    assert adjusted.summary["hidden_factors"] == (0 if count == "auto" else count)


def test_principal_components_take_out_ancestry():
    rng, population = np.random.default_rng(0), np.arange(150) % 3
    x = rng.binomial(2, rng.beta(4, 4, (3, 2000))[population])
    data = data_of(x, population + rng.normal(0, 0.5, 150))
    assert FTest().test(data).summary["called"] > 500
    assert FTest(principal_components=2).test(data).summary["called"] == 0
