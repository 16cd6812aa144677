from typing import Any, Literal

import numpy as np

from widefold import State
from widefold_plugins.pca.subspace import SampleSpacePca, Subspace
from widefold_plugins.solvers.pca.median import geometric_median, mad, spatial_signs
from widefold_plugins.solvers.pca.space import SampleSpace, leading_axes


class Spherical(SampleSpacePca):
    """PCA of the samples' directions from their geometric median.

    The robust PCA to try first: a distant outlier counts no more than any other sample. It does not
    resist relatives or near-duplicates, which are close to each other instead of far from the rest.
    """

    name = "pca.spherical"
    title = "spherical PCA"
    citation = "Locantore, Marron, Simpson, Tripoli, Zhang and Cohen (1999), Test 8:1"

    order: Literal["eigenvalue", "mad"] = "eigenvalue"
    """What ranks the components. "mad", as in rrcov, demotes those that a few samples carry, and
    also those that set a minority apart."""

    def subspace(self, space: SampleSpace, seed: int) -> Subspace:
        centre = geometric_median(space.points)
        signs = spatial_signs(space.points, centre)
        axes = leading_axes(signs, space.rank if self.order == "mad" else self.components)
        if self.order == "mad":
            axes = axes[:, np.argsort(-mad(signs @ axes), kind="stable")[: self.components]]
        return Subspace(centre, axes, {"sphere_eigenvalues": np.square(signs @ axes).mean(axis=0)})

    def describe(self, state: State) -> dict[str, Any]:
        return super().describe(state) | {"sphere_eigenvalues": state["sphere_eigenvalues"].tolist()}
