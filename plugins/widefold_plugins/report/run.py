"""A run's results, with what several parts of the report derive from them."""

from functools import cached_property

import numpy as np

from widefold import Factor, FittedStep, Indices, Matrix, Names, Results, Vector


class Run:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.summary, self.tables, self.data = results.summary, results.tables, results.data
        self.roles = results.workflow.data
        self.classes = self.data.classes if self.data.labels else ()
        self.previews = results.previews

    @property
    def response(self) -> Factor | Vector | None:
        if self.classes:
            return Factor(self.data.y, self.classes)
        return self.data.y if self.data.labels else None

    def step(self, stage: str) -> FittedStep | None:
        steps = self.results.model.steps if self.results.model else ()
        return next((step for step in steps if step.method.stage == stage), None)

    @cached_property
    def signature(self) -> Indices:
        """The rows of the features table that the final model uses, most important first."""
        if (table := self.tables.get("features")) is None:
            return np.array([], np.int64)
        rows = np.flatnonzero(table["selected"])
        return rows[table["order"][rows].astype(int).argsort()]

    def top_of_signature(self, count: int) -> tuple[Indices, Names, Matrix]:
        """The first features' rows in the features table, their names, and their values."""
        data = self.previews.signature
        assert data is not None
        return self.signature[:count], data.features[:count], data.x[:, :count]
