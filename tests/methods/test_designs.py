from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import widefold
from designed import column, layout, time_course
from support import data_of, shifted, workflow_of, write_study
from widefold import Covariates, InputError, Sheet
from widefold.samples.covariates import Covariate
from widefold_plugins.test.f import FTest
from widefold_plugins.test.moderated import Moderated

SHEET = layout() | {"copy": layout()["line"], "age": np.arange(18) ** 1.5, "dose (mg)": np.arange(18) % 2}
NOISE = np.random.default_rng(0).normal(size=(18, 30))


def f_test(x=NOISE, y=None, batch=None, group=None, sheet=SHEET, **design):
    data = data_of(x, y, batch, group, sheet)
    FTest(**design).check(data)
    return FTest(**design).test(data)


def direct_f(y, nuisance, tested):
    seen = ~np.isnan(y)
    small, large = (np.column_stack(columns)[seen] for columns in (nuisance, [*nuisance, *tested]))
    before, after = (((y[seen] - m @ np.linalg.lstsq(m, y[seen])[0]) ** 2).sum() for m in (small, large))
    low, high = map(np.linalg.matrix_rank, (small, large))
    return stats.f.sf(
        (before - after) / (high - low) / (after / (seen.sum() - high)), high - low, seen.sum() - high
    )


def indicators(values):
    return [values == level for level in np.unique(values)]


def test_each_gene_is_fitted_on_its_own_samples_with_batch_and_covariates():
    x, batch = NOISE + 1e6, np.arange(18) % 4 == 0
    x[np.random.default_rng(1).random(x.shape) < 0.1] = np.nan
    found = f_test(x, batch=batch, design="age + line * time", terms="time:line", numeric="age")
    nuisance = [batch, SHEET["age"], *indicators(SHEET["line"]), *indicators(SHEET["time"])]
    expected = [direct_f(y - 1e6, nuisance, indicators(np.arange(18) // 3)) for y in x.T]
    assert column(found, "p") == pytest.approx(expected, rel=1e-9)
    assert column(found, "q") == pytest.approx(stats.false_discovery_control(expected))


@pytest.mark.parametrize(
    ("settings", "effects"),
    [
        ({}, {"time[15]": 1, "time[120]": 4}),
        ({"levels": {"Time": 120}}, {"time[0]": -4, "time[15]": -3}),
        ({"coding": "step"}, {"time[0 to 15]": 1, "time[15 to 120]": 3}),
        ({"coding": {"time": "polynomial"}}, {"time[linear]": 4 / 2**0.5, "time[quadratic]": 2 / 6**0.5}),
    ],
)
def test_codings(settings, effects):
    x = np.array([[3.9, 4.1, -0.1, 0.1, 0.9, 1.1]]).T
    table = f_test(x, sheet={"time": np.repeat([120, 0, 15], 2)}, design="~ TIME", **settings).table
    assert list(table)[4:] == [*(f"effect_{name}" for name in effects), "mean"]
    assert [table[name][0] for name in list(table)[4:]] == pytest.approx([*effects.values(), 5 / 3])


def test_an_effect_that_a_gene_cannot_show_is_left_empty():
    x = NOISE.copy()
    x[SHEET["time"] == 0, 0], x[SHEET["time"] == 2, 1], x[:, 2], x[:, 3] = np.nan, np.nan, np.nan, 0.1
    found = f_test(x, design="time")
    assert np.isnan(column(found, "effect_time[1]")[:4]).tolist() == [True, False, True, False]
    assert np.isnan(column(found, "effect_time[2]")[:4]).tolist() == [True, True, True, False]
    pair = stats.ttest_ind(x[SHEET["time"] == 1, 0], x[SHEET["time"] == 2, 0]).pvalue
    assert column(found, "p")[[0, 2, 3]] == pytest.approx([pair, np.nan, 1], nan_ok=True)
    assert "'f2'" in found.notes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"design": "line + copy"}, "'copy' is aliased with 'line'"),
        (
            {"design": "time + line", "terms": "line", "batch": np.arange(18) // 3},
            "'line' is aliased with 'the batch'",
        ),
        ({"design": "line:time"}, "'line:time' is aliased"),
        ({"design": "line + age"}, "`numeric`"),
        ({"design": "lines"}, "Did you mean 'line'"),
        ({"design": "0 + line"}, "intercept"),
        ({"design": "line +"}, "not a design"),
        ({"design": "(line"}, "not a design"),
        ({"design": "line - line"}, "no term"),
        ({"design": "*".join(["line"] * 30)}, "limit"),
        ({"design": "line", "terms": "time"}, "no term 'time'"),
        ({"design": "line", "numeric": "line"}, "not a number"),
        ({"design": "line", "levels": {"line": "a"}}, "Did you mean 'A'"),
        ({"design": "line", "coding": {"time": "step"}}, "`coding`"),
        ({"design": "line", "group": SHEET["line"]}, "group itself"),
        ({"design": "t", "sheet": {"t": ["wt", "WT", "mut"] * 6}}, "both 'WT' and 'wt'"),
        ({"design": "t", "sheet": {"t": ["wt", "", "mut"] * 6}}, "empty for 's1'"),
        ({}, "no design"),
    ],
)
def test_bad_designs_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        f_test(**settings)


