"""What users stored with a release opens, and gives what it gave. store.py made the files."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import widefold
from support import command
from widefold.model.file import write_model

STORED = Path(__file__).with_name("format-1")
PREDICTIONS = json.loads((STORED / "predictions.json").read_text())
SUMMARY = json.loads((STORED / "run/summary.json").read_text())


def place_of(name):
    return STORED / "run" if name == "run" else STORED / f"models/{name}.widefold"


def assert_predicts_as_it_did(model, name):
    table = model.predict(STORED / PREDICTIONS[name]["matrix"], STORED / "new-samples.csv")
    assert [column for column in table if column != "flag"] == list(PREDICTIONS[name]["table"])
    assert_holds({key: column.tolist() for key, column in table.items()}, PREDICTIONS[name]["table"], 1e-10)


def assert_holds(found, expected, tolerance):
    """All that was stored is there. More may have been added."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, tolerance)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair, tolerance)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance)
    else:
        assert found == expected


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_stored_model_predicts_what_it_did_even_when_saved_again(name, tmp_path):
    assert_predicts_as_it_did(model := widefold.load_model(place_of(name)), name)
    with (tmp_path / "again").open("wb") as file:
        write_model(model, file)
    assert_predicts_as_it_did(widefold.load_model(tmp_path / "again"), name)


def test_the_stored_workflow_runs_as_it_was_written(tmp_path):
    """Its folds are drawn in another way now, so only what does not come from them is compared."""
    results = widefold.run(STORED / "workflow.toml", out=tmp_path / "run")
    for section in ("step", "validate", "seed"):
        assert_holds(results.summary["workflow"][section], SUMMARY["workflow"][section], 0)
    assert_holds(results.summary, {key: SUMMARY[key] for key in ("data", "batch")}, 1e-6)
    for file in STORED.glob("run/*.csv"):
        now, then = pd.read_csv(tmp_path / "run" / file.name), pd.read_csv(file)
        assert (len(now), set(then) - set(now)) == (len(then), set())
    pd.testing.assert_frame_equal(results.pca, pd.read_csv(STORED / "run/pca.csv"), rtol=1e-6)


def test_the_stored_summary_opens_whole():
    stored = {key: value for key, value in SUMMARY.items() if key != "format"}
    assert_holds(widefold.read_summary(STORED / "run").model_dump(mode="json"), stored, 0)


def test_the_stored_run_is_tracked(tmp_path):
    import mlflow

    assert command("track", STORED / "run", cwd=tmp_path).returncode == 0
    client = mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("widefold").experiment_id])
    metrics = {run.info.run_name: run.data.metrics for run in runs}
    assert metrics.keys() == {"workflow", "screen.f", "screen.mv"}
    assert metrics["workflow"]["auc"] == SUMMARY["metrics"]["auc"]
    assert metrics["workflow"]["auc_low"] == SUMMARY["intervals"]["auc"][0]


def test_resuming_leaves_the_stored_run_alone(tmp_path):
    shutil.copytree(STORED / "run", tmp_path / "run")
    process = command("run", STORED / "workflow.toml", "--out", "run", "--resume", "--no-track", cwd=tmp_path)
    assert (process.returncode, "nothing to resume" in process.stdout) == (0, True), process.stderr
    assert (tmp_path / "run/summary.json").read_bytes() == (STORED / "run/summary.json").read_bytes()
