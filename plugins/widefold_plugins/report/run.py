"""A run's results, with what several parts of the report derive from them."""

from widefold import Factor, FittedStep, Indices, Matrix, Names, Results, Vector, labels_of


class Run:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.summary, self.tables, self.data = results.typed_summary, results.tables, results.data
        self.roles, self.previews, self.signature = (
            results.workflow.data,
            results.previews,
            results.signature_rows,
        )
        self.response: Factor | Vector | None = (
            self.data.labels.outcome.column(self.data.y) if self.data.labels else None
        )
        """As a plot colours by it: by levels, or along a scale."""
        self.levels = self.data.classes if self.data.labels else ()
        self.analyses = [
            (method, found)
            for (method, _), found in zip(results.findings, self.summary.analyses, strict=True)
        ]

    def labels(self, features: Names, with_ids: bool = False) -> Names:
        return labels_of(self.data, features, with_ids)

    def held_out(self, column: str) -> Vector:
        """A column of the predictions, as each sample's mean over the repeats."""
        return self.tables["predictions"][column].reshape(-1, len(self.data.samples)).mean(axis=0)

    def step(self, stage: str) -> FittedStep | None:
        steps = self.results.model.steps if self.results.model else ()
        return next((step for step in steps if step.method.stage == stage), None)

    def top_of_signature(self, count: int) -> tuple[Indices, Names, Matrix]:
        """The first features' rows in the features table, their names, and their values."""
        data = self.previews.signature
        assert data is not None
        return self.signature[:count], self.labels(data.features[:count]), data.x[:, :count]
