from itertools import combinations

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from designed import NESTED, column, layout, step_columns, time_course
from support import data_of
from widefold_plugins.solvers.linear.gaussian_null import DIRECTIONS, GaussianNull
from widefold_plugins.solvers.linear.subsets import curves, members
from widefold_plugins.test.f import FTest
from widefold_plugins.test.moderated import Moderated
from widefold_plugins.test.rate_distortion import RateDistortionTest
from widefold_plugins.test.stepwise import Stepwise

COLUMNS = step_columns(layout()) - step_columns(layout()).mean(axis=0)
GENE = np.add.outer([5, 6, 6.5, 5.1, 5, 5.2], [-0.2, 0, 0.2]).reshape(-1, 1)


def course(**settings):
    x, sheet, effects = time_course(**settings)
    return data_of(x, sheet=sheet), effects


def test_the_curve_of_a_worked_gene():
    found = curves(COLUMNS.T @ COLUMNS, COLUMNS.T @ GENE / 0.2, "hull")
    assert found.gains[-1] - found.gains[:, 0] == pytest.approx([149.5, 11.4375, 2.0625, 0.5, 0.375, 0])
    # Two subsets of four tie, off the hull.
    assert np.delete(found.subsets, 4).tolist() == [0, 0b10, 0b110, 0b10110, 0b11111]
    slopes = np.outer([138.0625, 9.375, 1.5625, 0.25], [1.001, 0.999]).ravel()
    assert [members(found.chosen(slope), 5).sum() for slope in slopes] == [0, 1, 1, 2, 2, 3, 3, 5]
    table = RateDistortionTest(**NESTED, moderated=False).test(data_of(GENE, sheet=layout())).table
    assert (table["statistic"][0], table["model_class"][0]) == (pytest.approx(138.0625), "(0 + + 0 0)")


@pytest.mark.parametrize(
    ("triangle", "expected"),
    [
        (np.linalg.qr(COLUMNS, mode="r"), [0.165, 0.0325, 0.00318, 0.000164]),
        (np.eye(5), [0.1886, 0.03763, 0.003655, 0.0001855]),
    ],
    ids=["simulated", "by quadrature"],
)
def test_the_gaussian_null(triangle, expected):
    null = GaussianNull(triangle, 12, "hull", DIRECTIONS, 0)
    assert null.tail(np.array([5.0, 10, 20, 40])) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("search", ["hull", "forward", "backward"])
def test_searches_agree_with_brute_force(search):
    rng = np.random.default_rng(0)
    columns, responses = rng.normal(size=(20, 6)) + rng.normal(size=(20, 1)), rng.normal(size=(20, 300))
    found = curves(columns.T @ columns, columns.T @ responses, search)
    subsets = [frozenset(subset) for size in range(7) for subset in combinations(range(6), size)]
    gains = {s: ((np.linalg.qr(columns[:, list(s)])[0].T @ responses) ** 2).sum(axis=0) for s in subsets}
    for gene in (0, 1, 2, 299):
        last = frozenset(range(6) if search == "backward" else ())
        for size in range(7)[:: -1 if search == "backward" else 1]:
            allowed = [s for s in subsets if len(s) == size and (search == "hull" or len(s ^ last) <= 1)]
            last = max(allowed, key=lambda subset: gains[subset][gene])
            assert set(np.flatnonzero(members(found.subsets[size, gene], 6))) == last
            assert found.gains[size, gene] == pytest.approx(gains[last][gene])


@pytest.mark.parametrize(
    "settings", [{}, {"search": "forward"}, {"search": "backward"}, {"combined": False, "moderated": False}]
)
def test_null_p_values_are_uniform(settings):
    data, _ = course(genes=20_000, changed=0, sheet=layout([4, 2, 3, 2, 5, 2]))
    p = RateDistortionTest(**NESTED, **settings).test(data).table["p"]
    assert stats.kstest(p, "uniform").statistic < 0.015
    assert 0.008 < (p < 0.01).mean() < 0.012


def test_the_bootstrap_is_near_the_gaussian_null_with_missing_values_too():
    x, sheet, _ = time_course(genes=1000, changed=200)
    x[3, ::2] = np.nan
    gaussian, bootstrap = (
        column(RateDistortionTest(**NESTED, **null).test(data_of(x, sheet=sheet)), "p")
        for null in ({"combined": False}, {"null": "bootstrap"})
    )
    assert (bootstrap / gaussian)[gaussian > 0.01] == pytest.approx(1, abs=0.25)
    with pytest.raises(ValidationError, match="gaussian"):
        RateDistortionTest(null="bootstrap", combined=True)


@pytest.mark.parametrize("settings", [{}, {"sheet": layout(3, 3, 7), "sizes": (0.75, 2)}], ids=["5", "20"])
def test_beats_the_moderated_f_on_sparse_steps(settings):
    data, effects = course(**settings)
    found, plain = (method(**NESTED, alpha=0.01).test(data) for method in (RateDistortionTest, Moderated))
    assert found.summary["search"] == ("forward" if settings else "hull")
    assert found.called[:1000].mean() > plain.called[:1000].mean() + 0.05
    assert found.called[1000:].sum() < 0.02 * found.called.sum()
    classes = column(found, "model_class")
    assert [bool(set(name) & set("+-")) for name in classes] == found.called.tolist()
    truth = np.array([f"({' '.join('0+-'[int(sign)] for sign in signs)})" for signs in np.sign(effects.T)])
    assert (classes == truth)[found.called].mean() > (0.3 if settings else 0.65)


@pytest.mark.parametrize(("method", "twin"), [(RateDistortionTest, Moderated), (Stepwise, FTest)])
def test_one_coefficient_is_the_t_test(method, twin):
    data, _ = course(genes=300, changed=50)
    assert method(design="line").test(data).table["p"] == pytest.approx(
        twin(design="line").test(data).table["p"]
    )


def test_a_stepwise_step_is_a_regression():
    data, _ = course(genes=20, changed=10)
    best = [min(stats.linregress(c, y).pvalue for c in COLUMNS.T) for y in data.x.T]
    assert column(Stepwise(**NESTED).test(data), "p") == pytest.approx(np.minimum(5 * np.array(best), 1))


@pytest.mark.parametrize("settings", [{}, {"corrected": False}, {"search": "backward"}])
def test_only_the_stepwise_variant_that_controls_false_discoveries_gives_q_values(settings):
    found = Stepwise(**NESTED, **settings).test(course()[0])
    false_share = found.called[1000:].sum() / found.called.sum()
    assert np.isnan(found.table["q"]).all() == (false_share > 0.05) == bool(settings)


@pytest.mark.parametrize(
    "group", [None, np.arange(18) % 3 + 3 * (np.arange(18) // 9)], ids=["alone", "grouped"]
)
@pytest.mark.parametrize("method", [Moderated, Stepwise, RateDistortionTest])
def test_survives_genes_with_hardly_any_values(method, group):
    x, sheet, _ = time_course(genes=60, changed=30, sizes=(8, 12))
    x[:, 0], x[:, 1] = 3.0, sheet["time"]
    x[np.random.default_rng(0).random(x.shape) < np.linspace(0, 1, 60)] = np.nan
    found = method(**NESTED).test(data_of(x, group=group, sheet=sheet))
    p = column(found, "p")
    assert p[0] == 1
    assert np.isnan(p[-1])
    assert found.called[2:12].sum() >= 7
    assert not ((p < 0) | (p > 1)).any()
