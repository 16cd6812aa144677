"""Finds the tracking store, creates a local one safely, and never migrates one that is there."""

import os
import shutil
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.store.db.db_types import DATABASE_ENGINES

from widefold import PluginError

DEFAULT = "sqlite:///mlflow.db"
LOCK_SECONDS = 20
"""How long MLflow waits for another writer of a SQLite store, once it has opened it."""
SERVER_SECONDS = 4


class Store:
    """Making one does the slow work and touches nothing of the user's; `client` opens the store."""

    def __init__(self, scratch: Path) -> None:
        self._uri = os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT
        self._is_database = self._uri.partition(":")[0].partition("+")[0] in DATABASE_ENGINES
        self._draft = scratch / "mlflow.db"
        self._file: Path | None = None
        self.patience: float = SERVER_SECONDS
        """The seconds without progress after which the store is given up."""
        self.artifacts: str | None = None
        """Where a new experiment keeps its files, if not where MLflow would put them."""
        self.hint = " See it with: mlflow ui" if self._uri == DEFAULT else ""
        if not self._is_database:
            return
        self._prepare_database()
        # An older MLflow's store of files. A bare `mlflow ui` shows that one, and it is not ours to write in.
        if any(Path("mlruns").glob("*/meta.yaml")):
            self.hint = self.hint and f"{self.hint} --backend-store-uri {DEFAULT}"
            self.artifacts = Path("mlartifacts").resolve().as_uri()

    def _prepare_database(self) -> None:
        from mlflow.store.db import utils
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
        from sqlalchemy import make_url

        self._revision = utils._get_latest_schema_revision()
        if (url := make_url(self._uri)).get_backend_name() != "sqlite":
            return
        self.patience = 2 * LOCK_SECONDS
        # Opening it would wait only five seconds.
        self._uri += "" if "timeout" in url.query else f"{'&' if url.query else '?'}timeout={LOCK_SECONDS}"
        if url.database and url.database != ":memory:" and "uri" not in url.query:
            self._file = Path(url.database).resolve()
        # MLflow's migrations survive neither a second process nor a kill, so they run out of sight.
        if self._file and not self._file.exists():
            SqlAlchemyStore(f"sqlite:///{self._draft}", str(Path("mlruns").resolve())).engine.dispose()

    def client(self) -> MlflowClient:
        if self._file and self._draft.exists():
            _publish(self._draft, self._file)
        if self._is_database:
            _require_schema(self._uri, self._revision)
        return MlflowClient(self._uri)


def _publish(draft: Path, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        if not file.exists():
            shutil.copyfile(draft, partial := Path(f"{file}.partial"))
            partial.replace(file)


def _require_schema(uri: str, revision: str) -> None:
    """MLflow migrates a database on opening it, after which the version that made it cannot read it."""
    # These are the tests that MLflow itself makes. Should it rename them, nothing is opened.
    from mlflow.store.db import utils
    from sqlalchemy import inspect

    engine = utils.create_sqlalchemy_engine(uri)
    try:
        usable = not inspect(engine).get_table_names() or (
            utils._all_tables_exist(engine) and utils._get_schema_version(engine) == revision
        )
    finally:
        engine.dispose()
    if not usable:
        name = engine.url.set(query={}).render_as_string(hide_password=True)
        raise PluginError(
            f"{name} was not made by this version of MLflow, so it is left untouched. Set "
            "MLFLOW_TRACKING_URI to another store, such as sqlite:///widefold.db, or back it up and run "
            "`mlflow db upgrade` on it, after which an older MLflow cannot open it"
        )
