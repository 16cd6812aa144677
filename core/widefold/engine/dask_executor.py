"""Runs tasks on a Dask cluster."""

import asyncio
import logging
import pickle
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import cloudpickle
from distributed import (
    Client,
    KilledWorker,
    Scheduler,
    SchedulerPlugin,
    Worker,
    WorkerPlugin,
    as_completed,
    get_worker,
)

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


class _Release(SchedulerPlugin):
    """Frees a study once its client is gone, since one that is killed cannot do so itself."""

    def __init__(self, study: str, owner: str) -> None:
        self.name, self.study, self.owner = study, study, owner

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.owner:
            self.releasing = asyncio.create_task(self._release(scheduler))

    async def _release(self, scheduler: Scheduler) -> None:
        # The client may have died before it sent the study.
        with suppress(ValueError):
            await scheduler.unregister_worker_plugin(None, self.study)
        scheduler.remove_plugin(self.name)


@dataclass(frozen=True)
class DaskExecutor:
    client: Client
    study: str

    def thread_count(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def execute(self, tasks: dict[int, Task]) -> Iterator[tuple[int, CandidateScores]]:
        numbers = {self.client.submit(_run, self.study, task, pure=False): n for n, task in tasks.items()}
        try:
            for future in as_completed(numbers, loop=self.client.loop):
                yield numbers.pop(future), future.result()
        finally:
            # The user's client outlives a run that is stopped, and would go on with its tasks.
            for future in numbers:
                future.release()


def _run(name: str, task: Task) -> CandidateScores:
    study = get_worker().plugins[name]
    assert isinstance(study, _Study)
    return run_task(study.data, study.grid, task)


@contextmanager
def connected(scheduler: str | Client, data: Data, grid: Grid) -> Iterator[DaskExecutor]:
    client = scheduler if isinstance(scheduler, Client) else _client_of(scheduler)
    if client.scheduler is None or client.status != "running":
        raise InputError("the Dask client is closed. Give an open one, or the scheduler's address.")
    address, name = client.scheduler.address, f"widefold-{uuid.uuid4().hex}"
    try:
        if not client.nthreads():
            logging.getLogger("widefold").warning("Waiting for a worker to join %s.", address)
            client.wait_for_workers(1)
        _require_methods(client, grid)
        client.register_plugin(_Release(name, client.id))
        client.register_plugin(_Study(data, grid), name=name)
        yield DaskExecutor(client, name)
    except (OSError, CancelledError, KilledWorker) as error:
        raise ConnectionError(f"the cluster at {address} failed: {error}") from error
    finally:
        with suppress(Exception):
            if client.status == "running":
                client.unregister_worker_plugin(name)
                client.unregister_scheduler_plugin(name)
        if client is not scheduler:
            client.close()


def _client_of(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from None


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
