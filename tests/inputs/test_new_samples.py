"""A saved model knows when not to answer, fills a few gaps, and crosses to another platform."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import widefold
from support import names, workflow_of
from widefold import InputError
from widefold.model.profile import Profile

WIDTH = 300
BASE = np.random.default_rng(1).normal(8, 1.5, WIDTH)
DEFAULT = (
    "normalize.winsorize",
    "normalize.standardize",
    "screen.f",
    {"use": "size.top", "k": 12},
    "classify.lda",
)


def draw(y, seed):
    x = BASE + np.random.default_rng(seed).normal(0, 0.5, (len(y), WIDTH))
    x[:, :12] += np.asarray(y)[:, None]
    return pd.DataFrame(x, names(f"s{seed}-", len(y)), names("g", WIDTH))


def trained(x, *steps, sheet=None, **data):
    workflow = workflow_of({"response": "y", **data}, *steps)
    return widefold.run(
        workflow, matrix=x, samples={"sample": x.index, "y": Y, **(sheet or {})}, jobs=1
    ).model


def counts(y, seed):
    return (2 ** draw(y, seed)).round()


Y = np.arange(60) % 2
TRAIN, NEW = draw(Y, 2), draw(Y, 3)


@pytest.fixture(scope="module")
def model():
    return trained(TRAIN, *DEFAULT)


def accuracy(table, y=Y):
    return np.mean(table["predicted"] == y.astype(str))


def test_honest_samples_pass_together_alone_or_by_class(model):
    together = model.predict(NEW)
    assert set(together["flag"]) == {""}
    for rows in (Y == 0, Y == 1, [0], [1]):
        for features in (NEW.columns, model.features[model.needed]):
            assert model.predict(NEW.iloc[rows][features])["p_1"] == pytest.approx(together["p_1"][rows])


FAULTS = {
    "ln": NEW * np.log(2),
    "shifted": NEW + 1,
    "raw": 2**NEW,
    "scrambled": NEW.set_axis(NEW.columns[::-1], axis=1),
    "dead": NEW * 0,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_cohort_is_refused_and_a_faulty_sample_is_withheld(model, fault):
    with pytest.raises(InputError, match="--align cohort"):
        model.predict(FAULTS[fault])
    table = model.predict(pd.concat([FAULTS[fault][:3], NEW[3:]]))
    assert [bool(flag) for flag in table["flag"]] == [True] * 3 + [False] * 57
    assert (table["predicted"][0], np.isnan(table["p_1"][0])) == ("", True)
    assert table["p_1"][3:] == pytest.approx(model.predict(NEW)["p_1"][3:])


def test_a_shift_too_small_to_show_in_one_sample_shows_in_the_cohort(model):
    moved = NEW + np.resize([0.55, -0.55], WIDTH)
    assert model.predict(moved[:1])["flag"][0] == ""
    with pytest.raises(InputError, match="means are"):
        model.predict(moved)


def test_centred_data_shows_scrambled_ids_by_its_correlations():
    random = np.random.default_rng(0)
    shared = random.normal(size=(120, 3)) @ random.normal(0, 0.4, (3, WIDTH))
    model, new = trained(TRAIN - BASE + shared[:60], *DEFAULT), NEW - BASE + shared[60:]
    assert not any(model.predict(new)["flag"])
    with pytest.raises(InputError, match="rise and fall together"):
        model.predict(new.set_axis(new.columns[::-1], axis=1), align="cohort")


def test_empty_and_shallow_libraries_are_withheld_and_estimated_counts_are_not():
    model, new = trained(counts(Y, 2), "normalize.filter", "normalize.cpm", *DEFAULT), counts(Y, 3)
    assert accuracy(model.predict(new * 0.937)) > 0.9
    new.iloc[0], new.iloc[1], new.iloc[2], new.iloc[3, 5] = 0, (new.iloc[1] / 500).round(), np.nan, -4
    flags = model.predict(new)["flag"]
    assert (
        "0 counts" in flags[0]
        and "counts" in flags[1]
        and "missing" in flags[2]
        and "not a count" in flags[3]
    )
    assert not any(flags[4:])


def test_a_little_of_the_weight_is_filled_and_much_is_not(model, caplog):
    first, *_ = needed = model.features[model.needed]
    expected = model.predict(NEW.assign(**{first: TRAIN[first].mean()}))["p_1"]
    for lacking in (NEW.drop(columns=first), NEW.assign(**{first: np.nan})):
        caplog.clear()
        assert model.predict(lacking)["p_1"] == pytest.approx(expected)
        assert "typical of training" in caplog.text
    with pytest.raises(InputError, match="lacks 6 of the 12"):
        model.predict(NEW.drop(columns=needed[:6]))
    holed = NEW.copy()
    holed.loc[holed.index[0], needed[:6]] = np.nan
    assert ["weight" in flag for flag in model.predict(holed)["flag"][:2]] == [True, False]


def test_a_levelled_model_needs_only_its_steady_features_and_fills_at_the_samples_level():
    model = trained(TRAIN, "normalize.level", *DEFAULT)
    needed = model.features[model.needed]
    assert len(needed) <= WIDTH / 2 + 12
    assert model.predict(NEW[needed] + 3)["p_1"] == pytest.approx(model.predict(NEW)["p_1"])
    lacking = NEW.drop(columns="g0")
    assert model.predict(lacking + 3)["p_1"] == pytest.approx(model.predict(lacking)["p_1"])


def test_alignment_crosses_platforms_with_another_mix_of_classes(model):
    y, random = 1 * (np.arange(80) >= 12), np.random.default_rng(0)
    other = draw(y, 4) * random.uniform(0.5, 2, WIDTH) + random.normal(0, 3, WIDTH)
    other.iloc[-1] *= 30
    table = model.predict(other, align="cohort")
    assert accuracy(table, y) > 0.95 and "own cohort" in table["flag"][-1]
    with pytest.raises(InputError, match="at least 10"):
        model.predict(other[:5], align="cohort")


def test_features_are_matched_by_an_annotation_on_either_side(model, tmp_path):
    expected, symbols = model.predict(NEW)["p_1"], names("SYM", WIDTH)
    probes = pd.concat([(NEW - 1).add_suffix("a"), (NEW + 1).add_suffix("b")], axis=1)
    table = {"probe": probes.columns, "gene": [*NEW.columns] * 2}
    assert model.predict(probes, match="Gene", annotations=table)["p_1"] == pytest.approx(expected)
    pd.DataFrame({"id": NEW.columns, "symbol": symbols}).to_csv(tmp_path / "genes.csv", index=False)
    knowing = trained(TRAIN, *DEFAULT, annotations=str(tmp_path / "genes.csv"))
    assert knowing.predict(NEW.set_axis(symbols, axis=1), match="symbol")["p_1"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"unseen": "leeve"}, "'refuse', 'adjust' or 'leave'"),
        ({"unseen": "adjust"}, "this one does not"),
        ({"align": "yes"}, "'cohort'"),
        ({"prevalence": 5}, "less than 1"),
        ({"anyscale": True}, "Did you mean 'any_scale'"),
        ({"match": "symbol"}, "has an annotation"),
    ],
)
def test_options_are_checked(model, options, cause):
    with pytest.raises(InputError, match=cause):
        model.predict(NEW, **options)


def test_the_served_model_takes_the_options_and_batches_that_became_numbers():
    from widefold_plugins.tracking.pyfunc import Predictor

    plates = np.repeat(["01", "02"], 30)
    served = Predictor(trained(TRAIN, "batch.mean", *DEFAULT, sheet={"plate": plates}, batch="plate"))
    options = {"prevalence": 0.1, "explain": True, "unseen": "Leave", "align": ""}
    expected = pd.DataFrame(served.model.predict(NEW, {"sample": NEW.index, "plate": plates}, **options))
    pd.testing.assert_frame_equal(served.predict(NEW.assign(plate=plates.astype(int)), options), expected)


def test_a_model_without_a_profile_is_checked_by_what_its_steps_know(model):
    old = replace(model, profile=Profile.of_state(model))
    assert not any(old.predict(NEW)["flag"])
    with pytest.raises(InputError, match="unlike"):
        old.predict(FAULTS["ln"])


def test_a_rare_class_that_stands_far_apart_is_answered():
    y = 1 * (np.arange(150) < 6)
    x = draw(8 * y, 5)
    sheet = {"sample": x.index, "y": y}
    model = widefold.run(workflow_of({"response": "y"}, *DEFAULT), matrix=x, samples=sheet, jobs=1).model
    assert set(model.predict(draw([8] * 12, 6))["predicted"]) == {"1"}


def test_a_file_of_one_empty_sample_gets_a_flag():
    steps = "normalize.level", "normalize.impute", "batch.mean", *DEFAULT
    model = trained(TRAIN, *steps, sheet={"plate": np.arange(60) // 30}, batch="plate")
    table = model.predict(NEW[:1] * np.nan, {"sample": NEW.index[:1], "plate": [0]}, explain=True)
    assert (table["predicted"][0], table["flag"][0]) == ("", "every value is missing")
