"""What batch methods share: parameters stored for each batch, and the rules for an unseen one."""

import logging
from abc import abstractmethod
from typing import Any

import numpy as np

from widefold import BatchAdjuster, Data, Indices, InputError, Matrix, State, Vector, listed, suggestion

SMALL_BATCH = 10


class PerBatchAdjuster(BatchAdjuster):
    """Its state has the batches' names, and one row for each under every key that `estimate` gives."""

    @abstractmethod
    def target(self, data: Data, batches: dict[str, Indices]) -> State:
        """What the batches are moved to."""

    @abstractmethod
    def estimate(self, target: State, x: Matrix, is_reference: bool) -> State:
        """One batch's parameters, from its samples."""

    @abstractmethod
    def adjust(self, target: State, parameters: State, sample: Vector) -> Vector: ...

    def reference_among(self, batches: dict[str, Indices]) -> str | None:
        """A fold may lack the chosen reference; the largest batch then stands in."""
        if self.reference is None or self.reference in batches:
            return self.reference
        return largest(batches)

    def check(self, data: Data) -> None:
        batches = rows_by_batch(data)
        if alone := [name for name, rows in batches.items() if len(rows) == 1]:
            raise InputError(
                f"the batch {listed(alone)} has one sample, and adjusting it would erase that sample. "
                "Leave it out with `keep`, or merge it with a like batch."
            )
        if self.reference is not None and self.reference not in batches:
            raise InputError(
                f"there is no batch {self.reference!r} to be the reference."
                f"{suggestion(self.reference, batches)} The batches are {listed(batches)}."
            )

    def fit(self, data: Data) -> State:
        # A fold, or dropping outliers, can leave one sample of a batch. That batch is left as it is.
        present = rows_by_batch(data)
        batches = {name: rows for name, rows in present.items() if len(rows) > 1}
        if not batches:
            raise InputError("no batch has two training samples. Use more folds, or remove this step.")
        target, reference = self.target(data, batches), self.reference_among(batches)
        fits = [self.estimate(target, data.x[rows], name == reference) for name, rows in batches.items()]
        return {
            **target,
            **{f"batch_{key}": np.stack([fit[key] for fit in fits]) for key in fits[0]},
            "batches": np.array(list(batches)),
            "lone_batches": np.array([name for name in present if name not in batches], str),
            "is_reference": np.array([name == reference for name in batches]),
        }

    def apply(self, state: State, data: Data) -> Matrix:
        adjusted = np.empty(data.x.shape)
        for name, rows in rows_by_batch(data).items():
            parameters = self._parameters(state, name, data.x, rows)
            # One sample at a time stays in the processor's cache.
            for row in rows:
                adjusted[row] = self.adjust(state, parameters, data.x[row]) if parameters else data.x[row]
        return adjusted

    def _parameters(self, state: State, name: str, x: Matrix, rows: Indices) -> State | None:
        """None for a batch that stays as it is."""
        known = state["batches"].tolist()
        if name in known:
            place = known.index(name)
            stacked = [key for key in state if key.startswith("batch_")]
            own = {key.removeprefix("batch_"): state[key][place] for key in stacked}
            return None if state["is_reference"][place] else own
        if self.unseen == "leave" or name in state["lone_batches"].tolist():
            return None
        self._require_adjustable(name, len(rows), known)
        if len(rows) < SMALL_BATCH and self.is_final(state):
            logging.getLogger("widefold").warning(
                f"Warning: {self.name}: the new batch {name!r} is adjusted from only {len(rows)} samples, "
                f"which also removes part of what sets them apart. Give {SMALL_BATCH} or more if you can."
            )
        return self.estimate(state, x[rows], is_reference=False)

    def notes(self, state: State) -> list[str]:
        notes, used = [], self.describe(state)["reference"]
        if lone := state["lone_batches"].tolist():
            notes.append(f"one training sample is left of the batch {listed(lone)}, so it is not adjusted.")
        if self.reference not in (None, used):
            notes.append(f"too little is left of the batch {self.reference!r}, so {used!r} is the reference.")
        return notes

    def describe(self, state: State) -> dict[str, Any]:
        return {"reference": next(iter(state["batches"][state["is_reference"]].tolist()), None)}

    def _require_adjustable(self, name: str, size: int, known: list[str]) -> None:
        if self.unseen == "refuse":
            raise InputError(
                f"the batch {name!r} is new; training had {listed(known)}.{suggestion(name, known)} "
                "Pass --unseen adjust to estimate it from its own samples, which assumes a class mix like "
                "training's, or --unseen leave to use it as it is."
            )
        if size == 1:
            raise InputError(
                f"the new batch {name!r} has one sample, and adjusting it would erase that sample. "
                "Give more of the batch, or pass --unseen leave."
            )


def rows_by_batch(data: Data) -> dict[str, Indices]:
    if data.batch is None:
        raise InputError("it needs each sample's batch.")
    return {name: np.flatnonzero(data.batch.codes == code) for code, name in enumerate(data.batch.levels)}


def largest(batches: dict[str, Indices]) -> str:
    return max(batches, key=lambda name: len(batches[name]))


def by_batch(state: State, rows: Matrix) -> dict[str, Vector]:
    return dict(zip(state["batches"].tolist(), rows, strict=True))
