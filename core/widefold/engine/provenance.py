"""What a run was made from: its workflow, inputs and versions."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from widefold.errors import InputError
from widefold.study.loading import Study
from widefold.version import __version__
from widefold.workflow.schema import Workflow


def provenance(workflow: Workflow, study: Study) -> dict[str, Any]:
    """As summary.json holds it."""
    versions = {
        "widefold": __version__,
        "python": platform.python_version(),
        **{library: version(library) for library in ("numpy", "scipy", "numba")},
        "methods": {method.name: method.version for method in workflow.methods},
    }
    return {"workflow": workflow.resolved(), "inputs": study.fingerprints, "versions": versions}


def require_same_run(stored: dict[str, Any], current: dict[str, Any], folder: Path) -> None:
    then, now = _decisive(stored), _decisive(current)
    if changed := [part for part in now if then[part] != now[part]]:
        raise InputError(
            f"{folder} cannot be resumed: the {' and the '.join(changed)} changed since that run. "
            "Undo the change, or start anew with another --out."
        )


def _decisive(record: dict[str, Any]) -> dict[str, Any]:
    """The parts that decide the results. Files may move, but not change."""
    workflow, versions = record["workflow"], record["versions"]
    settings = {name: value for name, value in workflow["data"].items() if name not in ("matrix", "samples")}
    return {
        "data": {role: entry["sha256"] for role, entry in record["inputs"].items()},
        "workflow": workflow | {"name": None, "data": settings},
        "version of widefold": versions["widefold"],
        "version of a method": versions["methods"],
    }
