import numpy as np

from widefold import Data, Indices, InputError, Matrix, Normalizer, State, Vector, kernel


class Quantile(Normalizer):
    """Gives every sample the same distribution: the mean one of the training samples.

    Use it for arrays, where most features do not change between samples. It erases a real shift of
    the whole distribution, and does not suit small targeted panels. Tied values get the value at
    their middle rank, and missing values stay missing. A new sample needs all the features.
    """

    name = "normalize.quantile"
    title = "quantile normalization"
    citation = "Bolstad, Irizarry, Åstrand and Speed (2003), Bioinformatics 19:185"
    accepts_missing = True

    def fit(self, data: Data) -> State:
        total, samples = np.zeros(len(data.features)), 0
        for row in data.x:
            ordered = np.sort(row)
            if observed := int(ordered.searchsorted(np.nan)):
                total += _stretched(ordered[:observed], len(total))
                samples += 1
        if not samples:
            raise InputError("every value is missing. Check the matrix.")
        return {"quantiles": total / samples}

    def apply(self, state: State, data: Data) -> Matrix:
        normalized = data.x.copy()
        for row in normalized:
            # NaN would send the sort down its slow path.
            missing = np.isnan(row)
            order = np.where(missing, np.inf, row).argsort()[: len(row) - np.count_nonzero(missing)]
            _assign(row, order, state["quantiles"])
        return normalized


def _stretched(ordered: Vector, length: int) -> Vector:
    """The same distribution at `length` evenly spaced quantiles."""
    if len(ordered) == length:
        return ordered
    return np.interp(np.linspace(0, len(ordered) - 1, length), np.arange(len(ordered)), ordered)


@kernel
def _assign(row: Vector, order: Indices, quantiles: Vector) -> None:
    """Replaces the values that `order` lists."""
    start, last, last_quantile = 0, len(order) - 1, len(quantiles) - 1
    for end in range(len(order)):
        if end == last or row[order[end + 1]] != row[order[end]]:
            place = (start + end) * last_quantile / (2 * last) if last else last_quantile / 2
            below = int(place)
            step = quantiles[min(below + 1, last_quantile)] - quantiles[below]
            for rank in range(start, end + 1):
                row[order[rank]] = quantiles[below] + (place - below) * step
            start = end + 1
