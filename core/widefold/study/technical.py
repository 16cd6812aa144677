"""What a sample's values say of how it was measured, and what else in the sheet goes with the response."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from widefold.data.assay import RAW_SCALES
from widefold.data.data import Data
from widefold.numerics.arrays import Matrix, Names, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.moments import column_medians
from widefold.numerics.numbers import number_in
from widefold.outcomes.labels import Labels

# Among fewer features, a sample's level may well be the signal itself.
FEWEST_FEATURES = 50
MOST_CELLS_READ, FEWEST_FEATURES_READ = 1_000_000, 1_000
AUDIT_LEVEL = 0.01


def technical_variables(data: Data) -> dict[str, Vector]:
    """Each sample's depth, level and missing share, of those that differ between samples."""
    samples, features = data.shape
    if features < FEWEST_FEATURES:
        return {}
    x = data.columns(
        slice(None, None, max(features // max(MOST_CELLS_READ // samples, FEWEST_FEATURES_READ), 1))
    ).x
    scale, missing, found = data.assay.name if data.assay else "log", np.isnan(x), {}
    if scale == "log-counts":
        missing = ~(x > np.fmin.reduce(x, axis=1, keepdims=True))
        x = np.where(missing, np.nan, x)
    if scale in ("counts", "intensities"):
        found["depth"] = np.log1p(np.fmax(x, 0).sum(axis=1) / (np.fmax(x, 0).mean() or 1))
    if scale in RAW_SCALES:
        missing = ~(x > 0)
        x = np.log(np.where(missing, np.nan, x))
    if scale != "genotypes":
        found["level"] = np.nan_to_num(column_medians((x - column_medians(x)).T))
    found["missing share"] = missing.mean(axis=1)
    return {name: values for name, values in found.items() if np.ptp(values) > 1e-9}


@dataclass(frozen=True)
class Association:
    column: str
    share: float
    """Of the response's variance, or its residuals'."""
    p: float


def associations(data: Data, roles: list[str]) -> list[Association]:
    """The technical variables and other columns that go with the response beyond chance, strongest first."""
    taken = {name.strip().casefold() for name in roles}
    columns = {name: _as_columns(texts) for name, texts in data.sheet.items() if name.casefold() not in taken}
    columns |= {name: values[:, None] for name, values in technical_variables(data).items()}
    found = [
        _association(name, values, data.response) for name, values in columns.items() if values is not None
    ]
    return sorted((one for one in found if one.p * len(found) < AUDIT_LEVEL), key=lambda one: one.p)


def _as_columns(texts: Names) -> Matrix | None:
    """Ranks of numbers, or indicators of levels. None for ids and the like."""
    column = Factor.of(texts)
    numbers = np.array([number_in(level) for level in column.levels])
    if len(column.levels) > 5 and np.isnan(numbers).sum() <= ("" in column.levels):
        values = np.nan_to_num(numbers[column.codes], nan=np.nanmedian(numbers))
        return 1.0 * np.sort(values).searchsorted(values)[:, None]
    return np.eye(len(numbers))[column.codes] if 1 < len(numbers) <= min(len(texts) / 3, 100) else None


def _association(name: str, columns: Matrix, labels: Labels) -> Association:
    """By Pillai's trace, with groups counted once."""
    basis, lengths, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    basis, contrasts = basis[:, lengths > 1e-9 * lengths[0]], labels.contrasts()[0]
    fewer, more = sorted((basis.shape[1], len(contrasts)))
    share = min(float(np.square(contrasts @ basis).sum()) / fewer, 1.0)
    left = max(labels.units.independent_count() - 1 - more, 0.1)
    return Association(name, share, float(betainc(fewer * left / 2, fewer * more / 2, 1 - share)))
