"""The normalizers of each assay."""

import math
from collections.abc import Callable

import numpy as np

from widefold import Bulk, Data, Suggestion
from widefold_plugins.recipes.levels import levels_differ, look_normalized
from widefold_plugins.recipes.step import step

# Bulk sequencing typically counts a gene more often than this; a spot or a cell, once or twice.
DEEP_COUNT = 10
PRIOR_COUNT = 2
FEWEST_SHARED = 300
# A feature is worth keeping if this share of the smallest class may have it.
PRESENT = 0.6
LEAST_PREVALENCE = 0.1


def normalizers(data: Data) -> list[Suggestion]:
    assert data.assay
    steps = RECIPES[data.assay.name](data, Bulk(data.x))
    if not data.has_missing:
        return steps
    if data.assay.has_detection_limit:
        why = "Fills gaps with a low value where a feature has many, and else with its median in training."
        return [*steps, step("normalize.impute", why, method="low")]
    return [*steps, step("normalize.impute", "Fills each gap with the feature's median in training.")]


def _for_counts(data: Data, bulk: Bulk) -> list[Suggestion]:
    return _per_million(data, bulk, bulk.median, read=1)


def _for_tpm(data: Data, bulk: Bulk) -> list[Suggestion]:
    return _per_million(data, bulk, bulk.median, _one_read(bulk.faintest, bulk.low))


def _for_log_counts(data: Data, bulk: Bulk) -> list[Suggestion]:
    base, offset = bulk.base_of_logs() or 2, 0 if bulk.negatives else 1
    median, faintest, low = (base**value - offset for value in (bulk.median, bulk.faintest, bulk.low))
    read = _one_read(faintest, low)
    if offset and read != 1 and (_is_sparse(bulk) or not levels_differ(data, logs=True)):
        return [_count_filter(data, math.log(_least_count(bulk, median, read) + 1, base))]
    why = "The samples' depths may differ, which can be corrected only before the logarithm."
    return [step("normalize.antilog", why, base=base, offset=offset), *_per_million(data, bulk, median, read)]


def _one_read(faintest: float, low: float) -> float:
    """About what one read is worth. With no zeros to tell by, the faint features are gone already."""
    if math.isclose(low, 1, abs_tol=0.01):
        return 1
    return low / DEEP_COUNT if np.isnan(faintest) else faintest


def _is_sparse(bulk: Bulk) -> bool:
    """As spots and cells are: too few features are counted in nearly every sample to compare them by."""
    shared, features = np.mean(bulk.floored.mean(axis=0) <= 0.05), bulk.whole_samples.shape[1]
    return bool(shared < min(FEWEST_SHARED / features, 1 / 4))


def _least_count(bulk: Bulk, median: float, read: float) -> float:
    if median >= DEEP_COUNT * read:
        return DEEP_COUNT * read
    return read if _is_sparse(bulk) else max(read, median)


def _per_million(data: Data, bulk: Bulk, median: float, read: float) -> list[Suggestion]:
    why, rule = "Corrects for depth, and takes log counts per million.", {"steady": True}
    if _is_sparse(bulk):
        why, rule = f"{why} They are too sparse for TMM.", {"tmm": False}
    prior = {} if read == 1 else {"prior_count": _rounded(PRIOR_COUNT * read)}
    return [
        _count_filter(data, _least_count(bulk, median, read)),
        step("normalize.cpm", why, **rule, **prior),
    ]


def _count_filter(data: Data, least: float, samples: int | None = None) -> Suggestion:
    samples = samples or int(np.clip(_smallest_stratum(data) - 1, 1, 3))
    why = "Drops features that are barely counted."
    return step("normalize.filter", why, min_count=_rounded(least), min_samples=samples)


def _for_proportions(data: Data, bulk: Bulk) -> list[Suggestion]:
    # What one read is worth in the shallower samples.
    lowest = np.fmin.reduce(np.where(bulk.x > 0, bulk.x, np.nan), axis=1)
    read = float(np.nanquantile(lowest, 0.9))
    samples = int(min(LEAST_PREVALENCE * len(data.samples), PRESENT * _smallest_stratum(data)))
    rare = [_count_filter(data, DEEP_COUNT * read, max(samples, 2))] if bulk.zeros else _gap_filter(data)
    return [
        *rare,
        step(
            "normalize.level",
            "Takes ratios to the steady features: as one share rises, all others fall.",
            logs=False,
        ),
        step(
            "normalize.log",
            "Makes log-ratios. The offset is about the limit of detection.",
            offset=_rounded(PRIOR_COUNT * read),
        ),
    ]


def _for_intensities(data: Data, bulk: Bulk) -> list[Suggestion]:
    if data.assay and not data.assay.missing:
        # A background was subtracted, whose noise the negative values show.
        settings = {"floor": 0, "offset": _rounded(-np.median(bulk.values[bulk.values < 0]))}
    elif np.fmin.reduce(data.x, axis=None) <= 0:
        settings = {"floor": _rounded(bulk.quantile(0)), "offset": 0}
    else:
        settings = {"offset": 0}
    log = step("normalize.log", "Effects on raw values multiply, so this takes logs.", **settings)
    return [*_gap_filter(data), *_level(data, logs=False), log]


def _for_logs(data: Data, bulk: Bulk) -> list[Suggestion]:
    return [*_gap_filter(data), *([] if look_normalized(data) else _level(data, logs=True))]


def _for_betas(data: Data, bulk: Bulk) -> list[Suggestion]:
    percent = {"percent": True} if bulk.top > 2 else {}
    why = "Takes M-values, whose variance hardly depends on their mean."
    return [*_gap_filter(data), step("normalize.logit", why, **percent)]


def _level(data: Data, logs: bool) -> list[Suggestion]:
    why = "The samples' overall levels differ: this evens them out. Remove it if most features really change."
    return [step("normalize.level", why, logs=logs)] if levels_differ(data, logs) else []


def _gap_filter(data: Data) -> list[Suggestion]:
    if not data.has_missing:
        return []
    share = PRESENT * _smallest_stratum(data) / len(data.samples)
    if share < 0.5 and data.assay and data.assay.has_detection_limit:
        why = "Drops features that are seldom detected, but keeps one that only the smallest class has."
        return [step("normalize.filter", why, max_missing=math.ceil(100 * (1 - share)) / 100)]
    return [step("normalize.filter", "Drops features that are missing in most samples.")]


def _smallest_stratum(data: Data) -> int:
    return min(data.response.strata().sizes().values())


def _rounded(value: float) -> float:
    """To two digits, as a person would write it."""
    rounded = float(f"{value:.2g}")
    return int(rounded) if rounded.is_integer() else rounded


RECIPES: dict[str, Callable[[Data, Bulk], list[Suggestion]]] = {
    "counts": _for_counts,
    "tpm": _for_tpm,
    "log-counts": _for_log_counts,
    "intensities": _for_intensities,
    "log": _for_logs,
    "beta": _for_betas,
    "proportions": _for_proportions,
    "genotypes": lambda data, bulk: _gap_filter(data),
}
