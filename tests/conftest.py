import os

import pytest
import scipy.linalg  # noqa: F401  (so that its BLAS is limited too)
from threadpoolctl import threadpool_limits

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """As in a run. Test processes that each start a pool of BLAS threads slow each other badly."""
    with threadpool_limits(1):
        yield
