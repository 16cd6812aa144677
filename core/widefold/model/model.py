"""A pipeline that was fitted on all samples, with all that it takes to apply it to new ones."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from widefold.data.assay import Assay
from widefold.data.data import Data
from widefold.errors import InputError, listed
from widefold.model.alignment import NewMatrix, oriented_by
from widefold.model.answers import Answers
from widefold.model.checks import Checked, UnlikeCohortError
from widefold.model.matching import identifiers, matched
from widefold.model.narrowing import NONE, narrowed, needed_at, places
from widefold.model.options import PredictOptions
from widefold.model.pipeline import Pipeline
from widefold.model.profile import Profile
from widefold.model.scale import Scale
from widefold.model.training import Training
from widefold.numerics.arrays import Indices, Names, Table, Vector
from widefold.numerics.blocks import MEMORY_CELLS
from widefold.numerics.factor import Factor
from widefold.plugins.manager import Plugins
from widefold.samples.columns import factor_of
from widefold.samples.covariates import Covariate, Covariates
from widefold.samples.sheet import Sheet
from widefold.study.inputs import read_sheet
from widefold.study.join import join
from widefold.study.limits import require_memory
from widefold.study.merging import file_name, with_file_column
from widefold.study.reading import read_new
from widefold.study.tidying import passed_over_notes
from widefold.workflow.reading import FILE_COLUMN, Layout

logger = logging.getLogger("widefold")


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Pipeline):
    needed: Indices
    """The features that a prediction depends on."""
    fill_values: Vector
    """A value for each feature, for a step that must be given some that are not needed."""
    scale: Scale
    """Of the needed features in training."""
    batch_column: str | None
    batches: tuple[str, ...] = ()
    profile: Profile | None = None
    annotations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Other names of the features that it reads, such as gene symbols."""
    assay: Assay | None = None
    layout: Layout = field(default_factory=Layout)
    """How the training matrix was read."""
    training: Training = field(default_factory=Training)

    @classmethod
    def of(cls, pipeline: Pipeline, data: Data, batch_column: str | None) -> Self:
        """`data` is what the pipeline was fitted on."""
        needed = needed_at(pipeline)
        profile = Profile.of(pipeline, data) if pipeline.predicts else None
        watched = pipeline.names[pipeline.comparable_after][profile.columns if profile else NONE]
        return cls(
            steps=pipeline.steps,
            features=pipeline.features,
            outcome=pipeline.outcome,
            calibration=pipeline.calibration,
            origin=pipeline.origin,
            covariates=pipeline.covariates,
            needed=needed,
            fill_values=np.nan_to_num(
                np.concatenate([np.fmax.reduce(x, axis=0) for _, x in data.blocks(MEMORY_CELLS)])
            ),
            scale=Scale.of(data.columns(Scale.thinned(needed)).x),
            batch_column=batch_column if any(step.method.reads_batch for step in pipeline.steps) else None,
            batches=data.batch.levels if data.batch else (),
            profile=profile,
            annotations=identifiers(data.annotations, [*data.features[needed], *watched]),
            assay=data.assay,
        )

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.classes if self.outcome else ()

    @property
    def codings(self) -> tuple[Covariate, ...]:
        return self.covariates.codings if self.covariates else ()

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """What it needs to know of each new sample: columns of a sheet, with any levels that they had."""
        batches = {self.batch_column: self.batches} if self.batch_column else {}
        return batches | {coding.name: coding.levels for coding in self.codings}

    @property
    def sheet_columns(self) -> list[str]:
        return list(self.levels)

    def predict(
        self, matrix: object, samples: object = None, *, plugins: Plugins | None = None, **options: Any
    ) -> Table:
        """A row for each new sample: its prediction, or else what the last step gives.

        `matrix` and `samples`, the sheet with their batches and covariates, are files or objects, as in
        `widefold.run`. The options are those of `widefold predict`.
        """
        wanted = PredictOptions.of(options)
        model = self.with_options(wanted)
        new, sheet = model.read(matrix, samples, wanted, plugins or Plugins())
        if not model.predicts:
            small, held = narrowed(model)
            return small.apply(model._data(new, sheet, held, wanted))
        answers = model.answers(new, sheet, wanted)
        for note in answers.notes:
            logger.warning(note)
        return answers.table()

    def with_options(self, options: PredictOptions) -> Self:
        """Refuses those that this model has no use for."""
        model = self
        if options.unseen and not self.batch_column:
            raise InputError("--unseen is for a model that adjusts batches, and this one does not. Drop it.")
        if (options.align or options.prevalence or options.explain) and not self.predicts:
            raise InputError("--align, --prevalence and --explain are for a model that predicts. Drop them.")
        if (options.align or options.explain) and not self.profile:
            raise InputError("this model is too old for --align and --explain. Run its workflow again.")
        if self.batch_column and (unseen := options.unseen or (options.align and "leave")):
            model = model.treating_unseen(unseen)
            model = replace(model, needed=needed_at(model)) if unseen == "adjust" else model
        if options.prevalence and self.outcome:
            outcome, calibration = self.outcome.at_prevalence(options.prevalence, self.calibration)
            model = replace(model, outcome=outcome, calibration=calibration)
        return model

    def read(
        self,
        matrix: object,
        samples: object,
        options: PredictOptions,
        plugins: Plugins,
        also: Sequence[str] = (),
    ) -> tuple[NewMatrix, Sheet]:
        """The new samples, and their sheet row for row. It should `also` have these columns."""
        read, sheet = read_new(
            matrix, samples, self.layout, self.features[self.needed], [*self.sheet_columns, *also], plugins
        )
        if options.match or options.annotations is not None:
            table = None if options.annotations is None else read_sheet(options.annotations, plugins)
            read = matched(read, table, options.match, self.features, self.annotations)
        read = oriented_by(read, self.features)
        spared = self.batch_column if options.align else FILE_COLUMN
        if not (sheet or read.sheet) and (asked := [n for n in (*self.sheet_columns, *also) if n != spared]):
            names = asked[0] if asked == [self.batch_column] else listed(asked)
            raise InputError(f"the model needs each sample's {names}. Give a sample sheet with --samples.")
        read, sheet = join(read, sheet)
        for note in passed_over_notes(read):
            logger.warning(note)
        if self.batch_column == FILE_COLUMN:
            sheet = with_file_column(sheet, file_name(read.source))
        return NewMatrix(read.checked(), self.features, self.annotations), sheet

    def answers(self, new: NewMatrix, sheet: Sheet, options: PredictOptions) -> Answers:
        """Of a model that predicts."""
        if self.profile is None:
            small, held = narrowed(self)
            return Answers.unchecked(small, self._data(new, sheet, held, options))
        names = self.names[self.comparable_after][self.profile.columns]
        notes = new.tolerated(self.needed, dict(zip(names, self.profile.weight, strict=True)))
        kept = new.has(names) | np.isin(self.profile.columns, needed_at(self, self.comparable_after))
        profile, names = self.profile.only(kept), names[kept]
        small, held = narrowed(self, profile.columns)
        data = self._data(new, sheet, held, options, watched=names)
        checked = Checked(small, profile, names, data, options)
        try:
            checked.run(np.flatnonzero(np.isin(held, self.needed)), ~new.has(data.features))
        except UnlikeCohortError as evidence:
            mismatch = self._scale_mismatch(new)
            fault = f"on another scale: {mismatch}" if mismatch else "unlike the training data"
            raise InputError(
                f"{new.source} is {fault}; "
                f"{evidence}. Check that its ids and units are those of training. For another platform or "
                "laboratory pass --align cohort, or --any-scale if the difference is real."
            ) from None
        return Answers.of(small, data, checked, notes, options.explain)

    def _data(
        self,
        new: NewMatrix,
        sheet: Sheet,
        held: Indices,
        options: PredictOptions,
        watched: Names | None = None,
    ) -> Data:
        """These columns of the training matrix. With no profile to watch by, only the scale is checked."""
        samples, features = new.matrix.sample_ids(), self.features[held]
        require_memory(new.source, len(samples) * len(held))
        is_read = np.isin(held, self.needed)
        if watched is not None:
            is_read |= places(features, watched) >= 0
        else:
            new.require(held[is_read])
            if not options.any_scale and (mismatch := self._scale_mismatch(new)):
                raise InputError(
                    f"{new.source} is on another scale: {mismatch}. Give values as the training matrix had "
                    "them, or pass --any-scale if the difference is real."
                )
        x = np.tile(self.fill_values[held], (len(samples), 1))
        values = new.values(held[is_read])
        x[:, is_read] = self.assay.with_gaps(values) if self.assay else values
        batch = None
        if self.batch_column:
            # An aligned cohort is one new batch.
            alike = options.align and not options.unseen
            batch = Factor.of([""] * len(x)) if alike else factor_of(sheet, samples, self.batch_column)
        covariates = Covariates.read(self.codings, sheet, samples) if self.codings else None
        return Data(x, samples, features, batch=batch, covariates=covariates)

    def _scale_mismatch(self, new: NewMatrix) -> str | None:
        values = new.values(Scale.thinned(self.needed))
        return self.scale.mismatch(self.assay.with_gaps(values) if self.assay else values)
