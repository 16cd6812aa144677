"""Which sets the top features fall in, against the top features of shuffled labels."""

import numpy as np
from scipy.special import kl_div

from widefold import Matrix, Table, Vector
from widefold_plugins.solvers.sets.gmt import Sets


def enrichment(sets: Sets, gains: Vector, shuffled: Matrix, top: int) -> Table:
    """`shuffled` is features by shuffles. Features that tie at the cut are all left out."""
    lists = np.vstack([gains, shuffled.T])
    chosen = lists > np.partition(lists, -top - 1, axis=1)[:, -top - 1, None]
    overlaps = sets.members @ chosen.T.astype(float)
    by_size = sets.sizes[:, None] * top / np.count_nonzero(gains)
    # Poisson's deviance lets sets of any size be compared.
    surprise = np.where(overlaps > by_size, kl_div(overlaps, by_size), 0)
    best = surprise[:, 1:].max(axis=0)
    return {
        "top_count": overlaps[:, 0].astype(np.int64),
        "top_expected": overlaps[:, 1:].mean(axis=1),
        "top_p": (overlaps >= overlaps[:, :1]).mean(axis=1),
        "top_adjusted_p": (1 + (best >= surprise[:, :1]).sum(axis=1)) / len(lists),
    }
