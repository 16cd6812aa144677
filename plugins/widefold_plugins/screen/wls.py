from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from widefold import Data, Labels, Matrix, Scorer, Screen, Vector, kernel
from widefold_plugins.solvers.screening.centred import Centred

USUAL_SLICES = 10
SAMPLES_PER_SLICE = 5
SPIKE_COST = 0.1
# A Gram matrix gives eigenvalues below this share of the largest to fewer than about six digits.
TRUSTED_EIGENVALUE = 1e-10


class WeightedLeverage(Screen):
    """The weighted leverage score, which judges each feature in the light of all the others.

    Use it when features share hidden factors that have nothing to do with the response, as the spots
    of a tissue section do. It sees only differences in means, between classes or between slices of a
    numeric response, and heavy tails mislead it.
    """

    name = "screen.wls"
    title = "the weighted leverage score"
    citation = "Zhong, Liu and Zeng (2023), Journal of the American Statistical Association 118:135"
    responses = ("classes", "numeric", "survival")

    scaled: bool = True
    """Give every feature the same variance. Otherwise, as published, large variances score higher."""
    slices: int | None = Field(None, ge=2, le=1000)
    """How many slices to cut a numeric response into. By default 10, or fewer under 50 samples."""
    components: Literal["all", "spikes"] | Annotated[int, Field(ge=1)] = "all"
    """How many leading components to use. "spikes" counts those that stand out, and so discards any
    signal that lies outside the dominant variation."""

    def prepare(self, data: Data) -> Scorer:
        centred, n = Centred(data, self.scaled), len(data.x)
        singular, left = self._spectrum(centred)
        count = self._component_count(singular, n)
        singular, left = singular[:count], np.ascontiguousarray(left[:, :count])
        slices = self.slices or min(USUAL_SLICES, n // SAMPLES_PER_SLICE)

        def score(labels: Labels) -> Matrix:
            contrasts = labels.slicings([slices])[0].contrasts()
            whitened = (contrasts.reshape(-1, n) @ left / singular) @ left.T
            # Small singular values magnify the rounding that keeps these from summing to zero.
            whitened -= whitened.mean(axis=1, keepdims=True)
            return centred.squared_lengths(whitened.reshape(contrasts.shape))

        return score

    def _spectrum(self, centred: Centred) -> tuple[Vector, Matrix]:
        """The singular values that are not zero, largest first, and their left vectors."""
        n, p = centred.data.x.shape
        most, rounding = min(n - 1, p), max(n, p) * np.finfo(float).eps

        def tall() -> Matrix:
            """Made anew for each use, so that no copy is held during a decomposition."""
            return centred.values().T if n <= p else centred.values()

        values, vectors = _eigenpairs(_cross_product(tall()))
        values, vectors = values[::-1][:most], vectors[:, ::-1]
        if self.scaled or values[-1] > values[0] * TRUSTED_EIGENVALUE:
            singular = np.sqrt(values[values > values[0] * rounding])
        else:
            vectors, singular, _ = np.linalg.svd(np.transpose(np.linalg.qr(tall(), mode="r")))
            singular = singular[singular > singular[0] * rounding][:most]
        vectors = vectors[:, : len(singular)]
        return singular, vectors if n <= p else tall() @ (vectors / singular)

    def _component_count(self, singular: Vector, n: int) -> int:
        if isinstance(self.components, int):
            return self.components
        if self.components == "all" or not singular.size:
            return len(singular)
        shares = (singular / singular[0]) ** 2
        gained = (shares - np.log1p(shares)).cumsum()
        return int((SPIKE_COST * np.arange(1, len(shares) + 1) / np.sqrt(n) - gained).argmin()) + 1


def _cross_product(columns: Matrix) -> Matrix:
    return columns.T @ columns


@kernel
def _eigenpairs(gram: Matrix) -> tuple[Vector, Matrix]:
    """Compiled, it makes one copy of the matrix fewer than numpy does."""
    return np.linalg.eigh(gram.T)
