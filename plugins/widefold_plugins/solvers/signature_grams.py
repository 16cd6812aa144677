"""The Gram matrices of nested signatures, each grown from the one before."""

from collections.abc import Iterator

import numpy as np

from widefold import Fold, Indices, Matrix, Signatures, kernel

CELLS_AT_ONCE = 2**18
# Laying out the whole fold by feature pays once signatures read more than this share of it.
SHARE_WORTH_TRANSPOSING = 1 / 8


def signature_grams(fold: Fold, signatures: Signatures) -> Iterator[tuple[Indices, Indices, Matrix]]:
    """The wanted signatures, a few at a time: their vectors, their columns, and a `Fold.gram` each."""
    order = signatures.order
    if order.size < SHARE_WORTH_TRANSPOSING * len(fold.train.features):
        used, positions = np.unique(order, return_inverse=True)
        fold, order = fold.columns(used), positions.reshape(order.shape)
    vectors, columns = np.nonzero(signatures.sizes)
    sizes = signatures.sizes[vectors, columns]
    nested = np.lexsort((sizes, vectors))
    shape = (fold.by_feature.shape[1], len(fold.train.x))
    length = signatures.sizes.shape[1] * max(
        CELLS_AT_ONCE // (signatures.sizes.shape[1] * shape[0] * shape[1]), 1
    )
    room = np.empty((length, *shape))
    for start in range(0, len(nested), length):
        part = nested[start : start + length]
        _grow(fold.by_feature, order, vectors[part], sizes[part], room)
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
