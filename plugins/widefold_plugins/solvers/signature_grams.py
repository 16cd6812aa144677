"""The Gram matrices of nested signatures, each grown from the one before."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from widefold import Fold, Indices, Matrix, Signatures, kernel
from widefold.numerics import WORKING_CELLS, runs

Grams: TypeAlias = Iterator[tuple[Indices, Indices, Matrix]]
"""A few problems at a time: their vectors, their signatures, and a `Fold.gram` each or one for all."""


def signature_grams(fold: Fold, signatures: Signatures) -> Grams:
    if signatures.whole:
        yield np.arange(len(signatures.sizes)), np.zeros(1, np.int64), fold.gram
        return
    by_feature, signatures = signatures.laid_out(fold)
    vectors, columns = np.nonzero(signatures.sizes)
    sizes = signatures.sizes[vectors, columns]
    nested = np.lexsort((sizes, vectors))
    shape, per_vector = (by_feature.shape[1], len(fold.train.samples)), signatures.sizes.shape[1]
    length = per_vector * max(WORKING_CELLS // 2 // (per_vector * shape[0] * shape[1]), 1)
    room = np.empty((length, *shape))
    for run in runs(len(nested), length):
        part = nested[run]
        _grow(by_feature, signatures.order, vectors[part], sizes[part], room)
        yield vectors[part], columns[part], room[: len(part)]


@kernel
def _grow(by_feature: Matrix, order: Indices, vectors: Indices, sizes: Indices, grams: Matrix) -> None:
    """`sizes` rise within each vector."""
    everyone, training = (
        np.empty((order.shape[1], grams.shape[1])),
        np.empty((order.shape[1], grams.shape[2])),
    )
    for at in range(len(vectors)):
        extends = at > 0 and vectors[at] == vectors[at - 1]
        start = sizes[at - 1] if extends else 0
        added = sizes[at] - start
        for rank in range(added):
            feature = by_feature[order[vectors[at], start + rank]]
            for i in range(everyone.shape[1]):
                everyone[rank, i] = feature[i]
            for i in range(training.shape[1]):
                training[rank, i] = feature[i]
        np.dot(everyone[:added].T, training[:added], grams[at])
        if extends:
            gram, smaller = grams[at].reshape(-1), grams[at - 1].reshape(-1)
            for cell in range(len(gram)):
                gram[cell] += smaller[cell]
