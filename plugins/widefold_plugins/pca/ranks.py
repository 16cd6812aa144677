from typing import Literal

import numpy as np

from widefold import Matrix, Vector, kernel
from widefold_plugins.pca.subspace import SampleSpacePca, Subspace
from widefold_plugins.solvers.pca.median import COINCIDENT, geometric_median, radii, spatial_signs
from widefold_plugins.solvers.pca.space import SampleSpace, leading_axes


class SpatialRanks(SampleSpacePca):
    """PCA of the samples' spatial ranks, which bound an outlier's pull.

    It keeps some of the information in the distances that pca.spherical discards, so it is a little
    more precise when a few directions dominate. It does not resist relatives or near-duplicates.
    """

    name = "pca.ranks"
    title = "PCA of spatial ranks"

    form: Literal["oja", "radii"] = "oja"
    """The form "oja" averages a sample's directions from all the others. "radii" puts each sample at the rank
    of its distance from the geometric median. That formula is reconstructed from a description, and
    blurs structure when the distances are nearly equal."""

    def subspace(self, space: SampleSpace, seed: int) -> Subspace:
        centre = geometric_median(space.points)
        distances = radii(space.points, centre)
        coincident = COINCIDENT * float(np.median(distances))
        if self.form == "oja":
            ranked = _summed_directions(space.points, coincident)
        else:
            ranked = spatial_signs(space.points, centre) * _mid_ranks(distances, coincident)[:, None]
        return Subspace(centre, leading_axes(ranked, self.components))


def _mid_ranks(values: Vector, tie: float) -> Vector:
    ordered = np.sort(values)
    return (ordered.searchsorted(values - tie) + ordered.searchsorted(values + tie, "right") + 1) / 2


@kernel
def _summed_directions(points: Matrix, coincident: float) -> Matrix:
    sums, difference = np.zeros(points.shape), np.empty(points.shape[1])
    for i in range(len(points)):
        for other in range(i):
            here, there, squared = points[i], points[other], 0.0
            for j in range(len(here)):
                difference[j] = here[j] - there[j]
                squared += difference[j] ** 2
            weight = 1 / np.sqrt(squared) if squared > coincident**2 else 0.0
            own, others = sums[i], sums[other]
            for j in range(len(here)):
                own[j] += weight * difference[j]
                others[j] -= weight * difference[j]
    return sums
