import numpy as np
import pytest
from sklearn.impute import KNNImputer

from support import data_of, shifted
from widefold import InputError
from widefold_plugins.normalize.antilog import Antilog
from widefold_plugins.normalize.cpm import Cpm
from widefold_plugins.normalize.filter import Filter
from widefold_plugins.normalize.impute import Impute
from widefold_plugins.normalize.level import Level
from widefold_plugins.normalize.log import Log
from widefold_plugins.normalize.logit import Logit
from widefold_plugins.normalize.quantile import Quantile
from widefold_plugins.normalize.standardize import Standardize

NAN = np.nan
SAMPLE, GENE = np.indices((5, 60))
COUNTS = ((SAMPLE * 7 + GENE * 13) % 11 + (GENE % 6) ** 2 * (SAMPLE + 1)) * (
    1 + 9 * ((SAMPLE == 1) & (GENE < 8))
)
SPARSE_COUNTS = COUNTS * (((SAMPLE + GENE) % 5 == 0) | (GENE < 3))


def with_gaps(seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random((30, 50)) < 0.15, NAN, rng.lognormal(size=(30, 50)) * np.arange(1, 51))


def through(method, train, new=None):
    return method.apply(method.fit(data_of(train)), data_of(train if new is None else new))


def test_log():
    assert through(Log(), np.array([[0, 1, 7]])) == pytest.approx(np.array([[0, 1, 3]]))
    assert through(Log(floor=10, offset=0, base=10), np.array([[-5, 100]])) == pytest.approx(
        np.array([[1, 2]])
    )


def test_log_of_a_negative_names_the_cell():
    with pytest.raises(InputError, match=r"'s1', feature 'f0' is -0\.5"):
        through(Log(), np.array([[1, 2], [-0.5, 3]]))


def test_antilog_undoes_a_logarithm():
    assert through(Antilog(base=10), np.log10(COUNTS + 1)) == pytest.approx(COUNTS)


def test_logit_gives_m_values():
    expected = np.array([[-2, 0, np.log2(999), NAN]])
    np.testing.assert_allclose(through(Logit(), np.array([[0.2, 0.5, 1, NAN]])), expected)
    np.testing.assert_allclose(through(Logit(percent=True), np.array([[20, 50, 100, NAN]])), expected)


