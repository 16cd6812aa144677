"""Finds the tracking store, and creates a local one safely."""

import os
import tempfile
from pathlib import Path

from filelock import FileLock
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

DEFAULT = "sqlite:///mlflow.db"
SQLITE = "sqlite:///"


def prepared_store() -> tuple[str, str]:
    """The store's URI, and a hint on how to look at it."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT
    if uri.startswith(SQLITE) and "?" not in uri:
        _create(Path(uri.removeprefix(SQLITE)).resolve())
    return uri, " See it with: mlflow ui" if uri == DEFAULT else ""


def _create(database: Path) -> None:
    """MLflow's migrations survive neither a second process nor a kill, so they run out of sight."""
    if database.exists():
        return
    database.parent.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(f"{database}.lock"),
        tempfile.TemporaryDirectory(dir=database.parent, prefix=".mlflow-") as room,
    ):
        if not database.exists():
            draft = Path(room, database.name)
            SqlAlchemyStore(f"{SQLITE}{draft}", str(Path("mlruns").resolve())).engine.dispose()
            draft.replace(database)
