"""A pipeline fitted on all samples, and how it is applied to new ones."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from widefold.data.assay import Assay
from widefold.data.data import Data
from widefold.errors import InputError, listed
from widefold.model.alignment import oriented_by, values_of
from widefold.model.covariates import FittedCovariates
from widefold.model.scale import Scale
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Indices, Matrix, Names, State, Table, Vector
from widefold.numerics.blocks import MEMORY_CELLS
from widefold.outcomes.outcome import Outcome
from widefold.plugins.manager import Plugins
from widefold.samples.columns import factor_of
from widefold.samples.covariates import Covariate, Covariates
from widefold.samples.sheet import Sheet
from widefold.stages.caller import Caller
from widefold.stages.prediction import Predictor
from widefold.stages.transforms import BatchAdjuster, Decomposition, Transform
from widefold.study.join import join
from widefold.study.limits import require_memory
from widefold.study.matrix import LabelledMatrix
from widefold.study.merging import file_name, with_file_column
from widefold.study.reading import read_new
from widefold.study.tidying import passed_over_notes
from widefold.workflow.reading import FILE_COLUMN, Layout

Unseen = Literal["refuse", "adjust", "leave"]


@dataclass(frozen=True, eq=False)
class Model:
    steps: tuple[FittedStep, ...]
    """The transforms, and then each member's steps, which end in its predictor."""
    features: Names
    """The ids of the training matrix."""
    needed: Indices
    """The features that a prediction depends on."""
    fill_values: Vector
    """A value for each feature, which fills in for those that are not needed."""
    scale: Scale
    """Of the needed features in training."""
    outcome: Outcome | None
    calibration: State
    batch_column: str | None
    origin: Vector | None = None
    """Added to the members' weighted scores."""
    covariates: FittedCovariates | None = None
    assay: Assay | None = None
    layout: Layout = field(default_factory=Layout)
    """How the training matrix was read."""

    @classmethod
    def of(
        cls,
        steps: Sequence[FittedStep],
        signature: Names | None,
        data: Data,
        calibration: State,
        batch_column: str | None,
    ) -> Self:
        """`data` is what the steps were fitted on, and `signature` the features that the last one uses."""
        needed = np.arange(len(data.features))
        if signature is not None and all(step.method.per_feature for step in steps if step.transform):
            used = set(signature)
            needed = np.flatnonzero([feature in used for feature in data.features])
        return cls(
            steps=tuple(steps),
            features=data.features,
            needed=needed,
            fill_values=np.nan_to_num(
                np.concatenate([np.fmax.reduce(x, axis=0) for _, x in data.blocks(MEMORY_CELLS)])
            ),
            scale=Scale.of(data.x if len(needed) == len(data.features) else data.columns(needed).x),
            outcome=data.labels.outcome if data.labels else None,
            calibration=calibration,
            assay=data.assay,
            batch_column=batch_column if any(step.method.reads_batch for step in steps) else None,
        )

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.classes if self.outcome else ()

    @property
    def codings(self) -> tuple[Covariate, ...]:
        return self.covariates.codings if self.covariates else ()

    @property
    def sheet_columns(self) -> list[str]:
        """What it needs to know of each new sample."""
        return [*filter(None, [self.batch_column]), *(coding.name for coding in self.codings)]

    def predict(
        self,
        matrix: object,
        samples: object = None,
        *,
        unseen: Unseen | None = None,
        any_scale: bool = False,
        plugins: Plugins | None = None,
    ) -> Table:
        """A row for each new sample: its prediction, or else what the last step gives.

        `matrix` and `samples`, the sheet with their batches, are files or objects, as in `widefold.run`.
        `unseen` overrides the batch step's own setting.
        """
        model = self if unseen is None else self._treating_unseen(unseen)
        read = read_new(matrix, samples, self.layout, self.features, self.sheet_columns, plugins or Plugins())
        return model.apply(model.align(*read, any_scale))

    def align(self, matrix: LabelledMatrix, sheet: Sheet | None, any_scale: bool = False) -> Data:
        """New samples with their features in the order of training."""
        matrix = oriented_by(matrix, self.features)
        if not (sheet or matrix.sheet) and self.batch_column not in (None, FILE_COLUMN):
            raise InputError(
                f"the model adjusts batches, so it needs each sample's {self.batch_column}. "
                "Give a sample sheet with --samples."
            )
        if self.codings and not (sheet or matrix.sheet):
            names = listed([coding.name for coding in self.codings])
            raise InputError(f"the model needs each sample's {names}. Give a sample sheet with --samples.")
        matrix, sheet = join(matrix, sheet)
        for note in passed_over_notes(matrix):
            logging.getLogger("widefold").warning(note)
        adjusts = any(isinstance(s.method, BatchAdjuster) and s.method.unseen == "adjust" for s in self.steps)
        needed = np.arange(len(self.features)) if adjusts else self.needed
        values, samples = values_of(matrix, self.features, needed), matrix.checked().sample_ids()
        require_memory(matrix.source, len(samples) * len(self.features))
        x = np.tile(self.fill_values, (len(samples), 1))
        x[:, needed] = self.assay.with_gaps(values) if self.assay else values
        if not any_scale and (mismatch := self.scale.mismatch(x[:, self.needed])):
            raise InputError(
                f"{matrix.source} is on another scale: {mismatch}. Give values as the training matrix had "
                "them, or pass --any-scale if the difference is real."
            )
        sheet = (
            with_file_column(sheet, file_name(matrix.source)) if self.batch_column == FILE_COLUMN else sheet
        )
        batch = factor_of(sheet, samples, self.batch_column) if self.batch_column else None
        covariates = Covariates.read(self.codings, sheet, samples) if self.codings else None
        return Data(x, samples, self.features, batch=batch, covariates=covariates)

    def apply(self, data: Data) -> Table:
        """`data` has the features of training, in their order."""
        last, caller = self.steps[-1], Caller()
        if isinstance(last.method, Predictor) and self.outcome:
            columns = self.outcome.predicted_columns(self.forecast(data))
        elif isinstance(last.method, Decomposition):
            projection = caller.project(last.method, last.state, self.transformed(data, -1), trained_on=False)
            columns = projection.table(data.samples)
        else:
            data = self.transformed(data)
            columns = dict(zip(data.features, data.x.T, strict=True))
        return {"sample": data.samples, **columns}

    def forecast(self, data: Data) -> Matrix:
        """What a model that predicts gives each sample, as its outcome lays that out."""
        assert self.outcome
        shared = sum(isinstance(step.method, Transform) for step in self.steps)
        member = data = self.transformed(data, shared)
        scores = np.zeros((len(data.samples), self.outcome.width)) + (
            0 if self.origin is None else self.origin
        )
        if self.covariates and self.covariates.regression and data.covariates:
            scores += self.covariates.regression.scores(data.covariates.values[None])[0]
            member = data = self.covariates.clearing.cleared(data)
        for step in self.steps[shared:]:
            if isinstance(step.method, Predictor):
                scores += step.weight * step.scores(member, self.outcome, Caller())
                member = data
            else:
                member = step.passed_on(member, Caller())
        return self.outcome.forecast(scores, self.calibration)

    def transformed(self, data: Data, stop: int | None = None) -> Data:
        """Through the steps before `stop`, by default all."""
        for step in self.steps[:stop]:
            data = step.passed_on(data, Caller())
        return data

    def _treating_unseen(self, unseen: Unseen) -> Self:
        steps = [
            replace(step, method=step.method.model_copy(update={"unseen": unseen}))
            if isinstance(step.method, BatchAdjuster)
            else step
            for step in self.steps
        ]
        return replace(self, steps=tuple(steps))
