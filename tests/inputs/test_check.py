"""`widefold check`, and the messages for a faulty workflow."""

import re

import numpy as np
import pytest

from support import command, shifted, write_study
from widefold import InputError
from widefold.engine.check import check_workflow
from widefold.study.reading import Given
from widefold.workflow.loading import read_workflow

WORKFLOW = """seed = 1
[data]
matrix = "matrix.tsv"
samples = "samples.csv"
response = "y"
batch = "batch"
[[step]]
use = "screen.f"
[[step]]
use = "size.top"
tune.k = [2, 5]
[[step]]
use = "classify.dwd"
[validate]
repeats = 2
permutations = 10
"""
X, Y = shifted(n=20, p=40)


def saved(folder, workflow=WORKFLOW, x=X, **columns):
    write_study(folder, x, **{"y": Y, "batch": ["a"] * 8 + ["b"] * 12} | columns)
    (folder / "study.toml").write_text(workflow, encoding="utf-8")
    return folder / "study.toml"


def test_check_describes_the_study_and_writes_nothing(tmp_path):
    x = np.exp(X + 3).round()
    x[2], x[:, 7] = x[0], 4
    process = command("check", saved(tmp_path, x=x), cwd=tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    text = " ".join(process.stdout.split())
    # Two candidates on 15 training sets in each repeat; then on its 10 inner sets, and one on its 5 outer.
    fits = 2 * 15 * 2 + 10 * 2 * (2 * 10 + 5)
    for fact in ["20 samples, 40 features", "Assay counts", "Missing values none", "Constant features 1"]:
        assert fact in text
    for fact in ["samples s0 = s2", "Classes 0: 10, 1: 10", "batch 0 1 a 4 4 b 6 6", f"Fits {fits},"]:
        assert fact in text
    assert re.search(r"Memory about 0.3 GB, with \d+ threads? Time about 0:0\d:\d\d ", text)
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"batch": Y}, "batch determines class"),
        ({"x": np.where(X[3, 4] == X, np.nan, X)}, "sample 's3', feature 'f4'. Put a normalize.impute"),
        ({"y": [2, *Y[1:]]}, "the class '2'"),
        (
            {"workflow": WORKFLOW.replace("= 10", "= 1000000").replace("[2, 5]", str([*range(1, 20)]))},
            "fits, past the limit",
        ),
    ],
)
def test_check_refuses_what_a_run_would(tmp_path, plugins, changes, cause):
    with pytest.raises(InputError, match=cause):
        list(check_workflow(read_workflow(saved(tmp_path, **changes), plugins), plugins, Given()))


def test_check_describes_the_data_before_it_refuses_the_plan(tmp_path, plugins):
    workflow = read_workflow(saved(tmp_path, x=np.where(np.arange(40) < 2, np.nan, X)), plugins)
    assert "40 (5.00%)" in next(check_workflow(workflow, plugins, Given()))


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (
            "size.top",
            "size.tops",
            "step 2: there is no method 'size.tops'. Did you mean 'size.top'? The size",
        ),
        (
            "classify.dwd",
            "dwd",
            "step 3: there is no method 'dwd'. Did you mean one of 'batch.dwd', 'classify",
        ),
        ("tune.k", "tune.kk", "step 2: size.top: there is no parameter 'kk'. Did you mean 'k'? Allowed: 'k'"),
        ("[2, 5]", "[0, 5]", "step 2: size.top: k = 0 is not valid: it should be greater than"),
        ("response", "respons", "[data] there is no setting 'respons'. Did you mean 'response'? Allowed:"),
        ("repeats = 2", "seed = 2", "It belongs at the top of the file"),
        ("[validate]\n", "", "no parameter 'repeats'. It belongs under [validate]"),
        ("repeats = 2", 'folds = "loo"', "folds = 'loo' is not valid: it should be a valid integer, or"),
        ('"matrix.tsv"', "3", "[data] matrix = 3 is not valid"),
        ("[[step]]", "[[steps]]", "there is no setting 'steps'. Start each step with the line [[step]]"),
        ("[[step]]", "[step]", "Start each step with [[step]]"),
        ("matrix.tsv", r"C:\Users\matrix.tsv", "Write a path with /"),
        ('"y"', "y", "The line is: 'response = y'. Put text in quotation marks"),
        ('"y"', "\u201cy\u201d", "straight quotation marks"),
        ("seed = 1", "seed = " + "[" * 5000, "nested too deeply"),
        ("seed = 1", "#" * 10**6, "past the limit of 1,000,000 characters"),
        ('"screen.f"', '"classify.dwd"', "size.top cannot follow classify.dwd"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_workflow_is_explained(tmp_path, plugins, right, wrong, cause):
    with pytest.raises(InputError, match=f"study.toml: .*{re.escape(cause)}"):
        read_workflow(saved(tmp_path, WORKFLOW.replace(right, wrong)), plugins)
