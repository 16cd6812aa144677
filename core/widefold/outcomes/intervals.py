"""95% intervals for cross-validated scores, which reflect the number of samples and not of repeats."""

import numpy as np

from widefold.numerics.arrays import Vector
from widefold.outcomes.measure import Interval
from widefold.samples.units import Units

Z_95 = 1.959964
# Folds share training samples, so a cross-validated score varies more than a binomial one.
VARIANCE_INFLATION = 1.5


def effective_size(units: Units) -> float:
    return units.independent_count() / VARIANCE_INFLATION


def wilson(share: float, count: float) -> Interval:
    pull = Z_95**2 / count
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (share + pull / 2 + np.array([-reach, reach])) / (1 + pull)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def around_mean_loss(losses: Vector, units: Units) -> Interval:
    """A normal interval, from each sample's loss."""
    reach = Z_95 * losses.std(ddof=1) / np.sqrt(effective_size(units))
    return float(max(losses.mean() - reach, 0)), float(losses.mean() + reach)
