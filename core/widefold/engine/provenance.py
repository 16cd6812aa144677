"""What a run was made from: its workflow, inputs and versions."""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from widefold.errors import InputError
from widefold.plugins.manager import Plugins
from widefold.results.summary import Provenance
from widefold.stages.analysis import Analysis
from widefold.study.loading import Study
from widefold.study.reading import Fingerprints
from widefold.version import __version__
from widefold.workflow.loading import parse_workflow
from widefold.workflow.reading import PATHS
from widefold.workflow.schema import Workflow


def provenance(workflow: Workflow, study: Study) -> Provenance:
    versions = {
        "widefold": __version__,
        "python": platform.python_version(),
        **{library: version(library) for library in ("numpy", "scipy", "numba")},
        "methods": {method.name: method.version for method in workflow.methods},
    }
    inputs = study.fingerprints | _files_of_steps(workflow)
    return Provenance.model_validate(
        {"workflow": workflow.resolved(), "inputs": inputs, "versions": versions}
    )


def _files_of_steps(workflow: Workflow) -> Fingerprints:
    """Under their parameters' names. One that comes again is numbered."""
    found: Fingerprints = {}
    for method in workflow.methods:
        for name, path in method.files.items() if isinstance(method, Analysis) else ():
            role = f"{name} {len(found) + 1}" if name in found else name
            found[role] = {"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    return found


def require_same_run(stored: Provenance, current: Provenance, folder: Path) -> None:
    then, now = _decisive(stored), _decisive(current)
    if changed := [part for part in now if then[part] != now[part]]:
        raise InputError(
            f"{folder} cannot be resumed: the {' and the '.join(changed)} changed since that run. "
            "Undo the change, or start anew with another --out."
        )


def as_of_today(finished: Provenance, current: Provenance, plugins: Plugins) -> Provenance:
    """A finished run needs no more work, so it does not matter which versions did it."""
    workflow = parse_workflow(finished.workflow, plugins).resolved()
    return Provenance(workflow=workflow, inputs=finished.inputs, versions=current.versions)


def _decisive(record: Provenance) -> dict[str, Any]:
    """The parts that decide the results. Files may move, but not change."""
    settings = {name: value for name, value in record.workflow["data"].items() if name not in PATHS}
    paths = [source.path for source in record.inputs.values()]
    steps = [{name: v for name, v in step.items() if v not in paths} for step in record.workflow["step"]]
    return {
        "data": {role: source.sha256 for role, source in record.inputs.items()},
        "workflow": record.workflow | {"name": None, "data": settings, "step": steps},
        "version of widefold": record.versions["widefold"],
        "version of a method": record.versions["methods"],
    }
