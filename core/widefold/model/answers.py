"""What a model gives new samples."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from widefold.data.data import Data
from widefold.errors import InputError, listed
from widefold.model.checks import Checked
from widefold.model.pipeline import Pipeline
from widefold.model.rule import Rule, scores_of
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, Table, as_names
from widefold.outcomes.outcome import Outcome


@dataclass(frozen=True, eq=False)
class Answers:
    data: Data
    """Every sample, as it was read."""
    outcome: Outcome
    rows: Indices
    """The samples that are answered, which are those of `forecast` and `explanation`."""
    forecast: Matrix
    flags: Names
    in_training: Mask
    """Whether a sample has the values of a training sample."""
    notes: list[str]
    explanation: Table = field(default_factory=dict)

    @classmethod
    def unchecked(cls, pipeline: Pipeline, data: Data) -> Self:
        assert pipeline.outcome
        count = len(data.samples)
        flags, forecast = as_names([""] * count), pipeline.forecast(data)
        return cls(data, pipeline.outcome, np.arange(count), forecast, flags, np.zeros(count, bool), [])

    @classmethod
    def of(cls, pipeline: Pipeline, data: Data, checked: Checked, notes: list[str], explain: bool) -> Self:
        assert pipeline.outcome
        explanation, notes = {}, notes + checked.notes
        prepared = pipeline.prepared(checked.data)
        if explain:
            if (rule := Rule.of(pipeline)) is None:
                raise InputError("--explain needs a linear model, and this one is not. Drop it.")
            explanation = rule.explanation(pipeline, prepared, pipeline.prepared(checked.typical()))
        if data.covariates and (blank := np.isnan(data.covariates.values).any(axis=1)).any():
            notes.append(f"A covariate is empty for {listed(data.samples[blank])}, and is taken as its mean.")
        if (withheld := data.samples[checked.flags != ""]).size:
            notes.append(f"No prediction is given for {listed(withheld)}. The column flag says why.")
        forecast = pipeline.outcome.forecast(scores_of(pipeline, prepared), pipeline.calibration)
        return cls(
            data,
            pipeline.outcome,
            checked.rows,
            forecast,
            checked.flags,
            checked.in_training,
            notes,
            explanation,
        )

    def table(self) -> Table:
        predicted = self.spread(self.outcome.predicted_columns(self.forecast), self.rows)
        return {
            "sample": self.data.samples,
            **predicted,
            "flag": self.flags,
            **self.spread(self.explanation, self.rows),
        }

    def spread(self, columns: Table, rows: Indices) -> Table:
        """The columns of these samples, with empty cells for the others."""
        if len(rows) == len(self.flags):
            return columns
        table = {}
        for name, values in columns.items():
            table[name] = np.full(
                len(self.flags), *((np.nan, float) if values.dtype.kind == "f" else ("", object))
            )
            table[name][rows] = values
        return table
