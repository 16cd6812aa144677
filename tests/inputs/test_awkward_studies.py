"""Values and designs that break other tools, through a whole run."""

import numpy as np
import pytest

import widefold
from support import shifted, workflow_of
from widefold import InputError

X, Y = shifted(n=24, p=40)
BATCH = np.arange(24) // 12
TOP = {"use": "size.top", "k": 5}
STEPS = "screen.f", TOP, "classify.mean_difference"


def run(x, *steps, y=Y, folds=5, **columns):
    workflow = workflow_of({"response": "y", **{role: role for role in columns}}, *steps, folds=folds)
    return widefold.run(workflow, matrix=x, samples={"y": y, **columns}, jobs=1)


def changed(rows, column, value):
    x = X.copy()
    x[rows, column] = value
    return x


def scores(results):
    table = results.tables["features"]
    return table["score"][np.argsort(table["feature"].astype(int))]


def test_a_missing_value_and_the_log_of_a_negative_name_their_cell():
    with pytest.raises(InputError, match=r"sample '3', feature '7'.*normalize\.impute"):
        run(changed(3, 7, np.nan), *STEPS)
    with pytest.raises(InputError, match=r"'3'.*'7'|'7'.*'3'"):
        run(np.exp(changed(3, 7, -99) + 10) - 1, "normalize.log", *STEPS)


def test_constant_features_give_finite_output_and_are_not_selected():
    x = changed(slice(None), slice(10, 12), 3.0)
    x[0, 11], x[:12, 12] = 4.0, 3.0
    results = run(
        x, "batch.mean", "normalize.standardize", "screen.f", TOP | {"k": 40}, STEPS[2], batch=BATCH
    )
    table = results.tables["features"]
    assert np.isfinite(table["score"]).all()
    assert np.isfinite(results.tables["predictions"]["p_1"]).all()
    assert table["feature"][~table["selected"]].tolist() == ["10"]


@pytest.mark.parametrize("screen", ["screen.f", "screen.mv"])
def test_a_feature_with_no_variance_within_classes_is_first(screen):
    assert run(changed(slice(None), 30, Y), screen, TOP).tables["features"]["feature"][0] == "30"


def test_type_and_offset_do_not_change_the_scores():
    whole = (X * 16).round()
    expected = scores(run(whole, *STEPS))
    for x in (whole.astype("i2"), whole.astype("f4"), whole + 1e12):
        assert scores(run(x, *STEPS)) == pytest.approx(expected, rel=1e-6)


def test_copies_are_reported_and_share_a_fold():
    results = run(np.vstack([X[:12], X[:12]]), *STEPS)
    table = results.tables["predictions"]
    folds = table["fold"][np.argsort(table["sample"].astype(int))]
    assert np.array_equal(folds[:12], folds[12:])
    assert any("copies" in note and "'0 = 12'" in note for note in results.warnings)


def test_a_batch_of_one_sample_is_not_adjusted():
    with pytest.raises(InputError, match="'alone'"):
        run(X, "batch.mean", *STEPS, batch=["alone", *BATCH[1:]])


def test_a_test_fold_may_lack_a_batch():
    results = run(X, "batch.mean", *STEPS, batch=["few"] * 3 + ["many"] * 21)
    assert results.summary["metrics"]["accuracy"] > 0.8


def test_a_batch_that_determines_the_class_is_refused_with_the_table():
    with pytest.raises(InputError, match=r"batch determines class(?s:.*)a +12 +0\n +b +0 +12"):
        run(X, *STEPS, batch=np.array(["a", "b"])[Y])


def test_a_class_smaller_than_the_folds_is_split_or_named():
    table = run(X, *STEPS, y=["rare"] * 2 + list(Y[2:])).tables["predictions"]
    assert len(set(table["fold"][table["truth"] == "rare"])) == 2
    with pytest.raises(InputError, match="the class 'rare'"):
        run(X, *STEPS, y=["rare", *Y[1:]])


def test_few_uneven_groups_are_split_or_refused():
    group = np.repeat(list("abcd"), [14, 2, 5, 3])
    table = run(X, *STEPS, y=np.isin(group, ["b", "d"]), group=group).tables["predictions"]
    assert sorted(np.unique(table["fold"], return_counts=True)[1]) == [2, 3, 5, 14]
    with pytest.raises(InputError, match="more than one group"):
        run(X, *STEPS, y=group == "b", group=group)


def test_a_size_past_the_features_takes_all_and_says_so():
    results = run(X, "screen.f", TOP | {"k": 500}, STEPS[2])
    assert results.summary["signature_size"] == 40
    assert any(note.startswith("size.top") for note in results.warnings)


def test_an_empty_selection_gives_the_prevalence_in_validation_and_in_the_model():
    class Nothing(widefold.SizeRule):
        name = "size.nothing"

        def sizes(self, ranking):
            return np.zeros(len(ranking.labels), int)

    class Plugin:
        widefold_methods = widefold.hook(lambda self: [Nothing])

    workflow = workflow_of({"response": "y"}, "screen.f", "size.nothing", STEPS[2])
    results = widefold.run(workflow, matrix=X, samples={"y": [0, 0, 1] * 8}, plugins=[Plugin()], jobs=1)
    assert results.model.predict(X)["p_1"] == pytest.approx(1 / 3)
    assert results.predictions["p_1"].tolist() == pytest.approx([1 / 3] * 24)
    assert any("No feature is selected" in note for note in results.warnings)
