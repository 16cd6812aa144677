import numpy as np
import pytest

import widefold
from support import workflow_of
from widefold.study.loading import load_study
from widefold.study.reading import Given
from widefold.workflow.loading import parse_workflow


@pytest.fixture(scope="session")
def plugins():
    return widefold.Plugins()


@pytest.fixture
def load(tmp_path, plugins):
    """Loads a study. A matrix or a sheet that is given as text or bytes is saved first."""

    def saved(name, content):
        if not isinstance(content, str | bytes):
            return content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    def load(matrix, samples=None, **data):
        files = {"matrix": saved("matrix.txt", matrix), "samples": saved("samples.txt", samples)}
        workflow = parse_workflow(workflow_of(files | data, "normalize.standardize"), plugins)
        return load_study(workflow, plugins, Given())

    return load


@pytest.fixture
def contents():
    """A study's sample ids, feature ids and values, as plain lists with None for NaN."""
    return lambda study: (
        study.data.samples.tolist(),
        study.data.features.tolist(),
        np.where(np.isnan(study.data.x), None, study.data.x).tolist(),
    )