@pytest.mark.parametrize(
    ("method", "features"),
    [(Level(), 60), (Level(), 6000), (Level(logs=False), 600), (Cpm(steady=True), 600)],
    ids=str,
)
def test_levels_are_evened_out_despite_gaps_and_a_change_all_one_way(method, features):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    x = rng.normal(14, 1, features) + rng.normal(0, 0.4, (40, features)) + (y + rng.normal(size=40))[:, None]
    x[y == 1, : features // 5] += 2
    x[rng.random(x.shape) < 0.1] = NAN
    evened = through(method, x if method == Level() else 2**x)
    evened = np.log2(evened) if method == Level(logs=False) else evened
    change = np.nanmean(evened[y == 1], axis=0) - np.nanmean(evened[y == 0], axis=0)
    assert abs(change[features // 5 :].mean()) < 0.05
    assert change[: features // 5].mean() == pytest.approx(2, abs=0.1)


def test_level_is_not_held_back_by_values_at_a_floor():
    rng, shift = np.random.default_rng(0), np.linspace(-1, 1, 20)
    x = (rng.normal(-1, 3, 2000) + rng.normal(0, 0.2, (20, 2000)) + shift[:, None]).clip(0)
    assert (x - through(Level(), x))[:, 0] == pytest.approx(shift, abs=0.05)


def test_low_fills_below_the_minimum_only_where_gaps_are_no_accident():
    x = np.log2(with_gaps())
    x[10:, 0] = NAN
    fill = through(Impute(method="low"), x, np.full((1, 50), NAN))[0]
    assert fill[0] < np.nanmin(x[:, 0]) - 1
    assert fill[1:] == pytest.approx(np.nanmedian(x[:, 1:], axis=0))


def test_standardize_uses_the_training_samples():
    x, new = shifted()[0], shifted(seed=1)[0]
    assert through(Standardize(), x, new) == pytest.approx((new - x.mean(axis=0)) / x.std(axis=0))


def test_standardize_keeps_a_constant_at_zero():
    x = shifted(n=37)[0]
    x[:, 3] = 0.1
    assert not through(Standardize(), x, x + 1)[:, 3].any()


def test_quantile_agrees_with_limma():
    x = np.array([[5, 2, 3, 4], [4, 1, 4, 2], [3, 4, 6, 8]])
    limma = np.array([[17 / 3, 2, 3, 14 / 3], [31 / 6, 2, 31 / 6, 3], [2, 3, 14 / 3, 17 / 3]])
    assert through(Quantile(), x) == pytest.approx(limma)
    assert through(Quantile(), x, x[1:2] * 100) == pytest.approx(limma[1:2])


def test_quantile_agrees_with_limma_on_missing_values():
    x = np.array([[5, 2, 3, 4], [4, NAN, 4, 2], [3, 4, NAN, 8], [NAN] * 4])
    limma = [
        [17 / 3, 7 / 3, 10 / 3, 40 / 9],
        [4.75, NAN, 4.75, 7 / 3],
        [7 / 3, 35 / 9, NAN, 17 / 3],
        [NAN] * 4,
    ]
    np.testing.assert_allclose(through(Quantile(), x), limma)


@pytest.mark.parametrize(
    ("counts", "edger"),
    [
        (COUNTS, [1.154527317677, 0.609113139794, 1.188490412177, 1.045592235311, 1.144299706201]),
        (SPARSE_COUNTS, [0.908493653966, 2.666579570852, 0.763317718493, 0.699760339215, 0.772803155680]),
    ],
)
def test_tmm_factors_agree_with_edger(counts, edger):
    assert Cpm().fit(data_of(counts))["factors"] == pytest.approx(edger, rel=1e-10)


def test_log_cpm_agrees_with_edger():
    edger = [[9.81034505474, 11.95399438542, 13.14902000175], [15.3439941891, 15.9847009583, 15.5327409532]]
    np.testing.assert_allclose(through(Cpm(), COUNTS)[:2, :3], edger, rtol=1e-10)


def test_plain_cpm_sums_to_a_million():
    assert through(Cpm(tmm=False, log=False), COUNTS).sum(axis=1) == pytest.approx(1e6)


def test_zero_counts_tie_exactly_even_in_an_empty_sample():
    counts = np.vstack([SPARSE_COUNTS, np.zeros(60)])
    assert len(np.unique(through(Cpm(), counts)[counts == 0])) == 1
    assert "'s5'" in Cpm().notes(Cpm().fit(data_of(counts)))[0]


def test_cpm_objects_to_what_are_not_counts():
    with pytest.raises(InputError, match="'s0', feature 'f0' is -1, which is not a count"):
        through(Cpm(), COUNTS - 1)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, [1, 2, 4]),
        ({"max_missing": 0.6}, [1, 2, 3, 4]),
        ({"max_missing": 0}, [1, 2]),
        ({"min_count": 10}, [2]),
        ({"min_count": 10, "min_samples": 1}, [1, 2]),
        ({"min_variance": 1}, [1, 2]),
        ({"most_variable": 1}, [1]),
    ],
)
def test_filter(settings, kept):
    x = np.array(
        [
            [0.1] * 5,
            [0, 0, 0, 0, 90],
            [10, 10, 20, 0, 0],
            [NAN, NAN, NAN, 1, 900],
            [NAN, 1, 2, 1, 2],
            [NAN, *[7] * 4],
        ]
    ).T
    method, data = Filter(**settings), data_of(x)
    assert method.features(method.fit(data), data.features).tolist() == [f"f{j}" for j in kept]
    np.testing.assert_array_equal(through(method, x, -x), -x[:, kept])


def test_a_filter_that_leaves_nothing_names_the_rule():
    with pytest.raises(InputError, match="too few counts: 60"):
        through(Filter(min_count=1e6), COUNTS)


@pytest.mark.parametrize(
    ("method", "fill"),
    [("median", np.nanmedian(with_gaps(), axis=0)), ("half_minimum", np.nanmin(with_gaps(), axis=0) / 2)],
)
def test_impute_fills_from_the_training_samples(method, fill):
    new = with_gaps(seed=1)
    assert through(Impute(method=method), with_gaps(), new) == pytest.approx(
        np.where(np.isnan(new), fill, new)
    )


def test_neighbours_agree_with_scikit_learn_on_standardized_features():
    x, both = with_gaps(), np.vstack([with_gaps(), with_gaps(seed=1)])
    mean, sd = np.nanmean(x, axis=0), np.nanstd(x, axis=0)
    expected = KNNImputer(n_neighbors=3).fit((x - mean) / sd).transform((both - mean) / sd) * sd + mean
    assert through(Impute(method="neighbours", neighbours=3), x, both) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["median", "half_minimum", "low", "neighbours"])
def test_a_feature_or_sample_that_is_wholly_missing_is_still_filled(method):
    x = with_gaps()
    x[:, 4] = x[7] = NAN
    filled = through(Impute(method=method), x)
    assert np.isfinite(filled).all()
    assert np.ptp(filled[:, 4]) == 0


def test_half_minimum_refuses_negative_values():
    with pytest.raises(InputError, match="before taking logs"):
        through(Impute(method="half_minimum"), np.log(with_gaps()))


@pytest.mark.parametrize(
    "method",
    [
        Cpm(),
        Cpm(steady=True),
        Level(),
        Level(logs=False),
        Quantile(),
        Filter(max_missing=0.1),
        Impute(),
        Impute(method="neighbours"),
    ],
    ids=str,
)
def test_a_new_sample_gets_the_same_values_alone_as_in_company(method):
    train, new = with_gaps(), with_gaps(seed=1)
    np.testing.assert_allclose(through(method, train, new[3:4]), through(method, train, new)[3:4])
