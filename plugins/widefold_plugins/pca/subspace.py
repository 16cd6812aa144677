"""What the PCA methods share: fitting in sample space, scores, and the outlier map."""

from abc import abstractmethod

import numpy as np
from scipy.special import chdtri

from widefold import Data, Decomposition, InputError, Matrix, Projection, State, Vector
from widefold_plugins.moments import column_means, reciprocal

SMALLEST_EIGENVALUE = 1e-10
MAD_TO_SD = 1.4826
TAIL, Z_OF_TAIL = 0.025, 1.96


class SampleSpacePca(Decomposition):
    @abstractmethod
    def axes(self, coordinates: Matrix) -> tuple[Vector, Matrix]:
        """A centre and orthonormal columns, for samples given in a basis of their own span."""

    def fit(self, data: Data) -> State:
        mean = column_means(data.x)
        centred = data.x - mean
        values, vectors = np.linalg.eigh(centred @ centred.T)
        kept = np.flatnonzero(values > SMALLEST_EIGENVALUE * values[-1])[::-1]
        if self.components > len(kept):
            raise InputError(
                f"the samples span only {len(kept)} dimensions. Ask for that many components or fewer."
            )
        lengths = np.sqrt(values[kept])
        centre, axes = self.axes(vectors[:, kept] * lengths)
        to_samples = vectors[:, kept] / lengths
        loadings = (to_samples @ axes[:, : self.components]).T @ centred
        loadings *= np.sign(np.take_along_axis(loadings, np.abs(loadings).argmax(axis=1)[:, None], axis=1))
        state = {"centre": mean + to_samples @ centre @ centred, "loadings": loadings}
        scores, distances = _place(state, data.x)
        rooted = distances ** (2 / 3)
        cut_off = (
            (np.median(rooted) + Z_OF_TAIL * _mad(rooted)) ** 1.5 if self.components < len(kept) else 0.0
        )
        return {**state, "spread": _mad(scores), "distance_cut_off": np.array([cut_off])}

    def project(self, state: State, data: Data, trained_on: bool) -> Projection:
        scores, distances = _place(state, data.x)
        within = np.linalg.norm(scores * reciprocal(state["spread"]), axis=1) / np.sqrt(
            chdtri(self.components, TAIL)
        )
        beside = distances * reciprocal(state["distance_cut_off"])
        return Projection(scores, (within > 1) | (beside > 1), within, beside)


def _place(state: State, x: Matrix) -> tuple[Matrix, Vector]:
    """Each sample's scores, and its distance from the components."""
    centred = x - state["centre"]
    scores = centred @ state["loadings"].T
    return scores, np.sqrt((np.einsum("ij,ij->i", centred, centred) - (scores**2).sum(axis=1)).clip(0))


def _mad(values: Matrix) -> Vector:
    return MAD_TO_SD * np.median(np.abs(values - np.median(values, axis=0)), axis=0)
