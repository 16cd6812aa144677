import json
import logging
import socket
import threading
import time
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import psutil
import pytest
from mlflow.exceptions import MlflowException

import widefold
from support import command, names, shifted, workflow_of, write_study
from widefold.cli.display import display
from widefold_plugins.tracking.observer import Recorder
from widefold_plugins.tracking.store import Store

X, Y = shifted()
BATCH = np.arange(len(X)) // 20 + 1
EITHER = {"either": [{"use": "screen.f"}, {"use": "screen.wls"}]}


@pytest.fixture(autouse=True)
def own_settings(monkeypatch):
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    """A folder with a run in `out`, logged to the default store."""
    folder = tmp_path_factory.mktemp("tracked")
    data = write_study(folder, X, y=["a[1]" if k else "a(1)" for k in Y], batch=BATCH)
    workflow = workflow_of(data, "batch.mean", EITHER, "classify.dwd", permutations=19)
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        widefold.run(workflow, out="out", track=True, experiment="tissues", run_name="first")
    return folder


def logged(folder, experiment="tissues"):
    client = mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    return client, {run.info.run_name: client.get_run(run.info.run_id) for run in runs}


def test_a_run_is_logged_to_the_local_store(tracked):
    client, runs = logged(tracked)
    run = runs["first"]
    assert run.info.status == "FINISHED"
    assert run.data.metrics["permutation_p"] == 0.05
    assert "seconds.steps.screen.f" in run.data.metrics
    assert sum(key.startswith("recall.") for key in run.data.metrics) == 2
    assert run.data.params["step.1.use"] == "batch.mean"
    digests = {given.dataset.name: given.dataset.digest for given in run.inputs.dataset_inputs}
    assert digests.keys() == {"matrix.tsv", "samples.csv"}
    assert run.data.tags["inputs.matrix.sha256"].startswith(digests["matrix.tsv"])
    files = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert {"model.widefold", "report.html", "summary.json"} <= files


def test_the_logging_process_sends_no_telemetry(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "false")
    recorder = Recorder()
    assert psutil.Process(recorder._process.pid).environ()["MLFLOW_DISABLE_TELEMETRY"] == "true"
    recorder.cancel()


def test_every_view_shows_the_one_verdict(tracked):
    verdict = json.loads((tracked / "out/summary.json").read_text())["verdict"]
    run = logged(tracked)[1]["first"]
    assert (run.data.tags["verdict"], run.data.metrics["verdict.supported"]) == (verdict["headline"], 1)
    assert verdict["headline"] in (tracked / "out/report.html").read_text()
    results = widefold.run(workflow_of({"response": "y"}, "classify.lda"), matrix=X, samples={"y": Y})
    for view in (display(results), results._repr_html_()):
        assert results.summary["verdict"]["headline"] in view


def test_each_alternative_is_a_child_run(tracked):
    _, runs = logged(tracked)
    alternatives = json.loads((tracked / "out/summary.json").read_text())["alternatives"]
    assert runs.keys() == {"first", "screen.f", "screen.wls"}
    for alternative in alternatives:
        child = runs[alternative["name"]].data
        assert child.tags["mlflow.parentRunId"] == runs["first"].info.run_id
        assert child.metrics["log_loss"] == alternative["metrics"]["log_loss"]


def test_the_registered_model_predicts_what_widefold_does(tracked, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tracked}/mlflow.db")
    monkeypatch.setenv("MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "false")
    client, runs = logged(tracked)
    mlflow.register_model(f"runs:/{runs['first'].info.run_id}/model", "tissue")
    model = mlflow.pyfunc.load_model("models:/tissue/1")
    frame = pd.DataFrame(X, names("s", len(X)), names("f", X.shape[1])).assign(batch=BATCH)
    expected = widefold.load_model(tracked / "out").predict(tracked / "matrix.tsv", tracked / "samples.csv")
    pd.testing.assert_frame_equal(model.predict(frame.iloc[:, ::-1]), pd.DataFrame(expected))
    unnamed = frame.reset_index(drop=True)[5:6]
    assert model.predict(unnamed)["p_a[1]"][0] == pytest.approx(expected["p_a[1]"][5])

    with pytest.raises(MlflowException, match="'3' is new"):
        model.predict(frame.assign(batch=3))
    assert len(model.predict(frame.assign(batch=3), params={"unseen": "leave"})) == len(X)
    with pytest.raises(MlflowException, match="needs a column 'batch'"):
        model.predict(frame.drop(columns="batch"))
    with pytest.raises(MlflowException, match="with the columns named"):
        model.predict(X)
    place = Path(client.get_logged_model(model.model_id).artifact_location.removeprefix("file://"))
    assert not {file.suffix for file in place.rglob("*")} & {".pkl", ".py"}


def test_track_logs_a_folder_under_other_names(tracked):
    process = command("track", "out", "--experiment", "later", "--run-name", "again", cwd=tracked)
    assert process.returncode == 0
    assert logged(tracked, "later")[1]["again"].info.run_id in process.stdout
    assert command("track", ".", cwd=tracked).returncode == 2


def test_a_store_that_another_run_has_just_made_is_kept(tracked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mlflow.db").write_bytes((tracked / "mlflow.db").read_bytes())
    (scratch := tmp_path / "scratch").mkdir()
    (scratch / "mlflow.db").write_text("this run's own draft")
    assert Store(scratch).client().get_experiment_by_name("tissues")


def test_a_dead_server_loses_nothing(tmp_path, monkeypatch, caplog):
    with socket.socket() as refusing, caplog.at_level(logging.WARNING, "widefold"):
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        workflow = workflow_of(write_study(tmp_path, X, y=Y), "screen.f")
        widefold.run(workflow, out=tmp_path / "out", track=True)
    assert f"widefold track {tmp_path / 'out'}" in caplog.text
    assert (tmp_path / "out/summary.json").exists()


@contextmanager
def server_that_hangs(on, monkeypatch):
    """Agrees to every request until one's path has this text. Gives the times at which it hung."""
    info = {"run_id": "7" * 32, "experiment_id": "1", "artifact_uri": "mlflow-artifacts:/1/7/artifacts"}
    run = {"info": info | {"lifecycle_stage": "active"}}
    answer = json.dumps({"experiment": {"experiment_id": "1"}, "run": run, "run_info": run["info"]}).encode()
    hung, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if on in self.path:
                hung.append(time.monotonic())
                finished.wait()
                return
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer)

        do_POST = do_PUT = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        try:
            yield hung
        finally:
            finished.set()
            server.shutdown()


def test_a_server_that_hangs_in_an_upload_is_given_up(tracked, monkeypatch):
    with server_that_hangs("report.html", monkeypatch) as hung:
        with pytest.raises(widefold.PluginError, match="does not answer"):
            Recorder().record(tracked / "out")
        assert time.monotonic() - hung[0] < 10


def test_a_run_counts_as_logged_without_its_model(tracked, monkeypatch):
    with server_that_hangs("logged-models", monkeypatch):
        said = Recorder().record(tracked / "out")
    assert said.startswith(f"Logged to MLflow as run {'7' * 32}")
    assert "model could not be logged" in said
