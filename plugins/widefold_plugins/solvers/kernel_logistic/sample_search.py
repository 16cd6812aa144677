"""Greedy forward selection of the samples that a kernel expansion keeps.

The kept samples span a pivoted Cholesky factor Z of the kernel, and the model is a ridge regression on Z.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.linalg import helmert, solve_triangular

from widefold import Indices, Matrix, Vector
from widefold_plugins.solvers.kernel_logistic.fit import Fit, class_ridge, fit_logistic

ALREADY_SPANNED = 1e-8
_helmert = cache(helmert)


def import_steps(kernel: Matrix, y: Indices, ridge: float) -> Iterator[tuple[Indices, Fit]]:
    """The kept samples, and the fit with coefficients for them alone, until they span the kernel."""
    spanned, factor, kept = np.zeros_like(kernel), np.empty((len(y), 0)), list[int]()
    fit = fit_logistic(spanned, y, ridge)
    while (offered := np.flatnonzero(kernel.diagonal() - spanned.diagonal() > ALREADY_SPANNED)).size:
        offers = kernel[:, offered] - spanned[:, offered]
        offers /= np.sqrt(offers[offered, np.arange(len(offered))])
        best = _promised_falls(factor, offers, fit.residuals, y, class_ridge(ridge)).argmax()
        kept.append(offered[best])
        factor, guess = np.column_stack([factor, offers[:, best]]), fit.scores(spanned)
        spanned += np.outer(offers[:, best], offers[:, best])
        fit = fit_logistic(spanned, y, ridge, guess)
        coefficients = solve_triangular(factor[kept].T, (fit.coefficients @ factor).T, check_finite=False)
        yield np.array(kept), replace(fit, coefficients=coefficients.T)


def _promised_falls(factor: Matrix, offers: Matrix, residuals: Matrix, y: Indices, ridge: float) -> Vector:
    """Twice what a Newton step in all the coefficients would gain from each offered column."""
    # Scores matter only up to a shift, so the classes' contrasts are the free coordinates.
    contrasts = _helmert(len(residuals))
    n, free = len(y), len(contrasts)
    chances = np.eye(len(residuals))[y] - residuals.T
    mean = chances @ contrasts.T
    curvature = (contrasts * chances[:, None]) @ contrasts.T - mean[:, :, None] * mean[:, None]
    design = np.column_stack([np.ones(n), factor])
    weighted = (design[:, :, None, None] * curvature[:, None]).reshape(n, -1)
    size = design.shape[1] * free
    # Rows are (column of the design, contrast); the last axis is the other column's contrast.
    hessian = (weighted.T @ design).reshape(size, free, -1).swapaxes(1, 2).reshape(size, size)
    hessian += np.diag(np.where(np.arange(size) < free, 0, ridge))
    crossed = (weighted.T @ offers).reshape(size, free, -1)
    solved = (np.linalg.inv(hessian) @ crossed.reshape(size, -1)).reshape(crossed.shape)
    own = ((offers**2).T @ curvature.reshape(n, -1)).reshape(-1, free, free) + ridge * np.eye(free)
    left = own - np.einsum("sao,sbo->oab", crossed, solved)
    slopes = (contrasts @ residuals @ offers).T
    return (slopes * np.linalg.solve(left, slopes[..., None])[..., 0]).sum(axis=1)
