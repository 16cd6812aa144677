"""Says what kind of values a matrix holds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from widefold.numerics.arrays import Matrix

ValueScale = Literal["counts", "genotypes", "raw", "log"]

MOST_CELLS_READ = 500_000
LARGEST_GENOTYPE = 2.0
# Even the base 2 logarithm of a mass spectrometer's intensities stays below this.
LARGEST_LOG = 50.0


@dataclass(frozen=True)
class Profile:
    scale: ValueScale
    """"log" also stands for values that need no logarithm, such as z-scores and proportions."""
    missing_share: float


def profile(x: Matrix) -> Profile:
    """`x` has samples in rows. The scale is judged on evenly spaced features."""
    missing = sum(np.count_nonzero(np.isnan(row)) for row in x)
    return Profile(scale_of(x), float(missing / x.size))


def scale_of(x: Matrix) -> ValueScale:
    values = x[:, :: x.size // MOST_CELLS_READ + 1]
    values = values[~np.isnan(values)]
    if not values.size:
        return "log"
    if (values == np.abs(values).round()).all():
        return "genotypes" if values.max() <= LARGEST_GENOTYPE else "counts"
    return "raw" if np.quantile(values, 0.999) > LARGEST_LOG else "log"
