"""A distance between class means that unequal spread does not inflate, after Chen and Qin (2010)."""

import numpy as np

from widefold import Mask, Matrix, Vector
from widefold.numerics import reciprocal


def products_between_samples(gram: Matrix) -> Matrix:
    """Without a sample's product with itself, or the trace that centring leaves of it in the others."""
    count, products = len(gram), gram - np.diag(gram.diagonal())
    if count < 3:
        return products
    own = (products.sum(axis=1) - products.sum() / (2 * (count - 1))) / (count - 2)
    products -= own + own[:, None]
    np.fill_diagonal(products, 0)
    return products


def studentised_distance(products: Matrix, member: Mask) -> Vector:
    """For each of a stack of memberships, classes by samples: the squared distances between the classes'
    means, summed over the pairs, over a standard error that takes each class's own spread."""
    member_of, classes = member.astype(float), member.shape[1]
    sizes, same = member_of.sum(axis=2), np.eye(classes)
    weights = (classes * same - 1) * reciprocal(sizes[:, :, None] * (sizes[:, None] - same))
    sums, squares = (member_of @ values @ member_of.transpose(0, 2, 1) for values in (products, products**2))
    return (weights * sums).sum(axis=(1, 2)) * reciprocal(
        np.sqrt(2 * (weights**2 * squares).sum(axis=(1, 2)))
    )
