import json

import numpy as np
import pytest

import widefold
from support import command, names, read_csv, shifted, workflow_of, write_matrix, write_sheet, write_study

WORKFLOW = """
[data]
matrix = "matrix.tsv"
samples = "samples.csv"
response = "y"
batch = "batch"

[[step]]
use = "batch.mean"

[[step]]
use = "pca.spherical"

[[step]]
use = "screen.f"

[[step]]
use = "size.top"
tune.k = [5, 10]

[[step]]
use = "classify.dwd"

[validate]
repeats = 2
permutations = 19
"""
X, Y = shifted(shift=3)
X = X + 6
BATCH = np.repeat(["north", "south"], 20)


def lay_out(folder):
    write_study(folder, X, y=np.where(Y, "=ill", "well"), batch=BATCH)
    (folder / "study.toml").write_text(WORKFLOW)
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = lay_out(tmp_path_factory.mktemp("run"))
    process = command("run", "study.toml", "--out", "out", "--no-track", cwd=folder)
    assert process.returncode == 0, process.stderr
    return folder, process.stdout


def test_a_run_writes_its_folder_and_a_summary(finished):
    folder, said = finished
    written = {path.name for path in (folder / "out").iterdir()}
    assert written >= {"summary.json", "features.csv", "predictions.csv", "pca.csv", "model.widefold"}
    assert not any(name.startswith(".") for name in written)
    assert json.loads((folder / "out/summary.json").read_text())["permutation_p"] == 0.05
    assert list(read_csv(folder / "out/features.csv")[0])[:5] == [
        "feature",
        "score",
        "rank",
        "selected",
        "stability",
    ]
    predictions = read_csv(folder / "out/predictions.csv")
    assert len(predictions) == 80
    assert {row["truth"] for row in predictions} == {"'=ill", "well"}
    assert all(
        words in said for words in ("95% interval", "from the batch alone", "Permutation p", "Stability")
    )


def test_an_earlier_folder_is_never_overwritten(finished):
    folder, _ = finished
    before = (folder / "out/summary.json").read_bytes()
    again = command("run", "study.toml", "--out", "out", "--no-track", cwd=folder)
    assert again.returncode == 2
    assert (folder / "out/summary.json").read_bytes() == before


def test_predict_matches_features_by_id(finished, tmp_path):
    folder, _ = finished
    model = widefold.load_model(folder / "out")
    expected = model.predict(folder / "matrix.tsv", folder / "samples.csv")
    assert (expected["predicted"] == np.where(Y, "=ill", "well")).all()
    write_matrix(tmp_path / "new.tsv", X[:1, 19::-1], features=names("f", 20)[::-1])
    arguments = [folder / "out/model.widefold", "new.tsv", "--samples", folder / "samples.csv"]
    assert command("predict", *arguments, "--out", "new.csv", cwd=tmp_path).returncode == 0
    assert float(read_csv(tmp_path / "new.csv")[0]["p_well"]) == pytest.approx(expected["p_well"][0])


@pytest.mark.parametrize(
    ("x", "features", "batch", "message"),
    [
        (X[:, 3:], names("f", 200)[3:], BATCH, "lacks 3 of"),
        (2**X, None, BATCH, "another scale"),
        (X, None, ["east"] * 40, "'east' is new"),
    ],
)
def test_predict_refuses(finished, tmp_path, x, features, batch, message):
    files = (
        write_matrix(tmp_path / "new.tsv", x, features=features),
        write_sheet(tmp_path / "new.csv", batch=batch),
    )
    with pytest.raises(widefold.InputError, match=message):
        widefold.load_model(finished[0] / "out").predict(*files)


def test_a_saved_model_predicts_as_it_did(tmp_path):
    data = write_study(tmp_path, X, y=Y)
    results = widefold.run(
        workflow_of(data, "normalize.quantile", "screen.mv", "classify.dwd"), out=tmp_path / "out"
    )
    before, after = (
        model.predict(data["matrix"]) for model in (results.model, widefold.load_model(results.folder))
    )
    assert (before["p_1"] == after["p_1"]).all()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("study.toml", "matrix.tsv", "absent.tsv", "absent.tsv: cannot be opened"),
        ("study.toml", "screen.f", "screen.wsl", "Did you mean 'screen.wls'"),
        ("study.toml", "tune.k", "tune.kk", "step 4: size.top: there is no parameter 'kk'"),
        ("study.toml", "pca.spherical", "classify.dwd", "screen.f cannot follow classify.dwd"),
        ("samples.csv", "s13,", "s-13,", "Did you mean 's-13'"),
        ("matrix.tsv", repr(float(X[2, 1])), "high", "line 3, column 4"),
        ("matrix.tsv", repr(float(X[2, 1])), "NaN", "sample 's2', feature 'f1'"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(tmp_path, file, old, new, message):
    path = lay_out(tmp_path) / file
    path.write_text(path.read_text().replace(old, new))
    process = command("run", "study.toml", "--out", "out", "--no-track", cwd=tmp_path)
    assert process.returncode == 2
    assert message in process.stderr
    assert "Traceback" not in process.stderr
    assert not (tmp_path / "out").exists()
