import os

import pytest
import scipy.linalg  # noqa: F401  (so that its BLAS is limited too)
from threadpoolctl import threadpool_limits

import widefold
from widefold import api
from widefold.engine.check import check_workflow
from widefold.engine.run import execute

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """As in a run. Test processes that each start a pool of BLAS threads slow each other badly."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def check_agrees_with_run(monkeypatch):
    """Whatever workflow a test runs, `check` passes it if the run does, and refuses it if the run does."""

    def checked_execute(workflow, plugins, given, options):
        def refusal():
            try:
                list(check_workflow(workflow, plugins, given))
            except widefold.InputError as error:
                return error
            return None

        try:
            results = execute(workflow, plugins, given, options)
        except widefold.InputError as error:
            # `check` is given neither a folder nor a scheduler.
            if not (options.scheduler or (options.folder and str(options.folder) in str(error))):
                assert refusal(), f"check passes a workflow that run refuses: {error}"
            raise
        assert refusal() is None
        return results

    monkeypatch.setattr(api, "execute", checked_execute)
