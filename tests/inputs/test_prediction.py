"""New data that differs from the training data, and model files that are not what they should be."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import widefold
from support import names, shifted, workflow_of, write_matrix, write_sheet, write_study
from widefold import InputError
from widefold.model.file import checksum, write_model

X, Y = shifted(n=24, p=30)
X += 8
BATCH, FEATURES = np.arange(24) // 12, names("f", 30)
STEPS = "batch.mean", "screen.f", {"use": "size.top", "k": 4}, "classify.mean_difference"
STORED = Path(__file__).with_name("format-1.widefold")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("study"), X, y=Y, batch=BATCH)
    return widefold.run(workflow_of(study, *STEPS), jobs=1).model


@pytest.fixture
def predict(model, tmp_path):
    def predict(x, features=FEATURES, batch=BATCH, **options):
        matrix = write_matrix(tmp_path / "new.tsv", x, features=features)
        return model.predict(matrix, write_sheet(tmp_path / "new.csv", batch=batch), **options)["p_1"]

    return predict


def test_features_may_be_reordered_extra_or_only_those_needed(model, predict):
    assert np.array_equal(predict(X[:, ::-1], FEATURES[::-1]), expected := predict(X))
    assert np.array_equal(predict(np.c_[X, X * 1e6], [*FEATURES, *names("g", 30)]), expected)
    assert np.array_equal(predict(X[:, model.needed], FEATURES[model.needed]), expected)


@pytest.mark.parametrize(
    "layout",
    ["gene\ts0\n{long}", "s0\n{long}", "Export, final\n\ngene,s0\n{long}", "id;{names}\ns0;{values}"],
)
def test_a_single_sample_gets_the_answer_it_gets_in_company(model, predict, tmp_path, layout):
    separator = "," if "," in layout else "\t"
    long = "".join(f"{name}{separator}{value}\n" for name, value in zip(FEATURES, X[0], strict=True))
    text = layout.format(long=long, names=";".join(FEATURES), values=";".join(map(str, X[0])))
    (tmp_path / "one.txt").write_text(text)
    table = model.predict(tmp_path / "one.txt", {"sample": ["s0"], "batch": [0]})
    assert table["sample"].tolist() == ["s0"]
    assert table["p_1"] == pytest.approx(predict(X)[:1], rel=1e-12)


def test_a_matrix_without_its_header_is_refused(model, tmp_path):
    path = write_matrix(tmp_path / "x.tsv", X)
    path.write_text(path.read_text().partition("\n")[2])
    with pytest.raises(InputError, match="begins with the feature 'f0'"):
        model.predict(path)


def test_missing_features_are_listed(model, predict):
    renamed = np.where(np.arange(30) == model.needed[0], "other", FEATURES)
    with pytest.raises(InputError, match=f"lacks 1 of the 4 features .* 'f{model.needed[0]}'"):
        predict(X, renamed)


def test_a_needed_id_that_is_repeated_is_refused(model, predict):
    with pytest.raises(InputError, match="more than one feature has that id"):
        predict(np.c_[X[:, :1] + 1, X], [FEATURES[model.needed[0]], *FEATURES])


def test_ids_repeated_in_training_need_the_order_of_training(tmp_path):
    features = ["twin", "twin", *FEATURES[2:]]
    matrix = write_matrix(tmp_path / "x.tsv", X, features=features)
    model = widefold.run(workflow_of({}, "normalize.standardize"), matrix=matrix, jobs=1).model
    assert model.predict(matrix)["twin#2"] == pytest.approx(model.predict(X)["twin#2"])
    with pytest.raises(InputError, match="only their order tells them apart"):
        model.predict(write_matrix(tmp_path / "turned.tsv", X[:, ::-1], features=features[::-1]))


@pytest.mark.parametrize(("x", "cause"), [(2**X, "were raw values"), (X - X.mean(axis=0), "were centred")])
def test_another_scale_is_refused_unless_allowed(predict, x, cause):
    with pytest.raises(InputError, match=f"another scale.*as if these {cause}"):
        predict(x)
    assert np.isfinite(predict(x, any_scale=True)).all()


@pytest.mark.parametrize(("raw", "cause"), [(2**X, "these were logs"), ((2**X).round(), "not whole numbers")])
def test_logs_are_refused_by_a_model_of_raw_values(raw, cause):
    with pytest.raises(InputError, match=cause):
        widefold.run(workflow_of({}, "normalize.log"), matrix=raw, jobs=1).model.predict(X)


def test_a_new_batch_is_refused_unless_asked_for(model, predict):
    with pytest.raises(InputError, match="'new'"):
        predict(X, batch=["new"] * 24)
    assert np.mean(predict(X + 1, batch=["new"] * 24, unseen="adjust").round() == Y) > 0.9
    with pytest.raises(InputError, match="needs each sample's batch"):
        model.predict(X)


def test_a_missing_value_matters_only_in_a_needed_feature(model, predict):
    unneeded = np.where(np.isin(np.arange(30), model.needed), X, np.nan)
    assert np.array_equal(predict(unneeded), predict(X))
    unneeded[3, model.needed[:3]] = np.nan
    assert np.flatnonzero(np.isnan(predict(unneeded))).tolist() == [3]


def test_a_stored_model_of_format_1_still_predicts():
    """It standardizes two features, and its classes' means differ in the first alone."""
    table = widefold.load_model(STORED).predict(np.array([[1.0, 5.0], [2.9, 4.0], [3.1, 6.0], [5.0, 5.0]]))
    assert table["predicted"].tolist() == ["low", "low", "high", "high"]
    assert table["p_high"] == pytest.approx([0.0754991, 0.4687267, 0.5312733, 0.9245009])


