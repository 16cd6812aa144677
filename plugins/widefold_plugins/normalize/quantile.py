import numpy as np

from widefold import Data, Indices, Matrix, Normalizer, State, Vector, kernel


class Quantile(Normalizer):
    """Gives every sample the same distribution: the mean one of the training samples.

    Use it for arrays, where most features do not change between samples. It erases a real shift of
    the whole distribution, and does not suit small targeted panels. Tied values get the value at
    their middle rank. A new sample needs all the features.
    """

    name = "normalize.quantile"
    citation = "Bolstad, Irizarry, Åstrand and Speed (2003), Bioinformatics 19:185"

    def fit(self, data: Data) -> State:
        total = np.zeros(len(data.features))
        for row in data.x:
            total += np.sort(row)
        return {"quantiles": total / len(data.x)}

    def apply(self, state: State, data: Data) -> Matrix:
        normalized = np.empty(data.x.shape)
        for row, out in zip(data.x, normalized, strict=True):
            _assign(row, row.argsort(), state["quantiles"], out)
        return normalized


@kernel
def _assign(row: Vector, order: Indices, quantiles: Vector, out: Vector) -> None:
    start = 0
    for end in range(len(row)):
        if end + 1 == len(row) or row[order[end + 1]] != row[order[end]]:
            value = (quantiles[(start + end) // 2] + quantiles[(start + end + 1) // 2]) / 2
            for rank in range(start, end + 1):
                out[order[rank]] = value
            start = end + 1
