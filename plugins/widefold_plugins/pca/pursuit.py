import numpy as np
from pydantic import Field

from widefold import Matrix, Vector, kernel
from widefold_plugins.pca.subspace import SampleSpacePca, Subspace
from widefold_plugins.solvers.pca.median import geometric_median, mad, spatial_signs
from widefold_plugins.solvers.pca.space import SampleSpace, leading_axes


class ProjectionPursuit(SampleSpacePca):
    """Searches for the directions along which the samples have the largest MAD.

    It resists outliers and relatives alike, but the MAD ignores half of the samples: the directions
    are imprecise, and one that sets a minority apart is passed over. Use it as a second opinion.
    """

    name = "pca.pursuit"
    title = "projection-pursuit PCA"
    citation = "Croux, Filzmoser and Oliveira (2007), Chemometrics and Intelligent Laboratory Systems 87:218"

    passes: int = Field(10, ge=1, le=50)
    """How many times the search goes through the planes, halving its range of angles each time."""
    angles: int = Field(12, ge=2, le=1000)
    """How many angles it tries in each plane."""

    def subspace(self, space: SampleSpace, seed: int) -> Subspace:
        centre = geometric_median(space.points)
        # The search turns towards one axis at a time, so it does best from axes that are already good.
        basis = leading_axes(spatial_signs(space.points, centre), space.rank).T
        scores = basis @ (space.points - centre).T
        axes = np.empty((space.rank, self.components))
        for component in range(self.components):
            order = np.argsort(-mad(scores.T), kind="stable")
            basis, scores = basis[order], scores[order]
            direction = _search(scores, self.passes, self.angles)
            axes[:, component] = direction @ basis
            basis, scores = _without(direction, basis), _without(direction, scores)
        return Subspace(centre, axes[:, np.argsort(-mad(space.points @ axes), kind="stable")])


def _without(direction: Vector, rows: Matrix) -> Matrix:
    """Reflects the direction onto the first row, and drops that row."""
    normal = direction.copy()
    normal[0] += np.copysign(1, direction[0])
    return rows[1:] - np.outer(normal[1:], normal @ rows / abs(normal[0]))


@kernel
def _search(scores: Matrix, passes: int, angles: int) -> Vector:
    """`scores` is axes by samples. The search starts from the first axis."""
    direction, projected = np.zeros(len(scores)), scores[0].copy()
    direction[0], trial, band = 1.0, projected.copy(), projected.copy()
    middle, best = _median_and_mad(trial, 0.0, 0.0, band)
    for sweep in range(passes):
        turns = (np.arange(angles) + 0.5 - angles / 2) * (np.pi / angles / 2**sweep)
        cosines, sines = np.cos(turns), np.sin(turns)
        for axis in range(len(scores)):
            towards, keep, add = scores[axis], 1.0, 0.0
            for turn in range(angles if abs(direction[axis]) < 1 - 1e-9 else 0):
                length = np.sqrt(1 + 2 * cosines[turn] * sines[turn] * direction[axis])
                old, new = cosines[turn] / length, sines[turn] / length
                for i in range(len(trial)):
                    trial[i] = old * projected[i] + new * towards[i]
                middle, reached = _median_and_mad(trial, middle, best, band)
                if reached > best:
                    best, keep, add = reached, old, new
            for i in range(len(projected)):
                projected[i] = keep * projected[i] + add * towards[i]
            for j in range(len(direction)):
                direction[j] *= keep
            direction[axis] += add
    return direction


@kernel
def _median_and_mad(values: Vector, guess: float, best: float, band: Vector) -> tuple[float, float]:
    """The MAD is unscaled, and is given as `best` if a count shows it no larger. Overwrites `values`."""
    reach = 8 * best / len(values)
    middle, near = _median_near(values, guess, reach, band), 0
    for i in range(len(values)):
        values[i] = abs(values[i] - middle)
        near += values[i] <= best
    return middle, best if near > len(values) // 2 else _median_near(values, best, reach, band)


@kernel
def _median_near(values: Vector, guess: float, reach: float, band: Vector) -> float:
    """Widens a band about the guess until it holds the median, and sorts only what is inside."""
    lower, upper = (len(values) - 1) // 2, len(values) // 2
    while True:
        low, high, below, up_to = guess - reach, guess + reach, 0, 0
        for i in range(len(values)):
            below += values[i] < low
            up_to += values[i] <= high
        if (below <= lower and up_to > upper) or not reach < np.inf:
            break
        reach = 2 * reach if reach > 0 else np.inf
    inside = np.uint64(0)
    for i in range(len(values)):
        band[inside] = values[i]
        inside += np.uint64((values[i] >= low) & (values[i] <= high))
    band[:inside].sort()
    return (band[lower - below] + band[upper - below]) / 2
