import itertools
import tracemalloc

import numpy as np
import pytest
from scipy import stats

import widefold
from support import data_of, shifted, workflow_of, write_study
from widefold import InputError
from widefold_plugins.screen.dc import DistanceCorrelation
from widefold_plugins.screen.emv import ExtendedMeanVariance
from widefold_plugins.screen.f import AnovaF
from widefold_plugins.screen.kolmogorov import Kolmogorov
from widefold_plugins.screen.mv import MeanVariance
from widefold_plugins.screen.psis import PairwiseSis
from widefold_plugins.screen.sirs import Sirs
from widefold_plugins.screen.sis import Sis
from widefold_plugins.screen.wls import WeightedLeverage

FEATURES = np.array([[1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 2, 1, 2, 5], [3, 1, 4, 1, 5, 9, 2, 6]]).T
CLASSES = [0, 0, 0, 1, 1, 1, 2, 2]
NUMBERS = [1.0, 2, 2, 4, 5, 7, 8, 9]
SCREENS = [
    AnovaF(),
    WeightedLeverage(),
    MeanVariance(),
    ExtendedMeanVariance(),
    Sis(),
    Sirs(),
    PairwiseSis(),
    Kolmogorov(),
    DistanceCorrelation(),
]
every_use = pytest.mark.parametrize(
    ("screen", "response"), [(screen, kind) for screen in SCREENS for kind in screen.responses], ids=str
)


def mixed(n, response, class_count=3, seed=0):
    """Features that are smooth, heavily tied, and apart only in their last bits; a response with ties."""
    rng = np.random.default_rng(seed)
    close = np.array([1, -1]) * (1 + rng.integers(9, size=(n, 2)) * np.finfo(float).eps)
    x = np.hstack([rng.normal(size=(n, 4)), rng.poisson(0.7, (n, 4)) * [1, 1, -1.0, -1.0], close])
    classes = rng.permutation(np.arange(n) ** 2 % 7 % class_count + np.arange(n) % class_count) % class_count
    return x, classes if response == "classes" else (x[:, 0] ** 2 + x[:, 4] + rng.normal(size=n)).round(1)


def cdf(values, at):
    return (values[:, None] <= at).mean(axis=0)


def slices_of(y, count):
    return data_of(np.zeros((len(y), 1)), np.array(y, float)).response.slicings([count])[0].values[0]


def largest_ks(x, y):
    pairs = itertools.combinations(np.unique(y), 2)
    return np.array([abs(cdf(x[y == a], x) - cdf(x[y == b], x)).max() for a, b in pairs]).max()


def leverage_by_svd(x, y, rank):
    left, _, right = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    return sum((y == h).sum() * (left[y == h, :rank].mean(axis=0) @ right[:rank]) ** 2 for h in np.unique(y))


