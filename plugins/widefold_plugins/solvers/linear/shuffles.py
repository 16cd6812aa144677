"""Shuffled labels as a null for the per-feature models.

A shuffled copy of the tested columns is added to the real model and tested. The real effects are then
in the model, so they cannot leak into the null, and with normal noise the p-values are exactly uniform.
"""

from collections.abc import Iterator

import numpy as np

from widefold import Data, Indices, Mask, Matrix
from widefold_plugins.solvers.calibration import TAIL
from widefold_plugins.solvers.linear.algebra import orthonormalise
from widefold_plugins.solvers.linear.fit import ROUNDING, Pattern, Projector
from widefold_plugins.solvers.linear.prior import Prior
from widefold_plugins.solvers.linear.strata import Stratum
from widefold_plugins.solvers.linear.tails import critical_gain, upper_tail

FEWEST_SHUFFLES, SHUFFLED_COLUMNS = 40, 200
FEWEST_DOF = 8
"""A design that leaves fewer has too few different shuffles to learn from."""
FEWEST_FEATURES, SHARE_OF_FEATURES = 10_000, 0.1


def shuffled_columns(stratum: Stratum, seed: int) -> Matrix | None:
    """Samples by shuffles by tested columns, or None if the design is too small.

    The columns are cleared of the rest of the design. They move within each group if the groups are
    blocks, and otherwise within each batch, a group as a whole.
    """
    rows = np.arange(len(stratum.columns))
    projector = Projector(stratum, rows)
    if projector.dof - projector.count < FEWEST_DOF:
        return None
    within, groups = stratum.blocks or stratum.batch, projector.averaged
    sets = (within.codes if within else 0 * rows)[groups.firsts if groups else rows]
    count = max(FEWEST_SHUFFLES, SHUFFLED_COLUMNS // projector.count)
    sources = shuffled_rows(sets, count, seed)
    return projector.tested.T[sources[groups.codes] if groups else sources]


def shuffled_rows(sets: Indices, count: int, seed: int) -> Indices:
    """Rows by shuffles: the row that each takes its value from, which is one of its own set."""
    sources = np.empty((len(sets), count), int)
    keys = sets[:, None] + np.random.default_rng(seed).random(sources.shape)
    sources[np.argsort(sets)] = keys.argsort(axis=0)
    return sources


def added_columns(projector: Projector, shuffled: Matrix) -> tuple[Matrix, Mask]:
    """Shuffles by columns by units, orthonormal and cleared of the model; and which repeat the labels."""
    added = projector.residuals(projector.reduced(shuffled.reshape(len(shuffled), -1)))
    added = np.ascontiguousarray(added.T).reshape(*shuffled.shape[1:], -1)
    return added, orthonormalise(added) < 1e-6


def sampled_features(data: Data) -> Mask:
    width = len(data.features)
    return np.random.default_rng(data.seed).random(width) < max(FEWEST_FEATURES / width, SHARE_OF_FEATURES)


def linear_null(
    data: Data, patterns: list[Pattern], stratum: Stratum, prior: Prior, within_share: float
) -> Iterator[Matrix]:
    """Shuffles by a few features at a time: the F test's p-values, with 1 for those above TAIL."""
    if (shuffled := shuffled_columns(stratum, data.seed)) is None:
        return
    sampled, (_, shuffles, count) = sampled_features(data), shuffled.shape
    for whole in patterns:
        if not (features := whole.features[sampled[whole.features]]).size:
            continue
        projector = Projector(stratum, whole.rows, within_share)
        if (dof := projector.dof - count) < 1 or not projector.tested.any():
            continue
        added, repeats_the_labels = added_columns(projector, shuffled[whole.rows])
        for run, values in Pattern(features, whole.rows).values(data.x):
            residuals = projector.reduced(values)
            squares = projector.split(residuals)[1] * projector.dof
            scores = (added.reshape(shuffles * count, -1) @ residuals).reshape(shuffles, count, -1)
            gain = np.einsum("sjf,sjf->sf", scores, scores)
            left = np.maximum(squares - gain, ROUNDING * squares)
            with np.errstate(divide="ignore", invalid="ignore"):
                gain /= prior.posterior(left / dof, dof, prior.variance[run])
            gain[:, squares == 0] = 0
            p, far = np.ones(gain.shape), gain > critical_gain(TAIL, count, dof + prior.dof)
            p[far] = upper_tail(gain[far], count, dof + prior.dof)
            p[repeats_the_labels] = np.nan
            yield p
