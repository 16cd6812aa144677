"""The centring and scaling that a classifier learns for itself."""

import numpy as np

from widefold import Matrix, State
from widefold_plugins.moments import column_means, reciprocal, rescaled, sums_of_squares


def fit_scaling(x: Matrix, standardize: bool = True) -> State:
    """A feature that is constant in training gets the factor 0, so its new values never count."""
    centre = column_means(x)
    sd = np.sqrt(sums_of_squares(x, centre) / len(x))
    return {"centre": centre, "factor": reciprocal(sd) if standardize else np.sign(sd)}


def scaled(scaling: State, x: Matrix) -> Matrix:
    return rescaled(x, scaling["centre"], scaling["factor"])
