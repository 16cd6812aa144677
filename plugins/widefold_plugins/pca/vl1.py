from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from widefold import InputError, Matrix
from widefold_plugins.pca.subspace import SampleSpacePca, Subspace
from widefold_plugins.solvers.pca.descent import l1_axes
from widefold_plugins.solvers.pca.median import geometric_median
from widefold_plugins.solvers.pca.space import SampleSpace

USUAL_DIMENSIONS, MOST_DIMENSIONS = 20, 500


class VisualL1(SampleSpacePca):
    """Visual L1 PCA: directions that many samples share, with ordinary scores.

    The PCA for relatives and near-duplicates: a direction that two samples carry is removed early.
    It breaks down if such directions and distant outliers fill its `dimensions`; pca.spherical is
    safer for distant outliers. Components beyond the real structure are arbitrary.
    """

    name = "pca.vl1"
    title = "visual L1 PCA"
    citation = "Zhou and Marron (2016); Brooks, Dula and Boone (2013)"

    dimensions: Annotated[int, Field(ge=2)] | Literal["all"] | None = None
    """How many leading singular directions to start from; by default 20, or twice `components` if that
    is more. "all" is the published form, which is slow and discards weak structure."""
    centre: Literal["geometric", "coordinate"] = "geometric"
    """Which median to centre on. The R package pcaL1 takes each feature's own."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if isinstance(self.dimensions, int) and self.dimensions < self.components:
            raise ValueError("dimensions cannot be fewer than components. Raise it, or leave it out.")
        return self

    def space(self, x: Matrix) -> SampleSpace:
        if self.centre == "geometric":
            return SampleSpace.of(x)
        return SampleSpace.of(x, np.median(x, axis=0))

    def subspace(self, space: SampleSpace, seed: int) -> Subspace:
        centre = geometric_median(space.points) if self.centre == "geometric" else np.zeros(space.rank)
        offsets = space.points - centre
        wanted = self.dimensions or max(USUAL_DIMENSIONS, 2 * self.components)
        dimensions = space.rank if wanted == "all" else min(wanted, space.rank)
        if dimensions > MOST_DIMENSIONS:
            raise InputError(
                f"{dimensions:,} dimensions are past the limit of {MOST_DIMENSIONS}, since the work grows "
                "steeply with them. Set `dimensions` lower."
            )
        if space.keeps_features and dimensions == space.rank:
            return Subspace(centre, l1_axes(offsets, orthogonal=False)[:, : self.components])
        leading = np.linalg.svd(offsets, full_matrices=False)[2][:dimensions].T
        return Subspace(centre, leading @ l1_axes(offsets @ leading, orthogonal=True)[:, : self.components])
