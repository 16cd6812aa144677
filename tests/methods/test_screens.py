import numpy as np
import pytest
from scipy import stats

from support import data_of, shifted
from widefold_plugins.screen.emv import ExtendedMeanVariance
from widefold_plugins.screen.f import AnovaF
from widefold_plugins.screen.mv import MeanVariance
from widefold_plugins.screen.wls import WeightedLeverage

FEATURES = np.array([[1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 2, 1, 2, 5], [3, 1, 4, 1, 5, 9, 2, 6]]).T
CLASSES = [0, 0, 0, 1, 1, 1, 2, 2]
SCREENS = [AnovaF(), WeightedLeverage(), MeanVariance(), ExtendedMeanVariance()]


@pytest.mark.parametrize(
    ("screen", "expected"),
    [
        (MeanVariance(), [0.11458333, 0.07486979, 0.02799479]),
        (ExtendedMeanVariance(alpha=2), [0.03203215, 0.01554475, 0.00202207]),
        (WeightedLeverage(), [0.82386811, 0.44044699, 0.14203828]),
    ],
)
def test_exact_values(screen, expected):
    assert screen.score(data_of(FEATURES, CLASSES)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("class_count", [2, 3, 5])
def test_f_agrees_with_scipy(class_count):
    x, y = shifted(n=43, class_count=class_count)
    expected = stats.f_oneway(*(x[y == k] for k in range(class_count))).statistic
    assert AnovaF().score(data_of(x, y)) == pytest.approx(expected, rel=1e-8)


def test_mv_is_cramer_von_mises_for_two_classes():
    x, y = shifted(n=31, p=20)
    expected = [
        stats.cramervonmises_2samp(column[y == 0], column[y == 1], "asymptotic").statistic for column in x.T
    ]
    assert 31 * MeanVariance().score(data_of(x, y)) == pytest.approx(expected)


def test_wls_scores_sum_to_the_classes_less_one():
    assert WeightedLeverage().score(data_of(*shifted(class_count=4))).sum() == pytest.approx(3)


@pytest.mark.parametrize("screen", SCREENS, ids=str)
def test_row_order_and_a_huge_offset_change_nothing(screen):
    x, y = shifted(class_count=3)
    x, rows = x.round(1) * 10, np.random.default_rng(0).permutation(len(y))
    x = x.round()
    assert screen.score(data_of(x[rows] + 1e9, y[rows])) == pytest.approx(
        screen.score(data_of(x, y)), rel=1e-6
    )


@pytest.mark.parametrize("screen", SCREENS, ids=str)
def test_a_stack_scores_as_its_vectors_do(screen):
    data = data_of(*shifted(class_count=3))
    stack = data.response.permuted(5)
    singly = [screen.score(data_of(data.x, y)) for y in stack.values]
    assert screen.prepare(data.showing())(stack) == pytest.approx(np.array(singly))


@pytest.mark.parametrize("screen", SCREENS, ids=str)
def test_a_perfect_separator_comes_first(screen):
    x, y = shifted(shift=1)
    x[:, 17] = y
    scores = screen.score(data_of(x, y))
    assert scores.argmax() == 17
    assert np.isfinite(scores).all()