@pytest.mark.parametrize(
    "formula", ["open('made', 'w')", "{open('made', 'w')}", "`open('made', 'w')`", "C(line)"]
)
def test_a_formula_runs_no_code(formula, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        f_test(design=formula)
    assert not list(tmp_path.iterdir())


def test_any_column_name_can_be_quoted():
    assert f_test(design="`dose (mg)`").summary["coefficients"] == ["dose (mg)[1]"]


@pytest.mark.parametrize("role", ["batch", "group"])
def test_writing_the_batch_or_group_into_the_design_changes_nothing(role):
    block = {role: np.arange(18) % 3, "sheet": SHEET | {"block": np.arange(18) % 3}}
    assert f_test(design="block + line", **block).table["p"] == pytest.approx(
        f_test(design="line", **block).table["p"]
    )


def test_within_groups_it_is_the_paired_test():
    found = f_test(y=np.arange(18) // 9, group=np.arange(18) % 9)
    assert column(found, "p") == pytest.approx(stats.ttest_rel(NOISE[:9], NOISE[9:]).pvalue)


def test_between_groups_it_is_the_test_of_their_means():
    subject = np.arange(18) % 3 + 3 * (np.arange(18) // 9)
    means = np.array([NOISE[subject == one].mean(axis=0) for one in range(6)])
    found = f_test(group=subject, design="line * time", terms="line")
    assert column(found, "p") == pytest.approx(stats.ttest_ind(means[:3], means[3:]).pvalue)
    assert column(found, "effect_line[B]") == pytest.approx(means[3:].mean(axis=0) - means[:3].mean(axis=0))


def test_a_copied_sample_counts_once():
    rows, y = np.append(np.arange(18), [0, 0]), np.arange(18) % 2
    assert f_test(NOISE[rows], y[rows], group=rows).table["p"] == pytest.approx(f_test(y=y).table["p"])


@pytest.mark.parametrize("sizes", [[3] * 12, [1, 2, 3, 3] + [6] * 8, [6] * 4 + [1] * 8])
@pytest.mark.parametrize("design", ["line", "line + time"])
def test_repeated_measures_keep_their_level(sizes, design):
    rng, subject = np.random.default_rng(2), np.repeat(np.arange(12), sizes)
    x = rng.normal(size=(len(subject), 8000)) + rng.normal(size=(12, 8000))[subject] * rng.uniform(0, 3, 8000)
    sheet = {"line": subject < 4, "time": np.arange(len(subject)) % 3}
    assert 0.025 < (f_test(x, group=subject, sheet=sheet, design=design).table["p"] < 0.05).mean() < 0.06


def test_no_false_genes_after_a_batch_step_and_a_screen(tmp_path):
    batch, y = np.repeat([0, 1], 20), np.repeat([0, 1, 0, 1], [16, 4, 4, 16])
    x = shifted(p=2000, shift=0)[0] + np.outer(batch, np.random.default_rng(1).normal(size=2000))
    steps = "batch.mean", "screen.f", {"use": "size.top", "k": 20}, "test.moderated", "test.rate_distortion"
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y, batch=batch), *steps))
    assert [(found["called"], found["tested"]) for found in results.summary["analyses"]] == [(0, 2000)] * 2
    assert results.tables["tests"]["p"] == pytest.approx(Moderated().test(data_of(x, y, batch)).table["p"])


