"""What the PCA methods share: fitting in sample space, scores, and outlier flags."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import Field

from widefold import Data, Decomposition, InputError, Matrix, Projection, State, Vector
from widefold.numerics import reciprocal
from widefold_plugins.solvers.pca.outliers import (
    calibrate,
    held_out_distances,
    orthogonal_distances,
    score_distances,
)
from widefold_plugins.solvers.pca.space import SampleSpace, squared_distances


@dataclass(frozen=True)
class Subspace:
    """In the coordinates of a SampleSpace."""

    centre: Vector
    axes: Matrix
    """An orthonormal column for each component."""
    facts: State = field(default_factory=dict)
    """What else the method keeps in its state."""


class SampleSpacePca(Decomposition):
    false_alarms: float = Field(0.025, ge=1e-9, le=0.2)
    """The share of ordinary samples that may be flagged as outliers."""
    outlier_share: float = Field(0.1, ge=0, le=0.3)
    """A group that stands apart is structure, not outliers, if it is more than this share of the
    samples. Samples far from the components are flagged even in larger numbers."""

    @abstractmethod
    def subspace(self, space: SampleSpace, seed: int) -> Subspace: ...

    def space(self, x: Matrix) -> SampleSpace:
        return SampleSpace.of(x)

    def complexity(self) -> float:
        return self.components

    def fit(self, data: Data) -> State:
        space = self.space(data.x)
        if self.components > space.rank:
            raise InputError(
                f"the {len(data.x)} training samples span only {space.rank} dimensions, which is too few "
                f"for components = {self.components}. Ask for fewer."
            )
        found = self.subspace(space, data.seed)
        rows = space.in_features(np.column_stack([found.centre, found.axes]))
        centre, loadings = space.origin + rows[0], rows[1:]
        signs = np.sign(np.take_along_axis(loadings, np.abs(loadings).argmax(axis=1)[:, None], axis=1))
        axes = found.axes * signs.T
        scores = space.points @ axes - found.centre @ axes
        beside = held_out_distances(space, found.centre, axes, scores)
        return {
            "centre": centre,
            "loadings": loadings * signs,
            "shares": np.square(scores).sum(axis=0) / squared_distances(space.points, found.centre).sum(),
            **calibrate(scores, beside, self.false_alarms, self.outlier_share),
            **found.facts,
        }

    def scores(self, state: State, data: Data) -> Matrix:
        return _projected(state, data)

    def project(self, state: State, data: Data, trained_on: bool) -> Projection:
        scores = _projected(state, data)
        within = score_distances(scores, state["score_middle"], state["score_limits"])
        if trained_on:
            beside = state["training_distances"]
        else:
            beside = orthogonal_distances(squared_distances(data.x, state["centre"]), scores)
            beside *= reciprocal(state["distance_limit"])
        return Projection(scores, (within > 1) | (beside > 1), within, beside)

    def describe(self, state: State) -> dict[str, Any]:
        return {"shares": state["shares"].tolist()}


def _projected(state: State, data: Data) -> Matrix:
    centre, loadings = state["centre"], state["loadings"]
    return np.sum([(block - centre[run]) @ loadings[:, run].T for run, block in data.blocks()], axis=0)
