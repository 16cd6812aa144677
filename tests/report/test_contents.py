"""What the report says and draws, against the run's own tables and direct formulas."""

import numpy as np
import pytest

import widefold
from support import data_of, shifted, workflow_of, write_study
from widefold.results.verdict import with_verdict
from widefold_plugins.report.samples import ordinary_pca

CLASSIFYING = ["screen.f", {"use": "size.top", "tune": {"k": [5, 20]}}, "classify.mean_difference"]


def test_a_full_workflow_has_every_part(tmp_path, report_of):
    x, y = shifted()
    batch = np.arange(40) // 20
    data = write_study(tmp_path, x + 3 * batch[:, None], y=y, batch=batch)
    report = report_of(data, "batch.mean", "pca.spherical", *CLASSIFYING, "test.diproperm", permutations=19)
    assert report.plots.keys() == {
        *(
            f"{when}, by {what}"
            for when in ("PCA", "Before adjustment", "After adjustment")
            for what in ("class", "batch")
        ),
        *("Outlier map", "ROC curve", "Permutation test", "Calibration", "Performance against size"),
        *("Heat map", "Screening scores", "Stability", "Sample correlations"),
    }
    assert "The model tells samples whose “y” is 1 from those where it is 0." in report.text
    assert "Of 19 runs on shuffled labels, none did as well." in report.text
    assert sum(report.plots["Permutation test"]["data"][0]["y"]) == 19
    assert report.tables["Batch against class"][1:] == [["0", "10", "10"], ["1", "10", "10"]]
    assert {(row[0], row[3]) for row in report.tables["Top features"][1:6]} == {
        (f"f{k}", "1") for k in range(5)
    }
    assert "k = 5 or 20" in report.text
    assert "permuted within batches (p = 0.05)" in report.text
    assert "spherical PCA [1]" in report.text
    assert report.text.index("Locantore") < report.text.index("Wei, Lee")
    assert str(tmp_path) not in report.text

    def batch_gap(when):
        first, second = report.plots[f"{when} adjustment, by batch"]["data"]
        assert first["hovertext"][0] == "s0 (0)"
        return abs(np.mean(first["x"]) - np.mean(second["x"]))

    assert batch_gap("Before") == pytest.approx(3 * np.sqrt(200), rel=0.05)
    assert batch_gap("After") < 0.01


def test_the_heat_map_holds_the_prepared_values_by_class(tmp_path, report_of):
    x, y = shifted(class_count=3, n=30)
    steps = [{"use": "normalize.log", "offset": 0}, "screen.f", {"use": "size.top", "k": 10}]
    plot = report_of(write_study(tmp_path, 2**x, y=y), *steps).plots["Heat map"]
    columns = [int(name[1:]) for name in plot["layout"]["yaxis"]["ticktext"]]
    expected = ((x - x.mean(axis=0)) / x.std(axis=0))[y.argsort(kind="stable")][:, columns]
    np.testing.assert_allclose(plot["data"][0]["z"], expected.T, atol=0.006)


@pytest.mark.parametrize(
    ("interval", "batch_only", "p", "words"),
    [
        ([0.7, 0.9], 0.5, 0.01, "The model tells"),
        ([0.7, 0.9], 0.5, None, "appears to tell"),
        ([0.7, 0.9], 0.5, 0.2, "does not show"),
        ([0.45, 0.9], 0.4, 0.01, "only weak evidence"),
        ([0.7, 0.9], 0.8, 0.01, "the batch alone may explain it"),
        ([0.7, 0.9], 0.8, None, "does not show"),
        ([0.45, 0.9], 0.4, 0.2, "does not show"),
    ],
)
def test_the_verdict_claims_only_what_is_shown(tmp_path, interval, batch_only, p, words):
    x, y = shifted(p=10)
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), "classify.mean_difference"), jobs=1)
    summary = results.summary | {
        "beyond": {},
        "intervals": {"balanced_accuracy": interval},
        "baselines": results.summary["baselines"] | {"batch_only": {"balanced_accuracy": batch_only}},
        "permutation_p": p,
        "permutation_scores": [0.5] * 99 if p else [],
    }
    verdict = with_verdict(widefold.Summary(**summary)).verdict
    assert words in f"{verdict.headline} {verdict.explanation}"
    assert verdict.supported == (words == "The model tells")


def test_noise_is_not_presented_as_a_finding(tmp_path, report_of):
    x, y = shifted(shift=0)
    report = report_of(write_study(tmp_path, x, y=y), *CLASSIFYING, permutations=19)
    assert "This study does not show that the model tells" in report.text


def test_the_calibration_plot_is_at_the_observed_prevalence(tmp_path, report_of):
    x, y = np.random.default_rng(0).normal(size=(200, 5)), np.arange(200) < 20
    points = report_of(write_study(tmp_path, x, y=y), "classify.mean_difference").plots["Calibration"][
        "data"
    ][1]
    assert [points[axis][np.argmax(points["marker"]["size"])] for axis in "xy"] == pytest.approx(
        [0.1, 0.1], abs=0.03
    )


