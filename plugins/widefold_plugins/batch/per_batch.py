"""What batch methods share: parameters stored for each batch, and the rules for an unseen one."""

from abc import abstractmethod

import numpy as np

from widefold import BatchAdjuster, Data, Indices, InputError, Matrix, State, listed, suggestion


class PerBatchAdjuster(BatchAdjuster):
    """Its state has the batches' names, and one row for each under every key that `estimate` gives."""

    @abstractmethod
    def target(self, data: Data, batches: dict[str, Indices]) -> State:
        """What the batches are moved to."""

    @abstractmethod
    def estimate(self, target: State, x: Matrix, is_reference: bool) -> State:
        """One batch's parameters, from its samples."""

    @abstractmethod
    def adjust(self, target: State, parameters: State, x: Matrix) -> Matrix: ...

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
        # A fold can leave one sample of a batch, which then counts as unseen.
        batches = {name: rows for name, rows in rows_by_batch(data).items() if len(rows) > 1}
        if not batches:
            raise InputError("no batch has two training samples. Use more folds, or remove this step.")
        target, reference = self.target(data, batches), self.reference_among(batches)
        fits = [self.estimate(target, data.x[rows], name == reference) for name, rows in batches.items()]
        stacked = {f"batch_{key}": np.stack([fit[key] for fit in fits]) for key in fits[0]}
        return {**target, **stacked, "batches": np.array(list(batches))}

    def apply(self, state: State, data: Data) -> Matrix:
        adjusted, known = data.x.copy(), state["batches"].tolist()
        stacked = {
            key.removeprefix("batch_"): rows for key, rows in state.items() if key.startswith("batch_")
        }
        for name, rows in rows_by_batch(data).items():
            if name in known:
                parameters = {key: values[known.index(name)] for key, values in stacked.items()}
            elif self.unseen == "leave":
                continue
            else:
                self._require_adjustable(name, len(rows), known)
                parameters = self.estimate(state, data.x[rows], is_reference=False)
            adjusted[rows] = self.adjust(state, parameters, data.x[rows])
        return adjusted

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
