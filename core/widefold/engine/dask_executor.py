"""Runs tasks on a Dask cluster."""

import logging
import pickle
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import cloudpickle
from distributed import Client, KilledWorker, Worker, WorkerPlugin, as_completed, get_worker

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.scores import CandidateScores
from widefold.engine.task import Task, run_task
from widefold.engine.threads import one_blas_thread
from widefold.errors import InputError
from widefold.version import __version__

CONNECTION_SECONDS = 3


class _Study(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to those that join or restart later."""

    def __init__(self, data: Data, grid: Grid) -> None:
        self.data, self.grid = data, grid

    def setup(self, worker: Worker) -> None:
        self.limits = one_blas_thread()

    def teardown(self, worker: Worker) -> None:
        self.limits.restore_original_limits()


@dataclass(frozen=True)
class DaskExecutor:
    client: Client
    study: str

    def thread_count(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def execute(self, tasks: dict[int, Task]) -> Iterator[tuple[int, CandidateScores]]:
        numbers = {self.client.submit(_run, self.study, task, pure=False): n for n, task in tasks.items()}
        for future in as_completed(numbers, loop=self.client.loop):
            yield numbers.pop(future), future.result()


def _run(name: str, task: Task) -> CandidateScores:
    study = get_worker().plugins[name]
    assert isinstance(study, _Study)
    return run_task(study.data, study.grid, task)


@contextmanager
def connected(address: str, data: Data, grid: Grid) -> Iterator[DaskExecutor]:
    try:
        client = Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from None
    name = f"widefold-{uuid.uuid4().hex}"
    try:
        if not client.nthreads():
            logging.getLogger("widefold").warning("Waiting for a worker to join %s.", address)
            client.wait_for_workers(1)
        _require_methods(client, grid)
        client.register_plugin(_Study(data, grid), name=name)
        yield DaskExecutor(client, name)
    except (OSError, CancelledError, KilledWorker) as error:
        raise ConnectionError(f"the cluster at {address} failed: {error}") from error
    finally:
        with suppress(Exception):
            if client.status == "running":
                client.unregister_worker_plugin(name)
        client.close()


def _require_methods(client: Client, grid: Grid) -> None:
    methods = {m.name: (cloudpickle.dumps(type(m)), m.version) for step in grid.steps for m in step.options}
    try:
        lacking = client.run(_first_lacking, methods, __version__)
    except ImportError:
        raise InputError("a Dask worker lacks widefold. Install it wherever workers run.") from None
    for worker, what in lacking.items():
        if what:
            raise InputError(f"the Dask worker {worker} lacks {what}. Install it there, as it is here.")


def _first_lacking(methods: dict[str, tuple[bytes, int]], version: str) -> str | None:
    if version != __version__:
        return f"widefold {version}"
    for name, (pickled, method_version) in methods.items():
        try:
            if pickle.loads(pickled).version != method_version:
                return f"version {method_version} of {name}"
        except (ImportError, AttributeError):
            return f"the plugin of {name}"
    return None
