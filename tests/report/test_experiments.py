"""The report and the tables of a designed experiment."""

import numpy as np
import pytest

from support import read_csv, shifted, write_study
from widefold.cli.display import display

CLASSIFYING = ["screen.f", {"use": "size.top", "k": 5}, "classify.mean_difference"]


def with_symbols(folder, data):
    rows = "".join(f"f{at},about {at},GENE{at},A\n" for at in range(1, 200))
    (path := folder / "genes.csv").write_text(f"id,GENENAME,SYMBOL,effect_allele\n{rows}")
    return data | {"annotations": str(path)}


def test_symbols_are_in_every_table_and_plot(tmp_path, report_of):
    x, y = shifted(n=30, class_count=3, shift=4)
    test = {"use": "test.moderated", "contrasts": "all pairs", "save": True}
    report = report_of(with_symbols(tmp_path, write_study(tmp_path, x, y=y)), *CLASSIFYING, test)
    for name in ("features", "tests", "contrasts", "normalized"):
        rows = {row["feature"]: row for row in read_csv(tmp_path / "out" / f"{name}.csv")}
        assert list(rows["f1"].items())[-3:-1] == [("SYMBOL", "GENE1"), ("GENENAME", "about 1")]
        assert rows["f0"]["SYMBOL"] == ""
    assert float(rows["f7"]["s3"]) == x[3, 7]
    labels = {label["text"] for label in report.plots["Volcano plot: 1 - 0"]["layout"]["annotations"]}
    assert labels
    assert labels <= {"f0", "GENE1", "GENE2", "GENE3", "GENE4"}
    assert any(name.startswith("GENE") for name in report.plots["Heat map"]["layout"]["yaxis"]["ticktext"])
    assert "GENE1 (f1)" in [row[0] for row in report.tables["Most significant features"]]
    assert "Most significant: GENE" in display(report.results).replace("f0, ", "")
    assert report.tables["Contrasts"][1:] == [["1 - 0", "5", "0"], ["2 - 0", "5", "0"], ["2 - 1", "5", "5"]]


def test_a_small_paired_experiment_leads_with_its_findings(tmp_path, report_of):
    x, y = shifted(n=8, shift=12, marked=30)
    counts = np.random.default_rng(0).poisson(300 * 2 ** (x / 4))
    data = write_study(tmp_path, counts, y=np.array(["control", "drug"])[y], group=np.arange(8) // 2)
    steps = "normalize.cpm", "pca.classical", *CLASSIFYING, "test.counts"
    report = report_of(data | {"assay": "counts"}, *steps)
    assert "A study of y: drug against control" in report.text
    assert report.text.index("differ between drug and control") < report.text.index("that the model tells")
    assert report.text.index("Volcano plot") < report.text.index("ROC curve")
    assert "used the raw counts" in report.text
    assert "paired comparisons within each group" in report.text
    assert report.plots["Library sizes"]["data"][1]["y"] == counts[y == 1].sum(axis=1).tolist()
    assert "% of variance" in report.plots["PCA, by class"]["layout"]["xaxis"]["title"]["text"]
    assert np.mean(report.plots["MA plot"]["data"][1]["y"]) == pytest.approx(3, abs=0.5)


def test_the_correlations_are_clustered(tmp_path, report_of):
    x, y = shifted(n=12, class_count=3, shift=3, marked=40)
    figure = report_of(write_study(tmp_path, x, y=y), "test.f").plots["Sample correlations"]
    rows = [int(name.split()[0][1:]) for name in figure["layout"]["yaxis"]["ticktext"]]
    assert np.count_nonzero(np.diff(y[rows])) == 2
    assert figure["data"][0]["z"] == pytest.approx(np.corrcoef((x - x.mean(axis=0))[rows]), abs=0.006)


def test_gene_sets_and_hazard_ratios(tmp_path, report_of):
    x, y = shifted(shift=3)
    lines = ("\t".join([f"<b>{at}%source", "", *(f"f{at + k}" for k in range(5))]) for at in range(0, 50, 5))
    (gmt := tmp_path / "sets.gmt").write_text("\n".join(lines))
    data = write_study(tmp_path, x, y=np.arange(40) + 30 * (1 - y), dead=[1] * 40)
    sets = {"use": "test.gene_sets", "gmt": gmt, "top": 5}
    report = report_of(data | {"response_type": "survival", "event": "dead"}, "test.cox", sets)
    assert report.tables["Most significant sets"][1][:3] == ["<b>0", "5", "up"]
    assert report.tables["Sets among the top 5 features"][1][:2] == ["<b>0", "5"]
    assert float(report.tables["Most significant features"][1][3]) > 1
    assert "gmt = sets.gmt" in report.text
    assert str(tmp_path) not in report.text
