"""Model classes: the sign of each coefficient in a selected model."""

import numpy as np

from widefold import Indices, Matrix, Names
from widefold_plugins.solvers.linear.subsets import members

SYMBOLS = np.frombuffer(b"-0+?", np.uint8)


def refitted(gram: Matrix, products: Matrix, subsets: Indices) -> Matrix:
    """Each response's least squares coefficients on its subset, and zero outside it."""
    coefficients = np.zeros(products.shape)
    order = np.argsort(subsets)
    for alike in np.split(order, np.flatnonzero(np.diff(subsets[order])) + 1):
        used = np.flatnonzero(members(subsets[alike[0]], len(gram)))[:, None]
        coefficients[used, alike] = np.linalg.solve(gram[used, used.T], products[used, alike])
    return coefficients


def class_names(coefficients: Matrix) -> Names:
    """Such as "(+ 0 -)", with ? for NaN. The brackets keep a spreadsheet from reading a number."""
    text = np.full((coefficients.shape[1], 2 * len(coefficients) + 1), ord(" "), np.uint8)
    text[:, 0], text[:, -1] = ord("("), ord(")")
    text[:, 1::2] = SYMBOLS[np.nan_to_num(np.sign(coefficients.T) + 1, nan=3).astype(int)]
    distinct, which = np.unique(text.view(f"S{text.shape[1]}").ravel(), return_inverse=True)
    return distinct.astype(str).astype(object)[which]
