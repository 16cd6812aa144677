"""Each assay is recognised, and the workflow that `init` writes for it gives the right calls."""

import tomllib

import numpy as np
import pytest

import widefold
from support import command, workflow_of, write_study
from widefold import InputError
from widefold.data.recognition import assay_of
from widefold.engine.check import check_workflow
from widefold.model.scale import Scale
from widefold.scaffold.workflow import write_workflow
from widefold.study.reading import Given
from widefold.workflow.loading import parse_workflow

RANDOM = np.random.default_rng(0)
Y, FEATURES, RAISED = np.repeat([0, 1], 8), 1000, 100
CHANGE = 2.0 * np.outer(Y, np.arange(FEATURES) < RAISED)
NOISE = RANDOM.normal(0, 0.4, CHANGE.shape)
EVEN_LOGS = RANDOM.normal(22, 2, FEATURES) + NOISE
# The second class is loaded half as much, or sequenced a third as deeply.
LOGS = EVEN_LOGS + CHANGE - Y[:, None]
COUNTS = RANDOM.poisson(RANDOM.lognormal(4, 2, FEATURES) * 2 ** (CHANGE + NOISE) / (1 + 2 * Y[:, None])) * 1.0
RATES = COUNTS / RANDOM.lognormal(0, 0.7, FEATURES)
TPM = 1e6 * RATES / RATES.sum(axis=1, keepdims=True)
UNDETECTED = LOGS + RANDOM.normal(size=LOGS.shape) < 18.5
GENOTYPES = RANDOM.binomial(2, RANDOM.uniform(0.1, 0.5, FEATURES), CHANGE.shape) * 1.0
NO_CALL = RANDOM.random(CHANGE.shape) < 0.3 * Y[:, None]
MEASURED = {
    "whole counts": ("counts", COUNTS),
    "estimated counts": ("counts", COUNTS * np.where(np.arange(FEATURES) % 2, 1, 1 + NOISE / 10)),
    "tpm": ("tpm", TPM),
    "fpkm": ("tpm", TPM / RANDOM.uniform(20, 30, (16, 1))),
    "log2 counts": ("log-counts", np.log2(COUNTS + 1)),
    "ln tpm": ("log-counts", np.log1p(TPM)),
    "whole intensities with zeros": ("intensities", np.where(UNDETECTED, 0, 2**LOGS).round()),
    "intensities with gaps": ("intensities", np.where(UNDETECTED, np.nan, 2**LOGS)),
    "small concentrations": ("intensities", 2 ** (LOGS - 28)),
    "logs": ("log", LOGS),
    "logs with zeros": ("log", np.where(UNDETECTED, 0, LOGS)),
    "betas": ("beta", 1 / (1 + 2 ** (RANDOM.choice([-3, 4], FEATURES) - CHANGE - NOISE))),
    "proportions": ("proportions", COUNTS / COUNTS.sum(axis=1, keepdims=True)),
    "percentages": ("proportions", 100 * COUNTS / COUNTS.sum(axis=1, keepdims=True)),
}
OTHERS = {
    "sparse counts": ("counts", RANDOM.poisson(RANDOM.lognormal(-3, 1.5, CHANGE.shape)) * 1.0),
    "logs of sparse counts": ("log-counts", np.log2(1 + (COUNTS // 400) * (NOISE > 0))),
    "less a background": ("intensities", 2 ** (LOGS - 15) + 100 * NOISE),
    "log ratios": ("log", NOISE),
    "a huge offset": ("log", 1e9 + NOISE),
    "genotypes": ("genotypes", np.where(NO_CALL, -9, GENOTYPES)),
    "dosages": ("genotypes", (GENOTYPES + NOISE / 10).clip(0, 2)),
}
UNCLEAR = RANDOM.poisson(RANDOM.uniform(300, 9000, FEATURES), CHANGE.shape)


def initialized(folder, x, y=Y, assay=None):
    section = write_study(folder, x, y=y)
    files = {role: folder / section.pop(role) for role in ("matrix", "samples")}
    (out := folder / "first.toml").unlink(missing_ok=True)
    write_workflow(out, section | files | {"assay": assay})
    workflow = tomllib.loads(out.read_text()) | {"validate": {"repeats": 1, "permutations": 0}}
    return widefold.run(workflow, **files, jobs=1)


def run(x, *steps, plugins=(), **data):
    workflow = workflow_of({"response": "y"} | data, *steps)
    return widefold.run(workflow, matrix=x, samples={"y": Y}, jobs=1, plugins=plugins)


def called(results):
    return {int(name.lstrip("f")) for name in results.tests.feature[results.tests.q <= 0.05]}


@pytest.mark.parametrize("kind", MEASURED | OTHERS)
def test_no_single_cell_changes_the_assay(kind):
    assay, x = (MEASURED | OTHERS)[kind]
    for cell in (x[3, 5], 0, 0.5, -7, 1e12, np.nan):
        changed = x.copy()
        changed[3, 5] = cell
        found = assay_of(changed)
        assert (found.name, found.rival) == (assay, None)


@pytest.mark.parametrize("kind", MEASURED)
def test_unequal_depth_and_a_change_all_one_way_make_few_false_calls(tmp_path, kind):
    assay, x = MEASURED[kind]
    results = initialized(tmp_path, x)
    true = len(called(results) & set(range(RAISED)))
    assert results.workflow.data.assay == assay
    assert true > 0.7 * RAISED
    # One study varies widely about the rate, which benchmarks/assays.py measures.
    assert true > 0.85 * len(called(results))


@pytest.mark.parametrize(
    ("x", "gaps", "code"),
    [(2**LOGS, UNDETECTED, 0), (LOGS, UNDETECTED, 0), *((GENOTYPES, NO_CALL, code) for code in (-1, -9, 9))],
)
def test_a_code_for_a_missing_value_is_a_gap(x, gaps, code):
    coded = np.where(gaps, code, x)
    np.testing.assert_array_equal(assay_of(coded).with_gaps(coded), np.where(gaps, np.nan, x))
    assert not np.isnan(coded).any()


@pytest.mark.parametrize("x", [COUNTS, TPM, GENOTYPES - 1, OTHERS["less a background"][1].round()])
def test_a_measured_zero_or_minus_one_stays(x):
    assert assay_of(x).with_gaps(x) is x


def test_a_workflow_that_takes_no_gaps_still_runs_and_its_test_has_them():
    steps = "normalize.log", "pca.spherical", "test.moderated"
    zeros = run(np.where(UNDETECTED, 0, 2**LOGS), *steps)
    gaps = run(np.where(UNDETECTED, np.nan, 2**LOGS), "normalize.log", "test.moderated")
    assert zeros.tests.equals(gaps.tests)


def test_a_hint_settles_split_evidence_but_does_not_undo_a_logarithm():
    assert assay_of(UNCLEAR * 1.0, hint="intensities").model_dump(include={"name", "rival"}) == {
        "name": "intensities",
        "rival": None,
    }
    assert assay_of(LOGS, hint="intensities").name == "log"


def test_split_evidence_stops_init_until_it_is_told(tmp_path):
    with pytest.raises(InputError, match=r"--assay counts .* or --assay intensities"):
        initialized(tmp_path, UNCLEAR)
    line = "init", "matrix.tsv", "samples.csv", "--response", "y", "--assay"
    assert "Did you mean 'counts'?" in command(*line, "count", cwd=tmp_path).stderr
    assert command(*line, "Intensities", cwd=tmp_path).returncode == 0
    assert 'assay = "intensities"' in (tmp_path / "workflow.toml").read_text()


@pytest.mark.parametrize(("shift", "levelled"), [(0, False), (0.15, True), (2, True)])
def test_only_samples_whose_levels_differ_are_levelled(tmp_path, shift, levelled):
    results = initialized(tmp_path, EVEN_LOGS + CHANGE * (np.arange(FEATURES) < 10) + shift * Y[:, None])
    assert ("normalize.level" in map(str, results.workflow.steps)) == levelled
    assert (len(results.model.needed) > results.summary["signature_size"]) == levelled
    assert len(called(results)) < 15


@pytest.mark.parametrize("accidents", [0, 0.1])
def test_a_protein_that_only_the_cases_have_is_found_and_used(tmp_path, accidents):
    y = np.repeat([0, 1], [10, 6])
    x = np.where(np.random.default_rng(1).random(LOGS.shape) < accidents, np.nan, 2**EVEN_LOGS)
    x[:, :10] = np.where(y[:, None], 2 ** EVEN_LOGS[:, :10], np.nan)
    results = initialized(tmp_path, x, y)
    assert set(range(10)) <= called(results) and len(called(results)) < 13
    assert results.summary["metrics"]["balanced_accuracy"] > 0.9


def test_faint_proteins_that_a_lighter_loading_hides_are_not_called(tmp_path):
    x = EVEN_LOGS - 3 * Y[:, None]
    assert len(called(initialized(tmp_path, np.where(x < 19, 0, 2**x)))) < 3


FLOORED = {"use": "normalize.log", "floor": 1}


@pytest.mark.parametrize(
    ("x", "steps", "cause"),
    [
        (LOGS, ["normalize.log"], r"normalize\.log takes .* look like logs.* set `assay`"),
        (LOGS, ["normalize.cpm"], r"normalize\.cpm takes"),
        (COUNTS, ["normalize.cpm", "normalize.log"], r"normalize\.log takes .* normalize\.cpm gives"),
        (COUNTS, ["normalize.standardize", "test.moderated"], r"test\.moderated takes"),
        (OTHERS["less a background"][1], ["normalize.quantile", "test.f"], r"test\.f takes"),
        (2 ** (LOGS - 28), [FLOORED], r"normalize\.log: floor = 1 would flatten"),
    ],
)
def test_a_step_on_the_wrong_scale_is_refused_by_check_and_run(plugins, x, steps, cause):
    workflow = parse_workflow(workflow_of({"response": "y"}, *steps), plugins)
    with pytest.raises(InputError, match=cause):
        list(check_workflow(workflow, plugins, Given(x, {"y": Y})))
    with pytest.raises(InputError, match=cause):
        run(x, *steps)


def test_the_workflow_has_the_last_word_on_the_assay():
    assert run(LOGS, "normalize.log", assay="intensities").data.assay.name == "intensities"


def test_a_test_of_counts_gets_them_filtered_and_nothing_else():
    class Counting(widefold.SignificanceTest):
        name = "test.counting"
        takes_scales = ("counts",)

        def test(self, data):
            return widefold.Findings("", table={"feature": data.features, "total": data.x.sum(axis=0)})

    class Plugin:
        @widefold.hook
        def widefold_methods(self):
            return [Counting]

    steps = {"use": "normalize.filter", "min_count": 10}, "normalize.cpm", "test.counting"
    kept = (COUNTS >= 10).sum(axis=0) >= 3
    assert run(COUNTS, *steps, plugins=[Plugin()]).tests.total.tolist() == COUNTS.sum(axis=0)[kept].tolist()
    with pytest.raises(InputError, match=r'test\.counting takes the scale "counts", not "tpm"'):
        run(TPM, *steps, plugins=[Plugin()])


def test_a_model_of_counts_takes_estimated_ones_but_not_logs():
    assert Scale.of(COUNTS).mismatch(MEASURED["estimated counts"][1]) is None
    assert Scale.of(COUNTS).mismatch(OTHERS["logs of sparse counts"][1])
