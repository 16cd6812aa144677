"""A run's results, with what several parts of the report derive from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from widefold import Data, Decomposition, Factor, FittedStep, Indices, Matrix, Names, Results, Vector

# Taking a larger matrix through the steps again would cost more than the whole report may.
MOST_CELLS_TRACED = 15_000_000
# A sample with more features leaves the processor's cache, and each of its cells costs more.
LONG_ROW, COST_IN_LONG_ROW = 65_000, 2.5


@dataclass(frozen=True)
class Matrices:
    """All the samples, at points on their way through the final model."""

    unadjusted: Data | None
    """What the batch step receives."""
    prepared: Data
    """After normalizing and batch adjustment."""
    signature: Data
    """Holds at least the signature's features."""


class Run:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.summary, self.tables, self.data = results.summary, results.tables, results.data
        self.roles = results.workflow.data
        self.classes = self.data.classes if self.data.labels else ()
        cost = COST_IN_LONG_ROW if len(self.data.features) > LONG_ROW else 1
        # A signature of components has no values in the matrix as read.
        of_components = (pca := self.step("pca")) and pca.method.settings()["output"] == "scores"
        self.traced = of_components or cost * self.data.x.size <= MOST_CELLS_TRACED

    @property
    def response(self) -> Factor | Vector | None:
        if self.classes:
            return Factor(self.data.y, self.classes)
        return self.data.y if self.data.labels else None

    def step(self, stage: str) -> FittedStep | None:
        steps = self.results.model.steps if self.results.model else ()
        return next((step for step in steps if step.method.stage == stage), None)

    @cached_property
    def matrices(self) -> Matrices:
        model, unadjusted, prepared, last = self.results.model, None, self.data, self.data
        keeps_features = True
        for step, passed_on in model.trace(self.data) if model and self.traced else ():
            keeps_features &= not (isinstance(step.method, Decomposition) and step.method.changes_matrix)
            if step.method.stage == "batch":
                unadjusted, prepared = last, passed_on
            elif step.method.stage == "normalize" and keeps_features:
                prepared = passed_on
            last = passed_on
        return Matrices(unadjusted, prepared, last)

    @property
    def values_are(self) -> str:
        """For captions."""
        return "as the workflow prepares them" if self.traced else "as read, before any step"

    @cached_property
    def signature(self) -> Indices:
        """The rows of the features table that the final model uses, most important first."""
        if (table := self.tables.get("features")) is None:
            return np.array([], np.int64)
        rows = np.flatnonzero(table["selected"])
        return rows[table["order"][rows].astype(int).argsort()]

    def top_of_signature(self, count: int) -> tuple[Indices, Names, Matrix]:
        """The first features' rows in the features table, their names, and their values."""
        rows, data = self.signature[:count], self.matrices.signature
        names = self.tables["features"]["feature"][rows]
        wanted = set(names)
        column_of = {name: column for column, name in enumerate(data.features) if name in wanted}
        return rows, names, data.x[:, [column_of[name] for name in names]]
