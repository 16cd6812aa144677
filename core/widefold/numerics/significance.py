"""p-values, q-values and ROC curves.

scipy.stats and scikit-learn have them too, and the tests compare with those. Importing either takes
longer than many a whole run.
"""

import numpy as np

from widefold.numerics.arrays import Mask, Vector

TIE = 1e-12
"""Statistics this close, relative to their size, differ by rounding alone."""


def permutation_p(observed: float, null: Vector) -> float:
    """Larger statistics are more extreme, and the observed one counts among the permutations."""
    return float((1 + np.count_nonzero(null >= observed - TIE * abs(observed))) / (1 + len(null)))


def q_values(p: Vector) -> Vector:
    """By Benjamini and Hochberg. A feature with no p-value is not counted."""
    known = np.flatnonzero(~np.isnan(p))
    order = known[np.argsort(p[known])]
    q = np.full(len(p), np.nan)
    q[order] = np.minimum.accumulate((p[order] * len(order) / np.arange(1, len(order) + 1))[::-1])[::-1]
    return q


def roc_curve(member: Mask, score: Vector) -> tuple[Vector, Vector]:
    """False and true positive rates at each distinct threshold."""
    thresholds = np.append(np.inf, np.unique(score)[::-1])
    false, true = (
        1 - np.sort(score[rows]).searchsorted(thresholds) / rows.sum() for rows in (~member, member)
    )
    return false, true


def auc(member: Mask, score: Vector) -> float:
    """The area under the ROC curve: the chance that a member outscores another sample, ties counting half."""
    false, true = roc_curve(member, score)
    return float(np.trapezoid(true, false))
