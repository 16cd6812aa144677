"""Logging to stores that are old, busy or behind a real server, and taking the model elsewhere."""

import getpass
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import closing, suppress
from pathlib import Path
from zipfile import ZipFile

import mlflow
import psutil
import pytest
from alembic import command as alembic
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base
from sqlalchemy import create_engine

import widefold
from support import shifted, workflow_of, write_study
from widefold_plugins.tracking import wheels
from widefold_plugins.tracking.observer import Recorder
from widefold_plugins.tracking.store import Store


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID", "MLFLOW_RUN_ID"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, (x, y) = tmp_path_factory.mktemp("finished"), shifted()
    widefold.run(workflow_of(write_study(folder, x, y=y), "screen.f", "classify.lda"), out=folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    file = tmp_path_factory.mktemp("store") / "mlflow.db"
    mlflow.MlflowClient(f"sqlite:///{file}").search_experiments()
    return file


def only_run(client, experiment="widefold"):
    (run,) = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    return run


def make_old_store(file):
    engine = create_engine(f"sqlite:///{file}")
    Base.metadata.create_all(engine)
    engine.dispose()
    alembic.upgrade(_get_alembic_config(f"sqlite:///{file}"), "+20")


def test_an_older_store_is_left_as_it_is(finished):
    make_old_store(file := Path("mlflow.db"))
    before = file.read_bytes()
    with pytest.raises(widefold.PluginError, match=r"left untouched.*MLFLOW_TRACKING_URI.*cannot open it\)"):
        Recorder().record(finished)
    assert file.read_bytes() == before
    assert list(Path().iterdir()) == [file]


@pytest.mark.parametrize("uri", ["sqlite:///x.db", "sqlite+pysqlite:///x.db", "sqlite:///x.db?timeout=9"])
@pytest.mark.parametrize(
    "change",
    ["UPDATE alembic_version SET version_num = 'later'", "DROP TABLE tags", "DROP TABLE alembic_version"],
)
def test_no_spelling_of_a_store_gets_it_migrated(empty_store, tmp_path, monkeypatch, uri, change):
    shutil.copy(empty_store, file := Path("x.db"))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(change)
    before = file.read_bytes()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(widefold.PluginError, match="left untouched"):
        Store(tmp_path).client()
    assert file.read_bytes() == before


def test_a_busy_store_is_waited_for_and_an_old_mlruns_is_kept_apart(finished, empty_store):
    shutil.copy(empty_store, "mlflow.db")
    (old := Path("mlruns/1/meta.yaml")).parent.mkdir(parents=True)
    old.write_text("name: theirs")
    recorder = Recorder()
    with closing(sqlite3.connect("mlflow.db", isolation_level=None, check_same_thread=False)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        threading.Timer(9, writer.execute, ["COMMIT"]).start()
        said = recorder.record(finished)
    assert said.endswith("mlflow ui --backend-store-uri sqlite:///mlflow.db")
    assert only_run(mlflow.MlflowClient(f"sqlite:///{Path.cwd()}/mlflow.db")).info.status == "FINISHED"
    assert sorted(Path("mlruns").rglob("*")) == [old.parent, old]


@pytest.fixture(scope="module")
def server(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("server")
    shutil.copy(empty_store, folder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --workers 1 --backend-store-uri sqlite:///mlflow.db"
    process = psutil.Popen(
        [sys.executable, "-m", "mlflow", "server", *options.split()],
        cwd=folder,
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
    )
    try:
        while process.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(0.1)
        assert process.poll() is None
        yield f"http://127.0.0.1:{port}"
    finally:
        for member in [*process.children(recursive=True), process]:
            member.kill()


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    return mlflow.MlflowClient(server)


def test_a_run_nests_under_the_active_one_and_its_model_brings_widefold_along(client, finished, tmp_path):
    with mlflow.start_run(experiment_id=client.create_experiment("theirs")) as parent:
        Recorder().record(finished)
    (run,) = client.search_runs(
        [parent.info.experiment_id], f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    )
    assert (run.info.status, run.info.user_id) == ("FINISHED", getpass.getuser())
    assert run.data.tags["mlflow.source.name"] == sys.argv[0]
    assert "report.html" in {file.path for file in client.list_artifacts(run.info.run_id)}

    model = Path(mlflow.artifacts.download_artifacts(f"runs:/{run.info.run_id}/model", dst_path="copy"))
    (ours,) = [line for line in (model / "requirements.txt").read_text().split() if "widefold" in line]
    shutil.unpack_archive(model / ours, tmp_path / "site", "zip")
    script = (
        "import sys, widefold, widefold._core as core, widefold_plugins.registry as registry;"
        "assert all(str(path).startswith(sys.argv[1]) for path in (core.__file__, registry.REGISTRY));"
        "print(*widefold.load_model(sys.argv[2]).predict(sys.argv[3])['predicted'])"
    )
    (stored,), matrix = model.rglob("model.widefold"), finished.parent / "matrix.tsv"
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "site", stored, matrix],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        text=True,
    )
    assert printed.split() == list(widefold.load_model(finished).predict(matrix)["predicted"])


def test_a_deleted_experiment_is_named(client, finished):
    client.delete_experiment(number := client.create_experiment("gone"))
    with pytest.raises(widefold.PluginError, match=f"'gone' is deleted.*restore -x {number}"):
        Recorder().record(finished, experiment="gone")


def test_a_run_that_is_cut_off_is_not_left_running(client, finished, tmp_path):
    (tmp_path / "file").touch()
    client.create_experiment("cut off", (tmp_path / "file/artifacts").as_uri())
    with pytest.raises(widefold.PluginError, match="did not log"):
        Recorder().record(finished, experiment="cut off")
    assert only_run(client, "cut off").info.status == "FAILED"


@pytest.mark.parametrize(
    ("origin", "line"),
    [
        (None, "wheels/my_screens-1.0-py2.py3-none-any.whl"),
        (
            '{"url": "file:///here", "vcs_info": {"vcs": "git", "commit_id": "7"}}',
            "wheels/my_screens-1.0-py2",
        ),
        (
            '{"url": "ssh://lab/x", "vcs_info": {"vcs": "git", "commit_id": "7"}}',
            "my-screens @ git+ssh://lab/x@7",
        ),
    ],
)
def test_a_plugin_is_never_asked_for_by_its_name_alone(tmp_path, monkeypatch, origin, line):
    (info := tmp_path / "my_screens-1.0.dist-info").mkdir()
    (tmp_path / "mine.py").write_text("")
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-screens\nVersion: 1.0\n")
    (info / "WHEEL").write_text("Wheel-Version: 1.0\nTag: py2-none-any\nTag: py3-none-any\n")
    (info / "RECORD").write_text(f"mine.py,,\n{info.name}/METADATA,,\n")
    if origin:
        (info / "direct_url.json").write_text(origin)
    monkeypatch.syspath_prepend(tmp_path)
    found, wheel = wheels.requirement("my-screens", tmp_path)
    assert found.startswith(line)
    assert wheel is None or "mine.py" in ZipFile(wheel).namelist()
