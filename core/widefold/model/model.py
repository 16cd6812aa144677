"""A pipeline fitted on all samples, and how it is applied to new ones."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from widefold.data.data import Data
from widefold.engine.final import FittedPipeline, FittedStep
from widefold.errors import InputError
from widefold.model.alignment import oriented_by, values_of
from widefold.model.scale import Scale
from widefold.numerics.arrays import Indices, Matrix, Names, Table, Vector, as_names
from widefold.outcomes.calibration import probabilities
from widefold.plugins.manager import Plugins
from widefold.samples.sheet import Sheet
from widefold.stages.caller import Caller
from widefold.stages.prediction import Classifier
from widefold.stages.selection import SizeRule
from widefold.stages.transforms import BatchAdjuster, Decomposition, Transform
from widefold.study import annotations
from widefold.study.inputs import read_matrix, read_sheet
from widefold.study.join import join
from widefold.study.limits import require_memory
from widefold.study.matrix import LabelledMatrix
from widefold.study.merging import file_name, with_file_column
from widefold.study.tidying import passed_over_notes
from widefold.workflow.schema import FILE_COLUMN

Unseen = Literal["refuse", "adjust", "leave"]


@dataclass(frozen=True, eq=False)
class Model:
    steps: tuple[FittedStep, ...]
    features: Names
    """The ids of the training matrix."""
    needed: Indices
    """The features that a prediction depends on."""
    fill_values: Vector
    """A value for each feature, which fills in for those that are not needed."""
    scale: Scale
    """Of the needed features in training."""
    classes: tuple[str, ...]
    sharpness: float
    batch_column: str | None

    @classmethod
    def of(cls, fitted: FittedPipeline, data: Data, sharpness: float, batch_column: str | None) -> Self:
        transforms = [step.method for step in fitted.steps if isinstance(step.method, Transform)]
        needed = np.arange(len(data.features))
        if fitted.signature is not None and all(m.per_feature or not m.changes_matrix for m in transforms):
            used = set(fitted.signature)
            needed = np.flatnonzero([feature in used for feature in data.features])
        return cls(
            steps=tuple(fitted.steps),
            features=data.features,
            needed=needed,
            fill_values=np.nan_to_num(np.fmax.reduce(data.x, axis=0)),
            scale=Scale.of(data.x if len(needed) == len(data.features) else data.x[:, needed]),
            classes=data.labels.classes if data.labels else (),
            sharpness=sharpness,
            batch_column=batch_column if any(method.reads_batch for method in transforms) else None,
        )

    def predict(
        self,
        matrix: object,
        samples: object = None,
        *,
        unseen: Unseen | None = None,
        any_scale: bool = False,
        plugins: Plugins | None = None,
    ) -> Table:
        """A row for each new sample: its class and probabilities, or else what the last step gives.

        `matrix` and `samples`, the sheet with their batches, are files or objects, as in `widefold.run`.
        `unseen` overrides the batch step's own setting.
        """
        model = self if unseen is None else self._treating_unseen(unseen)
        plugins = plugins or Plugins()
        columns = [self.batch_column] if self.batch_column else []
        sheet = None if samples is None else read_sheet(samples, plugins, columns)
        return model.apply(model.align(read_matrix(matrix, plugins), sheet, any_scale))

    def align(self, matrix: LabelledMatrix, sheet: Sheet | None, any_scale: bool = False) -> Data:
        """New samples with their features in the order of training."""
        matrix = oriented_by(matrix, self.features)
        if not (sheet or matrix.sheet) and self.batch_column not in (None, FILE_COLUMN):
            raise InputError(
                f"the model adjusts batches, so it needs each sample's {self.batch_column}. "
                "Give a sample sheet with --samples."
            )
        matrix, sheet = join(matrix, sheet)
        for note in passed_over_notes(matrix):
            logging.getLogger("widefold").warning(note)
        adjusts = any(isinstance(s.method, BatchAdjuster) and s.method.unseen == "adjust" for s in self.steps)
        needed = np.arange(len(self.features)) if adjusts else self.needed
        values, samples = values_of(matrix, self.features, needed), matrix.checked().sample_ids()
        require_memory(matrix.source, len(samples) * len(self.features))
        x = np.tile(self.fill_values, (len(samples), 1))
        x[:, needed] = values
        if not any_scale and (mismatch := self.scale.mismatch(x[:, self.needed])):
            raise InputError(
                f"{matrix.source} is on another scale: {mismatch}. Give values as the training matrix had "
                "them, or pass --any-scale if the difference is real."
            )
        sheet = (
            with_file_column(sheet, file_name(matrix.source)) if self.batch_column == FILE_COLUMN else sheet
        )
        batch = annotations.factor(sheet, samples, self.batch_column) if self.batch_column else None
        return Data(x, samples, self.features, batch=batch)

    def apply(self, data: Data) -> Table:
        *earlier, last = self.steps
        for step in earlier:
            data = _passed_on(step, data)
        if isinstance(last.method, Classifier):
            return self._predictions(data, self._scores(last.method, last, data, Caller()))
        if isinstance(last.method, Decomposition):
            return Caller().project(last.method, last.state, data, trained_on=False).table(data.samples)
        data = _passed_on(last, data)
        return {"sample": data.samples, **dict(zip(data.features, data.x.T, strict=True))}

    def trace(self, data: Data) -> Iterator[tuple[FittedStep, Data]]:
        """Each step, with the matrix that it passes on."""
        for step in self.steps:
            data = _passed_on(step, data)
            yield step, data

    def _scores(self, classifier: Classifier, step: FittedStep, data: Data, caller: Caller) -> Matrix:
        if not data.features.size:
            return np.tile(step.state["prior"], (len(data.x), 1))
        return self.sharpness * caller.class_scores(classifier, step.state, data, len(self.classes))

    def _predictions(self, data: Data, scores: Matrix) -> Table:
        chances = zip(self.classes, probabilities(scores, 1.0).T, strict=True)
        predicted = as_names(self.classes)[scores.argmax(axis=1)]
        return {"sample": data.samples, "predicted": predicted, **{f"p_{name}": p for name, p in chances}}

    def _treating_unseen(self, unseen: Unseen) -> Self:
        steps = [
            replace(step, method=step.method.model_copy(update={"unseen": unseen}))
            if isinstance(step.method, BatchAdjuster)
            else step
            for step in self.steps
        ]
        return replace(self, steps=tuple(steps))


def _passed_on(step: FittedStep, data: Data) -> Data:
    if isinstance(step.method, Transform) and step.method.changes_matrix:
        return Caller().transform(step.method, step.state, data)
    return data.columns(step.state["columns"]) if isinstance(step.method, SizeRule) else data