@pytest.mark.parametrize(
    ("roles", "figures"),
    [
        ({"response_type": "numeric"}, {"Observed against predicted"}),
        ({"response_type": "survival", "event": "died"}, {"Survival by risk group", "Calibration"}),
    ],
)
def test_numbers_and_survival_have_their_own_figures(tmp_path, report_of, roles, figures):
    x, _ = shifted(n=60, shift=0)
    data = write_study(tmp_path, x, y=np.exp(x[:, 0] + x[:, 1]), died=np.arange(60) % 4 > 0, age=x[:, 1])
    report = report_of(data | roles | {"covariates": ["age"]}, "screen.sis", "regress.ridge", permutations=19)
    assert figures <= report.plots.keys()
    assert [row[0] for row in report.tables["Against the baselines"][1:4]] == [
        "The model",
        "Guessing",
        "The covariates alone",
    ]


@pytest.mark.parametrize("shape", [(12, 50), (12, 2), (3, 1)])
def test_ordinary_pca_is_the_svd(shape):
    x = np.random.default_rng(0).normal(size=shape) + 100
    left, values, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    scores, axes = ordinary_pca(data_of(x))
    np.testing.assert_allclose(abs(scores[:, : len(values)]), abs(left * values)[:, :2], atol=1e-9)
    assert f"{values[0] ** 2 / (values**2).sum():.0%}" in axes[0]


@pytest.mark.parametrize("test", [{"use": "test.moderated"}, {"use": "test.stepwise", "search": "backward"}])
def test_the_volcano_marks_the_called_features(tmp_path, report_of, test):
    x, y = shifted(class_count=3, n=30, shift=3)
    report = report_of(write_study(tmp_path, x[:, ::-1], y=y), test)
    ((_, findings),) = report.results.findings
    called = report.plots["Volcano plot"]["data"][1]["hovertext"]
    assert len(called) >= 10
    assert "2 against 0" in report.text
    assert set(called) == set(report.results.data.features[findings.called])


def test_a_cluster_has_a_line_for_each_strain(tmp_path, report_of):
    strain, hour = np.repeat(["mut", "wt"], 12), np.arange(24) % 3
    x = np.random.default_rng(0).normal(scale=0.3, size=(24, 100))
    x[:, :60] += 2 * (hour * (strain == "wt"))[:, None]
    step = {"use": "cluster.rate_distortion", "design": "hour * strain", "clusters": 2}
    report = report_of(write_study(tmp_path, x, strain=strain, hour=hour), step)
    courses = {line["name"]: line["y"] for line in report.plots["Cluster 1: 60 features"]["data"]}
    np.testing.assert_allclose([courses["mut"], courses["wt"]], [[-1, -1, -1], [-1, 1, 3]], atol=0.1)


def test_sections_of_tissue_lie_side_by_side(tmp_path, report_of):
    x, y = shifted()
    places = {"X": [*(np.arange(39) % 5), ""], "Y": np.arange(40) // 5, "Section": np.arange(40) // 20}
    data = write_study(tmp_path, x, region=y, **places) | {"response": "region"}
    report = report_of(data, "screen.f")
    best = report.results.tables["features"]["feature"][0]
    (spots,) = report.plots[best]["data"]
    np.testing.assert_allclose(spots["marker"]["color"], x[:39, int(best[1:])], rtol=1e-5)
    assert max(spots["x"][:20]) < min(spots["x"][20:])
    assert len(report.plots["region"]["data"]) == 2


@pytest.mark.parametrize(
    ("roles", "steps"),
    [
        ({"response": None}, [{"use": "pca.spherical", "components": 1}]),
        ({"response": None}, ["batch.mean"]),
        ({}, ["test.diproperm"]),
        ({}, ["classify.mean_difference"]),
        ({}, [{"use": "pca.spherical", "components": 4, "output": "scores"}, "batch.mean", "screen.f"]),
        ({"response": "age", "response_type": "numeric"}, ["screen.wls"]),
    ],
)
def test_any_workflow_has_a_whole_report(tmp_path, report_of, roles, steps):
    x, y = shifted()
    data = write_study(tmp_path, x, y=y, batch=np.arange(40) // 20, age=x[:, 0]) | roles
    assert any("by batch" in title for title in report_of(data, *steps).plots)


def test_an_empty_signature_is_said(tmp_path, report_of):
    x, y = shifted(shift=0, p=20)
    alike = np.repeat(x[::2], 2, axis=0)[:, :10]
    report = report_of(
        write_study(tmp_path, alike, y=y), "screen.f", "size.permutation", "classify.mean_difference"
    )
    assert "No feature is selected." in report.text
    assert "Heat map" not in report.plots


def test_every_built_in_method_has_a_title():
    plugins = widefold.Plugins()
    assert [name for name in plugins.method_names() if not plugins.method(name).title] == []
