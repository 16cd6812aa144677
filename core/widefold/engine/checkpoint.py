"""What an unfinished run has done so far, kept so that --resume repeats little of it."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from widefold.engine.provenance import require_same_run
from widefold.engine.scores import CandidateScores
from widefold.engine.task import Task
from widefold.errors import InputError
from widefold.numerics.arrays import Vector, as_names
from widefold.results.summary import Provenance

FILE_NAME = ".checkpoint"
TABLES = """
    -- A commit then survives a killed process without waiting for the disk.
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS provenance (json TEXT);
    CREATE TABLE IF NOT EXISTS scored (key TEXT PRIMARY KEY, json TEXT, scores BLOB, permuted INTEGER);
    CREATE TABLE IF NOT EXISTS waves (scores BLOB);
"""


class Checkpoint:
    """Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / FILE_NAME
        self._database: sqlite3.Connection | None = None
        self._permuting = False
        self.begun = False
        """Whether the folder holds a checkpoint that this run could be resumed from."""

    def open(self, provenance: Provenance) -> None:
        """Starts a checkpoint, or takes up the one that is there if it is of the same run."""
        if self._path is None:
            return
        with self._explained():
            self._database = sqlite3.connect(self._path, isolation_level=None)
            self._database.executescript(TABLES)
        if stored := self._ask("SELECT json FROM provenance"):
            require_same_run(Provenance.model_validate_json(stored[0][0]), provenance, self._path.parent)
        else:
            self._ask("INSERT INTO provenance VALUES (?)", provenance.model_dump_json())
        self.begun = True

    def close(self, discard: bool) -> None:
        if self._database and self._path:
            self._database.close()
            if discard:
                self._path.unlink()

    def recall(self, task: Task) -> CandidateScores | None:
        if not self._database or not (
            rows := self._ask("SELECT json, scores FROM scored WHERE key = ?", _key(task))
        ):
            return None
        shape, counts, signatures, seconds = json.loads(rows[0][0])
        named = {int(candidate): as_names(features) for candidate, features in signatures.items()}
        return CandidateScores(np.frombuffer(rows[0][1]).reshape(shape), np.array(counts), named, seconds)

    def keep(self, task: Task, scores: CandidateScores) -> None:
        if self._database:
            signatures = {candidate: features.tolist() for candidate, features in scores.signatures.items()}
            rest = json.dumps(
                [scores.values.shape, scores.feature_counts.tolist(), signatures, scores.seconds]
            )
            row = _key(task), rest, scores.values.tobytes(), self._permuting
            self._ask("INSERT OR REPLACE INTO scored VALUES (?, ?, ?, ?)", *row)

    def begin_permuting(self) -> list[Vector]:
        """The null scores of the waves that are done."""
        self._permuting = True
        return [np.frombuffer(scores) for (scores,) in self._ask("SELECT scores FROM waves ORDER BY rowid")]

    def keep_wave(self, scores: Vector) -> None:
        self._ask("INSERT INTO waves VALUES (?)", scores.tobytes())
        self._ask("DELETE FROM scored WHERE permuted")

    def _ask(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            return self._database.execute(statement, values).fetchall() if self._database else []

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(
                f"{self._path}: cannot keep the run's progress: {error}. Make room, or choose another --out."
            ) from None


def _key(task: Task) -> str:
    parts: tuple[Any, ...] = (
        task.train,
        task.held_out,
        task.labels.values,
        task.wanted,
        np.array([task.whole_batches, task.records_signatures]),
    )
    parts += tuple(part for part in (task.labels.covariates, task.draws) if part is not None)
    return "".join(hashlib.sha256(part.tobytes()).hexdigest()[:32] for part in parts)
