"""Finds samples that are not independent although the sheet does not say so: copies, reruns and relatives."""

import zlib
from dataclasses import replace

import numpy as np

from widefold.data.assay import RAW_SCALES
from widefold.data.data import Data
from widefold.errors import listed
from widefold.numerics.arrays import Indices, Matrix, Names
from widefold.numerics.factor import Factor
from widefold.numerics.moments import observed_moments, reciprocal
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import Values
from widefold.outcomes.outcome import Outcome
from widefold.samples.units import Units

# Among fewer features, such as a handful of genotypes, different samples can agree by chance.
FEWEST_FEATURES_FOR_COPIES, FEWEST_FEATURES_FOR_RELATIVES = 20, 100
FEWEST_SAMPLES, MOST_SAMPLES, MOST_FEATURES_READ = 10, 3000, 4000
NEIGHBOUR = 5
# Distances, as shares of both samples' distances to their fifth neighbours.
RELATED, SURELY_RELATED, RERUN = 0.8, 0.55, 0.45
# A few pairs are fairly near by chance, so those count only if there are this many, or this share.
FEWEST_FAIRLY_NEAR, SHARE_FAIRLY_NEAR = 4, 0.05
DAMPED_SHARE = 0.15


def groups_with_copies(x: Matrix, samples: Names, group: Factor | None) -> tuple[Factor | None, list[str]]:
    """The groups, merged so that identical samples share one, and the pairs of such samples."""
    codes = group.codes.copy() if group else np.arange(len(x))
    first_with: dict[int, int] = {}
    pairs = []
    for row in range(len(x) if x.shape[1] >= FEWEST_FEATURES_FOR_COPIES else 0):
        # Adding zero makes -0.0 and 0.0 the same bytes.
        first = first_with.setdefault(zlib.crc32((x[row] + 0.0).data), row)
        if first != row and np.array_equal(x[first], x[row], equal_nan=True):
            codes[codes == codes[row]] = codes[first]
            pairs.append(f"{samples[first]} = {samples[row]}")
    if not pairs:
        return group, []
    names = np.array(group.levels, dtype=object) if group else samples
    return Factor.of(names[codes]), pairs


def labelled(
    data: Data, outcome: Outcome, values: Values, across_batches: bool = True
) -> tuple[Data, list[str]]:
    """The data with its response and its units, and a note on the near samples that it joins.

    Reruns become one group for every purpose. Relatives only stay in one fold and are permuted together.
    """
    codes = data.group.codes if data.group else np.arange(len(values))
    batches = data.batch.codes if data.batch else np.zeros_like(codes)
    pairs, ratios = _near_pairs(data, batches)
    new = (codes[pairs[:, 0]] != codes[pairs[:, 1]]) & (
        across_batches | (batches[pairs[:, 0]] == batches[pairs[:, 1]])
    )
    strata, related, reruns, named = outcome.strata(values).codes, codes.copy(), codes.copy(), []
    for (one, other), ratio in zip(pairs[new], ratios[new], strict=True):
        joined = np.where(related == related[other], related[one], related)
        # A small class whose members are alike is the signal, and must stay fit to be split.
        fewest = 2 if ratio < RERUN else 3
        if any(
            len(set(joined[rows])) < min(fewest, len(set(related[rows])))
            for rows in (strata == strata[[[one], [other]]])
        ):
            continue
        related = joined
        named.append(f"{data.samples[one]} ~ {data.samples[other]}")
        if ratio < RERUN:
            reruns[reruns == reruns[other]] = reruns[one]
    if not np.array_equal(reruns, codes):
        data = replace(
            data, group=Factor.of((data.group.names() if data.group else data.samples)[_first_of(reruns)])
        )
    units = Units(batches, np.unique(related, return_inverse=True)[1], data.seed)
    covariates = data.covariates.values[None] if data.covariates else None
    note = f"Some samples may be near copies or relatives, so each set stays in one fold: {listed(named)}."
    return data.with_labels(Labels(values[None], outcome, units, covariates)), [note] if named else []


def _first_of(codes: Indices) -> Indices:
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return firsts[places]


def _near_pairs(data: Data, batches: Indices) -> tuple[Indices, Matrix]:
    """Pairs of rows, the nearest first, and how near they are."""
    samples, features = data.shape
    if not FEWEST_SAMPLES <= samples <= MOST_SAMPLES or features < FEWEST_FEATURES_FOR_RELATIVES:
        return np.empty((0, 2), np.int64), np.empty(0)
    distances = _distances(data.columns(slice(None, None, features // MOST_FEATURES_READ + 1)), batches)
    usual = np.partition(distances, NEIGHBOUR, axis=1)[:, NEIGHBOUR]
    ratios = distances / np.minimum.outer(usual, usual).clip(1e-6)
    pairs = np.argwhere(np.triu(ratios < RELATED, 1))
    if len(pairs) < max(FEWEST_FAIRLY_NEAR, SHARE_FAIRLY_NEAR * samples):
        pairs = pairs[ratios[*pairs.T] < SURELY_RELATED]
    pairs = pairs[ratios[*pairs.T].argsort(kind="stable")]
    return pairs, ratios[*pairs.T]


def _distances(data: Data, batches: Indices) -> Matrix:
    """Between the directions of the samples' own noise: classes and other shared factors are damped."""
    x = data.x
    if data.assay and data.assay.name in RAW_SCALES and (x > 0).any():
        totals, faint = np.fmax(x, 0).sum(axis=1, keepdims=True), np.quantile(x[x > 0], 0.01)
        x = np.log1p(x.clip(0) * (np.median(totals) / faint / np.where(totals > 0, totals, 1)))
    _, means, variances = observed_moments(x)
    z = np.nan_to_num((x - means) * reciprocal(np.sqrt(variances))).clip(-4, 4)
    for batch in np.flatnonzero(np.bincount(batches) >= NEIGHBOUR - 1):
        z[batches == batch] -= z[batches == batch].mean(axis=0)
    values, vectors = np.linalg.eigh(z @ z.T)
    gram = (vectors * values.clip(0, values[-1 - round(DAMPED_SHARE * min(z.shape))])) @ vectors.T
    factors = reciprocal(np.sqrt(gram.diagonal()))
    return np.sqrt((2 - 2 * gram * factors * factors[:, None]).clip(0))
