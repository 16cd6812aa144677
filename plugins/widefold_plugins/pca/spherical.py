import numpy as np

from widefold import Matrix, Vector
from widefold_plugins.moments import reciprocal
from widefold_plugins.pca.median import geometric_median
from widefold_plugins.pca.subspace import SampleSpacePca


class Spherical(SampleSpacePca):
    """PCA of the samples' directions from their geometric median.

    The robust PCA to try first: a distant outlier counts no more than any other sample. It does not
    resist relatives or near-duplicates, which are close to each other instead of far from the rest.
    """

    name = "pca.spherical"
    citation = "Locantore, Marron, Simpson, Tripoli, Zhang and Cohen (1999), Test 8:1"

    def axes(self, coordinates: Matrix) -> tuple[Vector, Matrix]:
        centre = geometric_median(coordinates)
        offsets = coordinates - centre
        directions = offsets * reciprocal(np.linalg.norm(offsets, axis=1))[:, None]
        return centre, np.linalg.eigh(directions.T @ directions)[1][:, ::-1]