def test_imputed_values_are_not_tested(tmp_path):
    class CompleteOnly(widefold.Normalizer):
        name = "normalize.complete_only"

        def fit(self, data):
            return {}

        def apply(self, state, data):
            return data.x

    class Offer:
        @widefold.hook
        def widefold_methods(self):
            return [CompleteOnly]

    x, sheet, _ = time_course(genes=40, changed=10)
    x[:4, :20] = np.nan
    steps = "normalize.impute", CompleteOnly.name, {"use": "test.f", "design": "line"}
    results = widefold.run(workflow_of(write_study(tmp_path, x, **sheet), *steps), plugins=[Offer()])
    assert results.tables["tests"]["p"] == pytest.approx(f_test(x, design="line").table["p"])


@pytest.mark.parametrize("design", ["when", "when + order", "run + when"])
def test_replicates_of_a_specimen_count_once(design):
    """Whatever else tells them apart: here the batch and the order of injection."""
    specimen, run = np.repeat(np.arange(18), 2), np.arange(36) % 2
    x = NOISE[specimen] + np.outer(run - 0.5, NOISE[0])
    sheet = {"when": specimen // 9, "run": run, "order": run + specimen % 9}
    numeric = ["order"] * ("order" in design)
    found = f_test(x, None, run, specimen % 9, sheet, design=design, terms="when", numeric=numeric)
    assert column(found, "p") == pytest.approx(stats.ttest_rel(NOISE[:9], NOISE[9:]).pvalue)
    assert "paired, within 9 groups. The 36 samples are averaged into 18 units." in found.headline


def test_a_unit_is_the_mean_of_the_replicates_that_it_has():
    specimen = np.repeat(np.arange(18), 2)
    x = NOISE[specimen]
    x[::2, :10] = np.nan
    found = f_test(x, specimen // 9, group=specimen % 9, sheet={})
    assert column(found, "p") == pytest.approx(stats.ttest_rel(NOISE[:9], NOISE[9:]).pvalue)


def test_covariates_are_adjusted_for_once():
    data = data_of(NOISE, np.arange(18) // 9, sheet=SHEET | {"site": np.arange(18) % 3 == 0})
    sheet = Sheet("sheet", dict(data.sheet))
    codings = [Covariate.of(sheet, data.samples, name) for name in ("age", "site")]
    data = replace(data, covariates=Covariates.read(codings, sheet, data.samples))
    expected = [direct_f(y, [np.ones(18), SHEET["age"], np.arange(18) % 3 == 0], [data.y]) for y in NOISE.T]
    for settings in {}, {"design": "age + line", "numeric": "age"}:
        assert column(FTest(**settings).test(data), "p") == pytest.approx(expected)


def trend(doses, orders=None, **settings):
    x = np.repeat(np.arange(len(doses)), 2)[:, None] + NOISE[: 2 * len(doses)] / 100
    data = replace(data_of(x, sheet={"dose": np.repeat(doses, 2)}), orders=orders or {})
    return FTest(design="dose", coding="polynomial", **settings).test(data)


@pytest.mark.parametrize("levels", [["low", "medium", "high"], ["30min", "2h", "1d"], ["low", "high"]])
def test_an_order_that_is_not_plain_must_be_stated(levels):
    with pytest.raises(InputError, match="List them in order"):
        trend(levels)
    for found in trend(levels, levels={"dose": levels}), trend(levels, {"dose": ("unused", *levels)}):
        assert (found.table["effect_dose[linear]"] > 0.6).all()
        assert f"The order of dose is {', '.join(levels)}." in found.headline


@pytest.mark.parametrize(
    "levels", [["0.25mg", "0.5mg", "1mg"], ["day2", "Day10", "day30"], ["-1", "5", "20"]]
)
def test_a_plain_order_needs_no_stating(levels):
    assert trend(levels).summary["levels"] == {"dose": levels}


def test_levels_takes_the_response_by_its_own_name():
    y = np.arange(18) % 2
    found = f_test(y=y, sheet=SHEET | {"arm": [f"c{code}" for code in y]}, levels={"Arm": "c1"})
    assert found.summary["coefficients"] == ["response[c0]"]
    with pytest.raises(InputError, match="`levels`"):
        f_test(y=y, levels={"line": "c1"})


def test_samples_that_lack_a_column_can_be_left_out():
    sheet = {"t": ["", *SHEET["line"][1:]]}
    found = f_test(sheet=sheet, design="t", drop_incomplete=True)
    assert column(found, "p") == pytest.approx(stats.ttest_ind(NOISE[1:9], NOISE[9:]).pvalue)
    assert "'s0'" in found.notes[0]
