"""The stages that turn a matrix into another, without ever seeing the response."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from widefold.data.data import Data
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, State, Table, Vector, as_names
from widefold.stages.method import Method
from widefold.stages.stage import Stage


@dataclass(frozen=True)
class FeatureMap:
    """In this order, a value is filled if missing, shifted by its batch, clipped, multiplied and shifted.

    Each array has an entry for every feature that the step gives. No factor is negative.
    """

    fill: Vector | None = None
    batch_shifts: dict[str, Vector] = field(default_factory=dict)
    low: Any = -np.inf
    high: Any = np.inf
    factor: Any = 1.0
    shift: Any = 0.0

    @property
    def keeps_values(self) -> bool:
        """But for gaps and batches."""
        unclipped = np.isinf(self.low) & np.isinf(self.high)
        return bool(np.all(unclipped & (self.factor == 1) & (self.shift == 0)))

    def of(self, columns: Indices) -> "FeatureMap":
        def taken(values: Any) -> Vector:
            return values[columns] if np.ndim(values) else np.full(len(columns), values)

        return FeatureMap(
            None if self.fill is None else taken(self.fill),
            {batch: taken(shift) for batch, shift in self.batch_shifts.items()},
            *map(taken, (self.low, self.high, self.factor, self.shift)),
        )


class Transform(Method):
    """Learns from training samples, then maps each sample without regard to the others."""

    feature_arrays: ClassVar[tuple[str, ...] | None] = None
    """If it keeps all the features: the arrays of its state that have them on the last axis. A model
    that is `per_feature` then holds only the features that it needs."""

    @abstractmethod
    def fit(self, data: Data) -> State: ...

    @abstractmethod
    def apply(self, state: State, data: Data) -> Matrix: ...

    def features(self, state: State, features: Names) -> Names:
        """The names of the columns that `apply` gives."""
        return features

    @property
    def reads_whole_samples(self) -> bool:
        return not self.per_feature

    def narrowed(self, state: State, columns: Indices) -> tuple[State, Indices] | None:
        """To give at least these columns: a state, and the columns that `apply` then takes, in order."""
        if self.feature_arrays is None or self.reads_whole_samples:
            return None
        return state | {name: state[name].take(columns, axis=-1) for name in self.feature_arrays}, columns

    def as_map(self, state: State) -> FeatureMap | None:
        """What `apply` does, if it is no more than that. It then becomes part of a model's formula."""
        return None

    def moments(self, state: State) -> tuple[Vector, Vector] | None:
        """The means and standard deviations of the training samples, if the state holds them."""
        return None

    def training_rows(self, state: State, data: Data) -> Indices | None:
        """The training samples that later steps may learn from, if not all of them."""
        return None

    @property
    def changes_matrix(self) -> bool:
        return True

    def in_fold(self, whole_batches: bool = False) -> Self | None:
        """The method as folds use it, or None if they can skip it. `whole_batches` are what they hold out."""
        return self

    def as_final(self, state: State) -> State:
        """The state as the model keeps it."""
        return state


class Normalizer(Transform):
    stage = Stage("normalize", 10, "Values were prepared by", repeats=True)


class BatchAdjuster(Transform):
    stage = Stage("batch", 10, "Batch effects were adjusted by")
    reads_batch = True
    per_feature = True

    reference: str | None = Field(None, coerce_numbers_to_str=True)
    """The batch that stays as it is, and that the others are moved to."""
    unseen: Literal["refuse", "adjust", "leave"] = "refuse"
    """What to do with a batch that training did not have. "adjust" estimates it from its own
    samples, which assumes a class mix like training's and makes them depend on each other."""
    save: bool = False
    """Write the adjusted matrix to adjusted.tsv.gz."""

    @property
    def reads_whole_samples(self) -> bool:
        """A new batch is fitted, and not only mapped."""
        return not self.per_feature or (self.unseen == "adjust" and not self.separable)

    def in_fold(self, whole_batches: bool = False) -> Self:
        """In a fold, an unseen batch is the engine's doing, so it cannot be refused.

        A whole batch left out is adjusted from its own samples. A small one that happens to fall
        outside a training set is too small for that.
        """
        adjusts = whole_batches and self.unseen != "leave"
        return self.model_copy(update={"unseen": "adjust" if adjusts else "leave"})

    def as_final(self, state: State) -> State:
        return {**state, "final": np.array([True])}

    def is_final(self, state: State) -> bool:
        """Whether a new batch comes from the user, and is worth a warning. In a fold it does not."""
        return "final" in state


@dataclass(frozen=True)
class Projection:
    scores: Matrix
    outlier: Mask
    score_distance: Vector
    """How far out each sample lies within the components, as a multiple of the cut-off."""
    orthogonal_distance: Vector
    """How far each sample lies from the components, as a multiple of the cut-off."""

    def table(self, samples: Names) -> Table:
        scores = dict(zip(component_names(self.scores.shape[1]), self.scores.T, strict=True))
        distances = {"score_distance": self.score_distance, "orthogonal_distance": self.orthogonal_distance}
        return {"sample": samples, **scores, **distances, "outlier": self.outlier}


class Decomposition(Transform):
    stage = Stage("pca", 10, "Principal components and outlying samples were found by")

    components: int = Field(2, ge=1)
    """How many components to find."""
    output: Literal["matrix", "scores"] = "matrix"
    """What later steps receive: the matrix unchanged, or the component scores."""
    drop_outliers: bool = False
    """Leave flagged samples out of the training of later steps. They are still scored."""

    @abstractmethod
    def project(self, state: State, data: Data, trained_on: bool) -> Projection:
        """`trained_on` says that these are the fitted samples, in order. They lie closer than new ones."""

    def scores(self, state: State, data: Data) -> Matrix:
        """The scores alone, for a method that can give them more cheaply."""
        return self.project(state, data, trained_on=False).scores

    def apply(self, state: State, data: Data) -> Matrix:
        return self.scores(state, data) if self.changes_matrix else data.x

    def features(self, state: State, features: Names) -> Names:
        return component_names(self.components) if self.changes_matrix else features

    def training_rows(self, state: State, data: Data) -> Indices | None:
        if not self.drop_outliers:
            return None
        return np.flatnonzero(~self.project(state, data, trained_on=True).outlier)

    @property
    def changes_matrix(self) -> bool:
        return self.output == "scores"

    def in_fold(self, whole_batches: bool = False) -> Self | None:
        return self if self.changes_matrix or self.drop_outliers else None


def component_names(count: int) -> Names:
    return as_names([f"PC{number}" for number in range(1, count + 1)])
