import socket

import pytest
from mlflow import MlflowClient

from support import command, shifted, write_study
from widefold_plugins.tracking.observer import FIXED

WORKFLOW = """
data = { matrix = "matrix.tsv", samples = "samples.csv", response = "y" }
step = [{ use = "screen.f" }, { use = "classify.dwd" }]
validate = { repeats = 1, permutations = 19 }
"""


@pytest.fixture
def study(tmp_path):
    x, y = shifted()
    write_study(tmp_path, x, y=["a[1]" if k else "a(1)" for k in y])
    (tmp_path / "study.toml").write_text(WORKFLOW)
    return tmp_path


def logged_runs(folder):
    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    return client, client.search_runs([client.get_experiment_by_name("widefold").experiment_id])


def test_a_run_is_logged_to_the_local_store(study):
    assert command("run", "study.toml", cwd=study).returncode == 0
    client, (run,) = logged_runs(study)
    assert run.info.status == "FINISHED"
    assert run.data.metrics["permutation_p"] == 0.05
    assert "seconds.steps.screen.f" in run.data.metrics
    assert sum(key.startswith("recall.") for key in run.data.metrics) == 2
    assert run.data.params["step.1.use"] == "screen.f"
    assert len(run.data.tags["inputs.matrix.sha256"]) == 64
    assert "model.widefold" in {file.path for file in client.list_artifacts(run.info.run_id)}
    assert FIXED["MLFLOW_DISABLE_TELEMETRY"] == "true"


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "hangs"])
def test_a_dead_server_loses_nothing(study, listens):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        uri = f"http://127.0.0.1:{server.getsockname()[1]}"
        process = command("run", "study.toml", "--out", "out", cwd=study, MLFLOW_TRACKING_URI=uri)
    assert process.returncode == 0
    assert "widefold track out" in process.stderr
    assert (study / "out/summary.json").exists()
    if listens:
        assert command("track", "out", cwd=study).returncode == 0
        assert len(logged_runs(study)[1]) == 1
