"""Finds the tracking store, and creates a local one safely."""

import os
import shutil
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient

DEFAULT = "sqlite:///mlflow.db"
SQLITE = "sqlite:///"


class Store:
    """Making one does the slow work and touches nothing of the user's; `client` opens the store."""

    def __init__(self, scratch: Path) -> None:
        self._uri = os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT
        self.hint = " See it with: mlflow ui" if self._uri == DEFAULT else ""
        self._database = Path(self._uri.removeprefix(SQLITE)).resolve()
        self._draft = scratch / "mlflow.db"
        if self._uri.startswith(SQLITE) and "?" not in self._uri:
            from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

            # MLflow's migrations survive neither a second process nor a kill, so they run out of sight.
            if not self._database.exists():
                SqlAlchemyStore(f"{SQLITE}{self._draft}", str(Path("mlruns").resolve())).engine.dispose()

    def client(self) -> MlflowClient:
        if self._draft.exists():
            self._publish_draft()
        return MlflowClient(self._uri)

    def _publish_draft(self) -> None:
        self._database.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self._database}.lock"):
            if not self._database.exists():
                shutil.copyfile(self._draft, partial := Path(f"{self._database}.partial"))
                partial.replace(self._database)
