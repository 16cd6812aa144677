"""Everything that a run found."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from widefold.data.data import Data
from widefold.errors import InputError, listed
from widefold.model.model import Model
from widefold.model.rule import coefficients
from widefold.model.training import Training
from widefold.numerics.arrays import Indices, Table
from widefold.outcomes.response import ResponseSettings
from widefold.results.previews import Previews
from widefold.results.summary import Summary
from widefold.stages.analysis import Analysis, Findings
from widefold.study.annotations import annotated
from widefold.workflow.reading import Layout
from widefold.workflow.schema import Workflow

if TYPE_CHECKING:
    from pandas import DataFrame

MADE_BY = {
    "features": "a screen, or a classifier that selects features",
    "predictions": "a classify or regress step",
    "coefficients": "a linear model",
    "tests": "a test of each feature",
    "pca": "a pca step",
    "clusters": "a cluster step",
}


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Its data frames have the columns of the CSV files. pandas is imported when one is asked for."""

    workflow: Workflow
    data: Data
    """The samples that were analysed, as they were read."""
    typed_summary: Summary
    tables: dict[str, Table]
    """Each CSV file's columns, under its name without the ending."""
    model: Model | None
    findings: tuple[tuple[Analysis, Findings], ...]
    """What each test and cluster step gave."""
    adjusted: Data | None
    """The batch step's output, if it has `save = true`."""
    previews: Previews
    folder: Path | None

    def with_model(self, layout: Layout) -> "Results":
        """With a model that remembers its run, and with its formula if it is linear."""
        if self.model is None:
            return self
        roles, summary = self.workflow.data, self.typed_summary
        training = Training(
            metrics=summary.metrics,
            intervals=summary.intervals,
            name=summary.name,
            response=roles.response,
            group=roles.group,
            settings=ResponseSettings(event=roles.event, event_value=roles.event_value),
        )
        formula = {"coefficients": annotated(table, self.data)} if (table := coefficients(self.model)) else {}
        model = replace(self.model, layout=layout, training=training)
        return replace(self, model=model, tables=self.tables | formula)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return self.typed_summary.model_dump(mode="json")

    @property
    def warnings(self) -> list[str]:
        return self.typed_summary.warnings

    @cached_property
    def signature_rows(self) -> Indices:
        """The rows of the features table that the final model uses, most important first."""
        if (table := self.tables.get("features")) is None:
            return np.array([], np.int64)
        rows = np.flatnonzero(table["selected"])
        return rows[table["order"][rows].astype(int).argsort()]

    @property
    def metrics(self) -> "DataFrame":
        """A row for each validated score: its `value`, and the `low` and `high` ends of its 95% interval."""
        from widefold.results.frames import metrics_frame

        return metrics_frame(self.typed_summary)

    @property
    def features(self) -> "DataFrame":
        return self.frame("features")

    @property
    def predictions(self) -> "DataFrame":
        return self.frame("predictions")

    @property
    def coefficients(self) -> "DataFrame":
        return self.frame("coefficients")

    @property
    def tests(self) -> "DataFrame":
        return self.frame("tests")

    @property
    def pca(self) -> "DataFrame":
        return self.frame("pca")

    @property
    def clusters(self) -> "DataFrame":
        return self.frame("clusters")

    def frame(self, name: str) -> "DataFrame":
        """Any of the tables, such as "tests-2" for a second test step's."""
        from widefold.results.frames import as_frame

        if name not in self.tables:
            needs = f", which takes {MADE_BY[name]}" if name in MADE_BY else ""
            raise AttributeError(
                f"this run has no table {name!r}{needs}. It has {listed(self.tables) or 'none'}."
            )
        return as_frame(self.tables[name])

    def predict(self, matrix: object, samples: object = None, **options: Any) -> "DataFrame":
        """The model's predictions for new samples. The options are those of `Model.predict`."""
        from widefold.results.frames import as_frame

        if self.model is None:
            raise InputError("this workflow only tests, so it has no model. Add a classify or regress step.")
        return as_frame(self.model.predict(matrix, samples, **options))

    def __repr__(self) -> str:
        summary = self.typed_summary
        parts = [
            str(summary.data),
            *(f"{lead.title.lower()} {summary.score}" for lead in summary.measures[:1]),
        ]
        parts += [f"warnings: {len(self.warnings)}", f"tables: {', '.join(self.tables) or 'none'}"]
        return f"<Results of {self.workflow.name!r}: {'; '.join(parts)}>"

    def _repr_html_(self) -> str:
        from widefold.results.frames import notebook_display

        return notebook_display(self.typed_summary, self.tables)
