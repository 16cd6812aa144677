"""A real Dask scheduler and two worker processes, on loopback."""

import importlib
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from distributed import Client, LocalCluster

import widefold
from support import shifted, workflow_of, write_study

STEPS = ("normalize.standardize", "screen.f", {"use": "size.top", "tune": {"k": [5, 20]}}, "classify.dwd")
PLUGIN = """
import widefold

class Local(widefold.Screen):
    name = "screen.local"

    def score(self, data):
        return data.x[0]

@widefold.hook
def widefold_methods():
    return [Local]
"""


@pytest.fixture(scope="module")
def cluster():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as started:
        yield started


@pytest.fixture
def data(tmp_path):
    x, y = shifted(shift=0.7)
    return write_study(tmp_path, x, y=y)


def test_results_equal_local_ones_though_a_worker_is_killed(cluster, data):
    with Client(cluster, set_as_default=False) as client:
        victims = list(client.run(os.getpid).values())[:1]

    class Killer:
        @widefold.hook
        def widefold_progress(self, progress):
            if victims and progress.phase == "Permuting" and progress.done > 0:
                os.kill(victims.pop(), signal.SIGKILL)

    workflow = workflow_of(data, *STEPS, permutations=300)
    remote = widefold.run(workflow, scheduler=cluster.scheduler_address, plugins=[Killer()])
    assert not victims
    assert remote.summary | {"seconds": 0} == widefold.run(workflow).summary | {"seconds": 0}


def held(client):
    """What the scheduler and the workers keep for runs."""
    on_scheduler = client.run_on_scheduler(
        lambda dask_scheduler: [*dask_scheduler.worker_plugins, *dask_scheduler.plugins]
    )
    on_workers = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    return [name for names in (on_scheduler, *on_workers) for name in names if name.startswith("widefold")]


def test_a_client_serves_as_the_scheduler_and_stays_open(cluster, data):
    workflow = workflow_of(data, *STEPS)
    with Client(cluster, set_as_default=False) as client:
        assert widefold.run(workflow, scheduler=client).metrics.equals(widefold.run(workflow).metrics)
        assert held(client) == []
    with pytest.raises(widefold.InputError, match="client is closed"):
        widefold.run(workflow, scheduler=client)


def test_the_matrix_is_freed_when_the_run_is_killed(cluster, data):
    workflow = workflow_of(data, *STEPS, permutations=10**5)
    script = f"import widefold; widefold.run({workflow!r}, scheduler={cluster.scheduler_address!r})"
    with Client(cluster, set_as_default=False) as client:
        with subprocess.Popen([sys.executable, "-c", script]) as process:
            while len(held(client)) < 3 and process.poll() is None:
                time.sleep(0.05)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        deadline = time.monotonic() + 20
        while held(client) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert held(client) == []


def test_a_worker_that_lacks_a_plugin_is_reported(cluster, data, tmp_path, monkeypatch):
    cluster.wait_for_workers(2)
    (tmp_path / "only_here.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    plugins = [importlib.import_module("only_here")]
    with pytest.raises(widefold.InputError, match=r"lacks the plugin of screen\.local"):
        widefold.run(workflow_of(data, "screen.local"), scheduler=cluster.scheduler_address, plugins=plugins)


def test_an_unreachable_scheduler_is_reported(data):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(widefold.InputError, match="no Dask scheduler answers"):
            widefold.run(workflow_of(data, *STEPS), scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
