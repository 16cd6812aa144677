"""The centring and scaling that a classifier learns for itself."""

import numpy as np

from widefold import Fold, Matrix, State
from widefold.numerics import means_and_squares, reciprocal, rescaled


def fit_scaling(x: Matrix, standardize: bool = True) -> State:
    """A feature that is constant in training gets the factor 0, so its new values never count."""
    centre, squares = means_and_squares(x)
    sd = np.sqrt(squares / len(x))
    return {"centre": centre, "factor": reciprocal(sd) if standardize else np.sign(sd)}


def scaled(scaling: State, x: Matrix) -> Matrix:
    return rescaled(x, scaling["centre"], scaling["factor"])


def standardized(scaling: State, fold: Fold) -> Fold:
    return Fold(
        *(side.with_matrix(scaled(scaling, side.x), side.features) for side in (fold.train, fold.held_out))
    )
