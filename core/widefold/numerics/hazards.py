"""Risk sets: the Cox model's baseline hazard, with Efron's rule for ties, and Kaplan-Meier curves."""

import numpy as np

from widefold.numerics.arrays import Indices, Mask, Matrix, Vector
from widefold.numerics.kernels import kernel


class RiskSets:
    """Of a stack of responses: vectors by samples."""

    def __init__(self, times: Matrix, events: Mask) -> None:
        self.times, self.events = np.array(times, order="C"), np.array(events, order="C")
        self.order = np.argsort(self.times, axis=1)

    def expected_events(self, scores: Matrix, vectors: Indices | None = None) -> Matrix:
        """For log hazards of these vectors. A sample's event less this is its martingale residual."""
        return self._walk(scores, vectors)[0]

    def baseline_hazard(self, scores: Vector, at: Vector) -> Vector:
        """The first vector's cumulative hazard for a score of zero."""
        hazards = self._walk(scores[None], np.zeros(1, np.int64))[1][0, self.order[0]] * np.exp(-scores.max())
        return np.append(0, hazards)[self.times[0, self.order[0]].searchsorted(at, "right")]

    def _walk(self, scores: Matrix, vectors: Indices | None) -> Matrix:
        risks = np.exp(scores - scores.max(axis=1, keepdims=True))
        vectors = np.arange(len(self.times)) if vectors is None else vectors
        return _efron(self.times, self.events, self.order, vectors, np.ascontiguousarray(risks))


@kernel
def _efron(times: Matrix, events: Mask, orders: Indices, vectors: Indices, risks: Matrix) -> Matrix:
    """Each sample's expected events, and the cumulative hazard at its time."""
    found, n = np.empty((2, len(vectors), times.shape[1])), times.shape[1]
    at_risk = np.zeros(n + 1)
    for row, vector in enumerate(vectors):
        time, event, order, risk = times[vector], events[vector], orders[vector], risks[row]
        for i in range(n - 1, -1, -1):
            at_risk[i] = at_risk[i + 1] + risk[order[i]] + 1e-300
        start, hazard = 0, 0.0
        while start < n:
            end, deaths, dying = start, 0, 0.0
            while end < n and time[order[end]] == time[order[start]]:
                deaths, dying, end = (
                    deaths + event[order[end]],
                    dying + event[order[end]] * risk[order[end]],
                    end + 1,
                )
            # Those who die together leave the risk set by equal parts.
            own = hazard
            for gone in range(deaths):
                step = 1 / (at_risk[start] - gone / deaths * dying)
                hazard, own = hazard + step, own + step * (1 - gone / deaths)
            for sample in order[start:end]:
                found[0, row, sample] = risk[sample] * (own if event[sample] else hazard)
                found[1, row, sample] = hazard
            start = end
    return found


def kaplan_meier(times: Vector, events: Mask, at: Vector, leaving_first: Mask | None = None) -> Vector:
    """The share without an event by each time. `leaving_first` are not at risk at their own time."""
    distinct, place = np.unique(times, return_inverse=True)
    at_risk = np.bincount(place)[::-1].cumsum()[::-1]
    if leaving_first is not None:
        at_risk = at_risk - np.bincount(place, leaving_first)
    curve = np.cumprod(1 - np.bincount(place, events) / at_risk.clip(1))
    return np.append(1, curve)[distinct.searchsorted(at, "right")]
