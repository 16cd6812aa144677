"""Columns for a design that are estimated from the features themselves."""

import numpy as np

from widefold import InputError, Matrix, Vector
from widefold.numerics import reciprocal
from widefold_plugins.solvers.linear.fit import Projector
from widefold_plugins.solvers.linear.strata import Stratum

MOST_FEATURES = 20_000
MOST_FOUND, DOF_FOR_EACH = 10, 4
ABOVE_NOISE = 1.2
ROUNDS, BIWEIGHT, NORMAL_MAD = 30, 3.0, 0.6745


def principal_components(x: Matrix, count: int) -> Matrix:
    """Of the standardized features. Unlike hidden factors, they also take what the design explains."""
    values = _centred(x)
    if count > min(values.shape) - 2:
        raise InputError(f"{count} principal components are too many for this matrix. Ask for fewer.")
    return _axes(values * reciprocal(values.std(axis=0)))[1][:, :count]


def hidden_factors(x: Matrix, stratum: Stratum, count: int | None) -> Matrix:
    """Samples by factors; with no count, those that stand out from the noise.

    The residuals show a factor only where the design does not. The rest of it shows in the effects:
    those of the features that do not change are proportional to their loadings, so a robust regression
    finds it (Wang, Zhao, Hastie and Owen 2017).
    """
    projector = Projector(stratum, np.arange(len(x)))
    residuals = projector.reduced(_centred(x))
    scores, variance = projector.split(residuals)
    noisy = variance > 0
    scores, residuals = (values[:, noisy] / np.sqrt(variance[noisy]) for values in (scores, residuals))
    if count and count >= min(projector.dof, noisy.sum()):
        raise InputError(f"{count} hidden factors leave no replication. Ask for fewer.")
    squares, axes = _axes(residuals)
    axes = axes[:, : count or _standing_out(squares[: projector.dof], noisy.sum())]
    if axes.size:
        loadings = residuals.T @ axes
        # With the factors' part in it, a feature's deviation would hide its loadings' true spread.
        scale = reciprocal(np.sqrt((projector.dof - (loadings**2).sum(axis=1)).clip(0)))
        loadings *= scale[:, None]
        axes = axes + projector.tested.T @ np.array([_robust_slopes(loadings, row * scale) for row in scores])
    return axes[projector.averaged.codes] if projector.averaged else axes


def _centred(x: Matrix) -> Matrix:
    """Evenly spaced features, with their means in any gaps."""
    values = x[:, :: x.shape[1] // MOST_FEATURES + 1]
    present = ~np.isnan(values)
    return np.where(present, values - values.sum(axis=0, where=present) / present.sum(axis=0).clip(1), 0)


def _axes(values: Matrix) -> tuple[Vector, Matrix]:
    squares, axes = np.linalg.eigh(values @ values.T)
    return squares[::-1], axes[:, ::-1]


def _standing_out(squares: Vector, features: int) -> int:
    """How many eigenvalues are past the edge that noise with the remaining variance would reach."""
    most, edge = (
        min(MOST_FOUND, len(squares) // DOF_FOR_EACH),
        (1 + np.sqrt(len(squares) / max(features, 1))) ** 2,
    )
    return next((k for k in range(most) if squares[k] <= ABOVE_NOISE * edge * squares[k:].mean()), most)


def _robust_slopes(columns: Matrix, values: Vector) -> Vector:
    """Tukey's biweight, by reweighting."""
    weights = np.ones(len(values))
    for _ in range(ROUNDS):
        weighted = columns.T * weights
        slopes = np.linalg.lstsq(weighted @ columns, weighted @ values)[0]
        misses = values - columns @ slopes
        limit = max(BIWEIGHT * np.median(np.abs(misses)) / NORMAL_MAD, 1e-100)
        weights = (1 - (misses / limit) ** 2).clip(0) ** 2
    return slopes.astype(float)
