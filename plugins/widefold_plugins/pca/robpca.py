import numpy as np
from pydantic import Field

from widefold import Matrix, Vector
from widefold.numerics import reciprocal
from widefold_plugins.pca.subspace import SampleSpacePca, Subspace
from widefold_plugins.solvers.pca.mcd import BLOCKS, mcd_inliers, univariate_mcd
from widefold_plugins.solvers.pca.outliers import orthogonal_distances
from widefold_plugins.solvers.pca.space import SampleSpace, leading_axes, squared_distances

Z_OF_CUT_OFF = 1.96


class Robpca(SampleSpacePca):
    """ROBPCA: ordinary PCA of the samples that are least outlying in any direction.

    Outliers get no weight at all, so it also resists a tight cluster of them, which would bend
    pca.spherical. For the same reason it can ignore a real group that is smaller than the share it
    leaves out. It does not resist relatives. Its search is random, and follows the workflow's seed.
    """

    name = "pca.robpca"
    title = "ROBPCA"
    citation = "Hubert, Rousseeuw and Vanden Branden (2005), Technometrics 47:64"

    alpha: float = Field(0.75, ge=0.5, le=1)
    """About the share of the samples that is taken to be clean."""
    directions: int = Field(250, ge=1, le=10_000)
    """How many directions, each through two samples, are searched for outliers."""

    def subspace(self, space: SampleSpace, seed: int) -> Subspace:
        points, rng = space.points, np.random.default_rng(seed)
        half = (len(points) + self.components + 1) // 2
        kept = int(2 * half - len(points) + 2 * (len(points) - half) * self.alpha)
        centre, axes = self._pca(points[np.argsort(self._outlyingness(points, kept, rng))[:kept]])
        if self.components < space.rank:
            beside = orthogonal_distances(squared_distances(points, centre), (points - centre) @ axes)
            rooted = beside ** (2 / 3)
            location, scale = univariate_mcd(rooted[None], kept)
            centre, axes = self._pca(points[rooted <= location + Z_OF_CUT_OFF * scale])
        scores = (points - centre) @ axes
        shift, turn = self._pca(scores[mcd_inliers(scores, kept, rng)])
        return Subspace(centre + axes @ shift, axes @ turn)

    def _pca(self, points: Matrix) -> tuple[Vector, Matrix]:
        centre = points.mean(axis=0)
        return centre, leading_axes(points - centre, self.components)

    def _outlyingness(self, points: Matrix, kept: int, rng: np.random.Generator) -> Vector:
        pair_count = len(points) * (len(points) - 1) // 2
        pairs = rng.choice(pair_count, min(self.directions, pair_count), replace=False)
        later = ((1 + np.sqrt(1 + 8 * pairs)) // 2).astype(int)
        worst = np.zeros(len(points))
        for block in np.array_split(points[later] - points[pairs - later * (later - 1) // 2], BLOCKS):
            projected = block @ points.T
            location, scale = univariate_mcd(projected, kept)
            distances = np.abs(projected - location[:, None]) * reciprocal(scale)[:, None]
            worst = np.maximum(worst, distances.max(axis=0, initial=0))
        return worst
