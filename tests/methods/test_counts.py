import numpy as np
import pytest
from scipy import optimize, stats

from designed import counts
from support import data_of
from widefold import InputError
from widefold_plugins.solvers.counts import libraries
from widefold_plugins.solvers.counts.glm import fit_counts
from widefold_plugins.solvers.tmm import reference_sample
from widefold_plugins.test.counts import CountsTest

CLASS, SUBJECT = np.arange(12) % 3, np.arange(12) // 3
CHANGE = np.ones((12, 600))
CHANGE[CLASS == 1, :40], CHANGE[CLASS == 2, 20:60] = 3, 0.3
COUNTS = counts(depth=np.linspace(0.5, 2, 12), change=CHANGE)
COUNTS[CLASS == 2, 0] = 0


def of_five(table, heading):
    return np.array([table[heading][table["feature"] == f"f{gene}"][0] for gene in (0, 1, 30, 50, 100)])


def test_the_fit_is_the_maximum_of_the_likelihood():
    y, columns = COUNTS[:, 1:6].T, np.column_stack([CLASS == 1, np.linspace(-1, 1, 12)])
    fit = fit_counts(y, np.ones(y.shape), np.full(5, 0.2), columns, SUBJECT)
    whole = np.hstack([np.eye(4)[SUBJECT], columns])
    for row, moves, deviance in zip(y, fit.moves, fit.deviance, strict=True):

        def loss(means, row=row):
            return -2 * stats.nbinom.logpmf(row, 5, 5 / (5 + means)).sum()

        best = optimize.minimize(lambda b: loss(np.exp(whole @ b)), [np.log(row.mean())] * 4 + [0, 0])
        assert [*moves, deviance] == pytest.approx([*best.x[4:], best.fun - loss(row)], abs=1e-3)


# From edgeR 3.40.2: the calls, then for five genes log10 p of the F test, the effect of the last class,
# and log10 p of "c2 - c1", plain and by glmTreat for 2-fold.
@pytest.mark.parametrize(
    ("group", "called", "overall", "effects", "pair", "treat"),
    [
        (
            None,
            58,
            [-12.23, -3.72, -7.78, -2.54, -0.38],
            [-9.2, 0.246, -1.933, -1.126, 0.463],
            [-12.88, -3.04, -8.18, -2.67, -0.03],
            [-12.22, -0.64, -6.17, -0.42, 0],
        ),
        (
            SUBJECT,
            52,
            [-10.36, -3.66, -6.64, -2.28, -0.33],
            [-9.235, 0.207, -1.915, -1.117, 0.456],
            [-10.99, -3.1, -7.04, -2.43, -0.04],
            [-10.48, -0.72, -5.4, -0.39, 0],
        ),
    ],
)
def test_agrees_with_edger(group, called, overall, effects, pair, treat, monkeypatch):
    # edgeR's TMM compares all the features, and not the steadier half.
    monkeypatch.setattr(libraries, "reference_sample", lambda *given, steady: reference_sample(*given, False))
    found, least = (
        CountsTest(calibrate=False, contrasts="c2 - c1", fold_change=fold).test(
            data_of(COUNTS, CLASS, group=group)
        )
        for fold in (1, 2)
    )
    assert (found.summary["tested"], found.summary["called"]) == (558, pytest.approx(called, abs=1))
    assert of_five(found.table, "effect_response[c2]") == pytest.approx(effects, abs=0.02)
    tables = found.table, found.other_tables["contrasts"], least.other_tables["contrasts"]
    for table, expected in zip(tables, (overall, pair, treat), strict=True):
        assert np.log10(of_five(table, "p")) == pytest.approx(expected, rel=0.02, abs=0.02)


def test_standard_errors_are_the_spread_of_null_effects():
    found = CountsTest(contrasts="all pairs", calibrate=False).test(data_of(counts(genes=3000), CLASS))
    table = found.other_tables["contrasts"]
    assert np.std(table["effect"] / table["se"]) == pytest.approx(1, abs=0.07)


def test_depth_alone_makes_no_calls():
    y = np.arange(60) % 2
    found = CountsTest(calibrate=False).test(data_of(counts(depth=0.1**y, genes=3000), y))
    assert found.summary["called"] == 0
    assert found.summary["inflation"] == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("subject", [SUBJECT, np.arange(12)])
def test_cells_are_summed_to_pseudobulk(subject):
    cells = np.random.default_rng(0).multinomial(COUNTS.astype(int), [0.05] * 20).transpose(0, 2, 1)
    data = data_of(cells.reshape(240, -1), np.repeat(CLASS, 20), group=np.repeat(subject, 20))
    found, bulk = CountsTest().test(data), CountsTest().test(data_of(COUNTS, CLASS, group=subject))
    assert found.table["p"] == pytest.approx(bulk.table["p"])
    assert "The 240 samples are summed into 12 units." in found.headline


def test_terms_within_and_between_groups_keep_their_level():
    subject = np.arange(24) // 2
    shared = np.exp(np.random.default_rng(1).normal(0, 0.4, (12, 2000)))[subject]
    sheet = {"line": subject % 2, "time": np.arange(24) % 2}
    data = data_of(counts(depth=[1] * 24, genes=2000, change=shared), group=subject, sheet=sheet)
    found = CountsTest(design="line * time", calibrate=False).test(data)
    assert found.summary["compared"] == ["within groups", "between groups"]
    assert 0.03 < (found.table["p"] < 0.05).mean() < 0.075


def test_missing_counts_and_an_empty_library_are_left_out():
    x = np.vstack([COUNTS, np.zeros(600)])
    x[0, 30], x[np.flatnonzero(CLASS == 1), 100] = np.nan, np.nan
    found, whole = (
        CountsTest(calibrate=False).test(data_of(values, y)).table
        for values, y in ((x, np.append(CLASS, 0)), (COUNTS, CLASS))
    )
    assert np.log10(of_five(found, "p")[:4]) == pytest.approx(np.log10(of_five(whole, "p")[:4]), rel=0.1)
    assert np.isnan(of_five(found, "p")[4])


@pytest.mark.parametrize(("x", "message"), [(-COUNTS, "negative"), (COUNTS / 1e9, "min_count")])
def test_what_is_no_count_is_refused(x, message):
    with pytest.raises(InputError, match=message):
        CountsTest().test(data_of(x, CLASS))
