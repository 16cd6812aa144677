import numpy as np
import pytest
from scipy import stats

import widefold
from designed import column, time_course
from support import data_of, shifted, workflow_of, write_study
from widefold import InputError
from widefold.scaffold.workflow import write_workflow
from widefold_plugins.test.f import FTest
from widefold_plugins.test.moderated import Moderated

X, SHEET, _ = time_course(seed=1, genes=200, changed=40)


def contrast(found, name, heading):
    table = found.other_tables["contrasts"]
    rows = table["contrast"] == name
    return table[heading][rows][np.argsort([int(feature[1:]) for feature in table["feature"][rows]])]


# From limma 3.54.1, for the first gene: the effect, its standard error, p, and treat's p for 1.2-fold.
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("B:2 - A:2", [2.96686640749, 0.39112385163, 1.10364938227e-06, 1.93752713222e-06]),
        ("(b:2-b:0) - (a:2-a:0)", [2.36804036657, 0.553132655543, 0.000573683189911, 0.000885549370955]),
        ("time[2] - 1", [0.388773220933, 0.276566327771, 0.178945270785, 0.343499759353]),
        (
            "(A:2 + B:2) / 2 - 0.5 * A:1 - B:1/2",
            [0.388773220933, 0.276566327771, 0.178945270785, 0.343499759353],
        ),
    ],
)
@pytest.mark.parametrize("design", [{"design": "line * time"}, {"design": "line / time", "coding": "step"}])
def test_agrees_with_limma(design, text, expected):
    plain, least = (
        Moderated(**design, contrasts=text, fold_change=fold, calibrate=False).test(data_of(X, sheet=SHEET))
        for fold in (1, 1.2)
    )
    ours = [contrast(plain, text, heading)[0] for heading in ("effect", "se", "p")]
    assert [*ours, contrast(least, text, "p")[0]] == pytest.approx(expected, rel=1e-9)


def test_levels_may_hold_signs():
    sheet = {"kind": np.repeat(["+/+", "T-CIS", "T"], 6)}
    found = FTest(design="kind", contrasts=["T-CIS-T", "T - +/+"]).test(data_of(X, sheet=sheet))
    assert contrast(found, "T-CIS-T", "effect") == pytest.approx(X[6:12].mean(axis=0) - X[12:].mean(axis=0))
    assert contrast(found, "T - +/+", "effect") == pytest.approx(X[12:].mean(axis=0) - X[:6].mean(axis=0))


def test_each_contrast_is_tested_within_or_between_groups():
    subject = np.arange(18) % 3 + 3 * (np.arange(18) // 9)
    data = data_of(X, group=subject, sheet=SHEET)
    found = FTest(design="line * time", contrasts="all pairs").test(data)
    assert [one["contrast"] for one in found.summary["contrasts"]] == ["B - A", "1 - 0", "2 - 0", "2 - 1"]
    means = np.array([X[subject == one].mean(axis=0) for one in range(6)])
    assert contrast(found, "B - A", "p") == pytest.approx(stats.ttest_ind(means[:3], means[3:]).pvalue)
    change = X[SHEET["time"] == 2] - X[SHEET["time"] == 1]
    assert contrast(found, "2 - 1", "effect") == pytest.approx(change.mean(axis=0))
    with pytest.raises(InputError, match="mixes"):
        FTest(design="line * time", contrasts="B:2 - A:2").check(data)


def test_with_two_classes_the_fold_change_decides_the_calls():
    data = data_of(*shifted(shift=1.5, marked=20))
    plain, least = Moderated().test(data), Moderated(fold_change=2, contrasts="c1 - c0").test(data)
    assert least.summary["called"] < 10 < plain.summary["up"]
    assert column(least, "p") == pytest.approx(contrast(least, "c1 - c0", "p"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"contrasts": "C - A"}, "levels are 'A', 'B'"),
        ({"contrasts": "B + A"}, "add up to zero"),
        ({"contrasts": "B - B"}, "is zero"),
        ({"contrasts": "B - A / 0"}, "not a contrast"),
        ({"contrasts": "B(A)"}, "not a contrast"),
        ({"contrasts": ""}, "not a contrast"),
        ({"fold_change": 2}, "Add contrasts"),
    ],
)
def test_bad_contrasts_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        FTest(design="line * time", **settings).check(data_of(X, sheet=SHEET))


def test_three_classes_get_all_pairs_from_the_recipe(tmp_path):
    x, y = shifted(n=60, class_count=3, shift=3)
    section = write_study(tmp_path, x, y=np.array(list("ABC"))[y])
    files = {role: tmp_path / section[role] for role in ("matrix", "samples")}
    step = write_workflow(tmp_path / "workflow.toml", files | {"response": "y"}).steps[-1].settings
    results = widefold.run(workflow_of(section, step | {"alpha": 0.001}))
    counts = [
        (one["contrast"], one["up"], one["down"]) for one in results.summary["analyses"][0]["contrasts"]
    ]
    assert counts == [("B - A", 5, 0), ("C - A", 5, 0), ("C - B", 5, 5)]
    assert list(results.frame("contrasts")) == ["feature", "contrast", "effect", "se", "p", "q"]
