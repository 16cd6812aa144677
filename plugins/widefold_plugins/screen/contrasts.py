"""Class labels as directions in sample space."""

import numpy as np

from widefold import Labels, Matrix


def class_contrasts(labels: Labels) -> Matrix:
    """Vectors by contrasts by samples: an orthonormal basis of the differences between class means.

    Each contrast sets one class against all the earlier ones.
    """
    member = labels.one_hot().astype(np.float64)
    current, earlier = member[:, 1:], member.cumsum(axis=1)[:, :-1]
    size, earlier_size = current.sum(axis=2, keepdims=True), earlier.sum(axis=2, keepdims=True)
    length = np.sqrt(size * earlier_size * (size + earlier_size))
    return (current * earlier_size - earlier * size) / length.clip(1)
