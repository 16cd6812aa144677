import re
import subprocess
import sys

import pandas as pd
import pytest

import widefold
from support import ROOT, names, shifted, workflow_of

X, Y = shifted()
FRAME = pd.DataFrame(X, names("s", len(X)), ["<script>", *names("f", X.shape[1] - 1)])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    steps = "pca.spherical", "screen.f", {"use": "size.top", "k": 5}, "classify.dwd", "test.moderated"
    sheet = pd.DataFrame({"y": ["<b>" if k else "a" for k in Y]}, FRAME.index)[::-1]
    workflow = workflow_of({"response": "y"}, *steps, permutations=19)
    return widefold.run(workflow, matrix=FRAME, samples=sheet, out=tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("name", ["features", "predictions", "pca", "tests"])
def test_the_frames_are_the_files(results, name):
    frame = getattr(results, name)
    pd.testing.assert_frame_equal(
        frame, pd.read_csv(results.folder / f"{name}.csv", dtype=dict(frame.dtypes))
    )


def test_metrics_come_with_their_intervals(results):
    summary = results.summary
    assert list(results.metrics.loc["auc"]) == [summary["metrics"]["auc"], *summary["intervals"]["auc"]]
    assert results.metrics.loc["permutation_p", "value"] == 0.05


def test_a_table_that_the_workflow_lacks_is_explained(results):
    with pytest.raises(AttributeError, match="takes a cluster step"):
        _ = results.clusters


def test_a_notebook_shows_names_as_text(results):
    page = results._repr_html_()
    assert "&lt;script&gt;" in page
    assert "recall of &lt;b&gt;" in page
    assert "<script>" not in page
    assert len(repr(results)) < 200


def test_pandas_is_not_imported_until_a_frame_is_wanted():
    code = "import sys, widefold.results.results; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_manuals_examples_run():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec("".join(examples), namespace := {})
    assert list(namespace["results"].predict(namespace["x"][-2:])["predicted"]) == ["tumor", "tumor"]