@pytest.mark.parametrize(
    ("screen", "y", "expected"),
    [
        (MeanVariance(), CLASSES, [0.11458333, 0.07486979, 0.02799479]),
        (ExtendedMeanVariance(alpha=2), CLASSES, [0.03203215, 0.01554475, 0.00202207]),
        (Kolmogorov(), CLASSES, [1, 1, 0.66666667]),
        (PairwiseSis(), CLASSES, [2.40039679, 2.00906402, 0.90760439]),
        (DistanceCorrelation(), CLASSES, [0.73224225, 0.40427749, 0.20490460]),
        (WeightedLeverage(scaled=False), CLASSES, [0.86355987, 0.41240137, 0.13039214]),
        (WeightedLeverage(), CLASSES, [0.82386811, 0.44044699, 0.14203828]),
        (Sis(), NUMBERS, [0.98754903, 0.78112863, 0.47890672]),
        (Sirs(), NUMBERS, [0.09272693, 0.06290537, 0.02671118]),
        (DistanceCorrelation(), NUMBERS, [0.97554260, 0.59600106, 0.34370779]),
    ],
)
def test_exact_values(screen, y, expected):
    assert screen.score(data_of(FEATURES, y)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("class_count", [2, 3, 5])
def test_f_and_sis_agree_with_scipy_for_classes(class_count):
    x, y = shifted(n=43, p=2000, class_count=class_count)
    f = stats.f_oneway(*(x[y == k] for k in range(class_count))).statistic
    explained = f / (f + (43 - class_count) / (class_count - 1))
    assert AnovaF().score(data_of(x, y)) == pytest.approx(f, rel=1e-8)
    assert Sis().score(data_of(x, y)) == pytest.approx(explained ** (0.5 if class_count == 2 else 1))


def test_two_classes_give_scipys_two_sample_statistics():
    x, y = shifted(n=31, p=20)
    cramer = [stats.cramervonmises_2samp(c[y == 0], c[y == 1], method="asymptotic").statistic for c in x.T]
    assert 31 * MeanVariance().score(data_of(x, y)) == pytest.approx(cramer)
    x = x.round()
    smirnov = [stats.ks_2samp(c[y == 0], c[y == 1], method="asymp").statistic for c in x.T]
    assert Kolmogorov().score(data_of(x, y)) == pytest.approx(smirnov)


@pytest.mark.parametrize(
    ("n", "class_count", "alpha"), [(30, 2, 1), (33, 2, 2), (47, 5, 1), (40, 4, 10), (255, 3, 1), (256, 3, 1)]
)
def test_emv_is_its_formula(n, class_count, alpha):
    x, y = mixed(n, "classes", class_count)
    expected = [
        sum((y == k).mean() * ((cdf(c[y == k], c) - cdf(c, c)) ** (2 * alpha)).mean() for k in np.unique(y))
        for c in x.T
    ]
    scores = ExtendedMeanVariance(alpha=alpha).score(data_of(x, y))
    assert scores == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("class_count", [2, 3, 6])
def test_kolmogorov_is_the_largest_pairwise_statistic(class_count):
    x, y = mixed(45, "classes", class_count)
    assert Kolmogorov().score(data_of(x, y)) == pytest.approx([largest_ks(c, y) for c in x.T])


def test_fused_kolmogorov_adds_up_the_slicings():
    x, y = mixed(61, "numeric")
    expected = [sum(largest_ks(c, slices_of(y, count)) for count in (3, 4, 5)) for c in x.T]
    assert Kolmogorov().score(data_of(x, y)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n", "response", "class_count"),
    [(37, "classes", 2), (38, "classes", 4), (32, "numeric", 3), (33, "numeric", 3), (130, "numeric", 3)],
)
def test_dc_is_its_formula(n, response, class_count):
    def centred(distances):
        return distances - distances.mean(axis=0) - distances.mean(axis=1)[:, None] + distances.mean()

    x, y = mixed(n, response, class_count)
    b = centred((y[:, None] != y) * 1.0 if response == "classes" else abs(y[:, None] - y))
    expected = [
        (a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b)
        for a in (centred(abs(c[:, None] - c)) for c in x.T)
    ]
    assert DistanceCorrelation().score(data_of(x, y)) == pytest.approx(expected, rel=1e-10)


def test_sis_and_sirs_are_their_formulas():
    x, y = mixed(50, "numeric")
    x = x[:, :8]
    assert Sis().score(data_of(x, y)) == pytest.approx([abs(stats.pearsonr(c, y)[0]) for c in x.T])
    expected = (((y < y[:, None]) @ stats.zscore(x) / 50) ** 2).mean(axis=0)
    assert Sirs().score(data_of(x, y)) == pytest.approx(expected)


def test_unscaled_psis_is_the_range_of_the_class_means():
    x, y = shifted(class_count=4)
    expected = np.ptp([x[y == k].mean(axis=0) for k in range(4)], axis=0)
    assert PairwiseSis(scaled=False).score(data_of(x, y)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("y", "count", "sizes"),
    [
        (range(11), 3, [4, 4, 3]),
        ([0, 1, 2, 2, 2, 3, 4, 5, 6], 3, [5, 4]),
        ([0, 0, 0, 0, 0, 0, 1, 2], 4, [6, 2]),
        ([0, 1, 5, 5, 5, 5, 5, 5], 2, [2, 6]),
        (range(6), 10, [2, 2, 2]),
    ],
)
def test_slices_keep_ties_together(y, count, sizes):
    assert np.bincount(slices_of(list(y), count)).tolist() == sizes


@pytest.mark.parametrize(("n", "p", "slices"), [(60, 200, 10), (60, 25, 10), (32, 200, 6)])
def test_wls_is_the_score_by_svd(n, p, slices):
    x = shifted(n, p)[0]
    y = x[:, 0] + x[:, 1] ** 2
    expected = leverage_by_svd(stats.zscore(x), slices_of(y, slices), min(n - 1, p))
    assert WeightedLeverage().score(data_of(x, y)) == pytest.approx(expected)


def test_unscaled_wls_survives_extreme_scales():
    x, y = shifted()
    x[:, :3] *= 1e7
    expected = leverage_by_svd(x, y, 39)
    assert WeightedLeverage(scaled=False).score(data_of(x, y)) == pytest.approx(expected, rel=1e-4, abs=1e-7)


def test_wls_counts_spikes():
    rng = np.random.default_rng(0)
    x, y = shifted(n=100, p=2000)
    x += rng.normal(size=(100, 3)) @ rng.normal(size=(3, 2000))
    for components in ("spikes", 3):
        scores = WeightedLeverage(scaled=False, components=components).score(data_of(x, y))
        assert scores == pytest.approx(leverage_by_svd(x, y, 3))


def test_wls_scores_sum_to_the_classes_less_one():
    assert WeightedLeverage().score(data_of(*shifted(class_count=4))).sum() == pytest.approx(3)


@every_use
def test_row_order_and_a_huge_offset_change_nothing(screen, response):
    x, y = mixed(40, response)
    x, rows = (x[:, :8] * 10).round(), np.random.default_rng(0).permutation(len(y))
    expected = screen.score(data_of(x, y))
    assert screen.score(data_of(x[rows] + 1e9, y[rows])) == pytest.approx(expected, rel=1e-6)


@every_use
def test_a_stack_scores_as_its_vectors_do(screen, response):
    x, y = shifted(n=21, p=700, class_count=3)
    data = data_of(x, y if response == "classes" else x[:, 0].round(1))
    stack = data.response.permuted(50)
    singly = [screen.score(data_of(x, y)) for y in stack.values[::7]]
    np.testing.assert_allclose(screen.prepare(data.showing())(stack)[::7], singly, atol=1e-12)


@every_use
def test_a_perfect_separator_comes_first_and_a_constant_scores_zero(screen, response):
    x, y = shifted(shift=1)
    x[:, 17], x[:, 18] = y, 0.1
    scores = screen.score(data_of(x, y if response == "classes" else y * 1.0))
    assert scores.argmax() == 17
    assert scores[18] == 0
    assert np.isfinite(scores).all()


@every_use
@pytest.mark.parametrize("n", [2, 3, 12])
def test_odd_training_sets_give_finite_scores(screen, response, n):
    y = np.arange(n) % 2 if response == "classes" else np.full(n, 0.1)
    for x in (shifted(n, p=9)[0], np.ones((n, 1))):
        assert np.isfinite(screen.score(data_of(x, y))).all()


@every_use
def test_working_memory_is_under_twice_the_matrix(screen, response):
    x, y = shifted(n=100, p=8000)
    data = data_of(x, y if response == "classes" else x[:, 0].copy())
    screen.score(data.columns(np.arange(5)))
    tracemalloc.start()
    screen.score(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * x.nbytes


@pytest.mark.parametrize(("screen", "y"), [(Sirs(), CLASSES), (MeanVariance(), NUMBERS)], ids=str)
def test_a_response_of_the_wrong_type_is_named(screen, y):
    with pytest.raises(InputError, match=f'{screen.name} takes a response of type "{screen.responses[0]}"'):
        screen.score(data_of(FEATURES, y))


@pytest.mark.parametrize("response", ["classes", "numeric"])
def test_a_workflow_without_a_classifier_gives_ranking_selection_and_stability(tmp_path, response):
    x, y = shifted(n=60, shift=3)
    y = y if response == "classes" else y + np.random.default_rng(1).normal(scale=0.1, size=60)
    data = write_study(tmp_path, x, y=y) | {"response_type": response}
    steps = ["screen.dc", {"use": "size.permutation", "control": "fwer", "permutations": 39}]
    table = widefold.run(workflow_of(data, *steps)).tables["features"]
    assert set(table["feature"][table["selected"]]) == {"f0", "f1", "f2", "f3", "f4"}
    assert (np.diff(table["score"]) <= 0).all()
    assert table["stability"][:5].min() == 1
    assert table["stability"][5:].max() < 0.5
