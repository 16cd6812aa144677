"""How much of a matrix's variance goes with the batch, and how much with the response."""

import numpy as np

from widefold.data.data import Data

Shares = dict[str, float | None]


def variance_shares(data: Data) -> Shares:
    """Each one's own R squared, pooled over the features. Where the two are associated, they overlap."""
    assert data.batch
    members = data.batch.codes == np.arange(len(data.batch.levels))[:, None]
    bases = {"batch": members / np.sqrt(members.sum(axis=1, keepdims=True))}
    if data.labels:
        bases["class"] = data.labels.contrasts()[0]
    total, explained = 0.0, dict.fromkeys(bases, 0.0)
    for _, block in data.blocks():
        centred = block - block[0]
        centred -= centred.mean(axis=0)
        total += float(np.vdot(centred, centred))
        for name, basis in bases.items():
            explained[name] += float(np.square(basis @ centred).sum())
    return {name: explained[name] / (total or 1.0) if name in bases else None for name in ("batch", "class")}