def saved(model):
    write_model(model, file := io.BytesIO())
    return file.getvalue()


def rewritten(model, path, changes, signed):
    with zipfile.ZipFile(io.BytesIO(saved(model))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name, value in changes.items():
        if name.endswith(".npy"):
            np.save(content := io.BytesIO(), value)
            members[name] = content.getvalue()
        else:
            members["model.json"] = json.dumps(json.loads(members["model.json"]) | {name: value}).encode()
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in (members | ({"sha256": checksum(members)} if signed else {})).items():
            archive.writestr(name, member)
    return path


def test_any_array_of_the_wrong_shape_is_refused(model, tmp_path):
    assert widefold.load_model(rewritten(model, tmp_path / "m", {}, signed=False)).classes == ("0", "1")
    for number, step in enumerate(model.steps):
        for name, values in step.state.items():
            with pytest.raises(InputError, match="is damaged"):
                widefold.load_model(
                    rewritten(model, tmp_path / "m", {f"{number}/{name}.npy": values[None]}, signed=True)
                )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"needed.npy": [99]}, "is damaged"),
        ({"needed.npy": np.array([print], object)}, "is damaged"),
        ({"fill_values.npy": [1.0]}, "is damaged"),
        ({"2.columns.npy": [0.5]}, "is damaged"),
        ({"steps": []}, "is damaged"),
        ({"outcome": None}, "is damaged"),
        ({"format": 3}, "newer format"),
        ({"steps": [{"use": "os:system", "version": 1, "parameters": {}}]}, "no method"),
        ({"steps": [{"use": "screen.f", "version": 99, "parameters": {}}]}, "version 99"),
    ],
)
def test_a_model_is_checked_even_if_its_checksum_holds(model, tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        widefold.load_model(rewritten(model, tmp_path / "m", changes, signed=True))


def test_a_model_with_a_changed_byte_is_refused_or_is_the_same(model, plugins, tmp_path):
    whole, rng, refused = saved(model), np.random.default_rng(0), 0
    for at in rng.permutation(len(whole))[:500]:
        changed = whole[:at] + bytes([whole[at] ^ rng.integers(1, 256)]) + whole[at + 1 :]
        (tmp_path / "m").write_bytes(changed if at % 10 else whole[:at])
        try:
            assert saved(widefold.load_model(tmp_path / "m", plugins)) == whole
        except InputError:
            refused += 1
    assert refused > 300
