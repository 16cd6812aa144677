"""The exact path of an elastic-net regression, from one entering feature to the next."""

import numpy as np

from widefold import Indices, Mask, Matrix, Vector, kernel

NO_DISTANCE = 1e-9
"""Features that enter within this share of the first penalty, such as copies, enter together."""
KNOTS_PER_FEATURE = 20


class LeastAngle:
    """Minimises |target - z w|^2 + ridge |w|^2 + penalty |w|_1 as the penalty falls."""

    def __init__(self, z: Matrix, target: Vector, ridge: float) -> None:
        self.z, self.ridge, self.slopes = z, ridge, target @ z
        self.columns, self.weights = np.empty(0, np.int64), np.empty(0)
        self.outside = np.ones(z.shape[1], bool)
        self.entering = int(np.abs(self.slopes).argmax())
        self.level = abs(float(self.slopes[self.entering]))
        self.shortest, self.last_length = NO_DISTANCE * max(self.level, 1.0), 0.0

    def at(self, size: int) -> tuple[Indices, Vector]:
        """The last solution with `size` features before another enters. Sizes must not fall between calls."""
        for _ in range(KNOTS_PER_FEATURE * size):
            full = len(self.columns) >= size and self.entering >= 0 and self.last_length > self.shortest
            if full or self.level <= self.shortest:
                break
            self._advance()
        return self.columns, self.weights

    def _advance(self) -> None:
        if self.entering >= 0:
            self.outside[self.entering] = False
            self.columns, self.weights = np.append(self.columns, self.entering), np.append(self.weights, 0.0)
        active = self.z.take(self.columns, axis=1)
        gram = active.T @ active + self.ridge * np.eye(len(self.columns))
        direction = np.linalg.solve(gram, np.sign(self.slopes[self.columns]))
        rates = (active @ direction) @ self.z
        rates[self.columns] += self.ridge * direction
        length, self.entering = _next_entry(self.slopes, rates, self.outside, self.level)
        shrinking = self.weights * direction < 0
        to_zero = np.divide(-self.weights, direction, out=np.full(len(direction), np.inf), where=shrinking)
        length = self.last_length = min(length, to_zero.min())
        self.level, self.weights = self.level - length, self.weights + length * direction
        self.slopes -= length * rates
        if (leaving := to_zero <= length).any():
            self.outside[self.columns[leaving]] = True
            self.columns, self.weights, self.entering = self.columns[~leaving], self.weights[~leaving], -1


@kernel
def _next_entry(slopes: Vector, rates: Vector, outside: Mask, level: float) -> tuple[float, int]:
    """How far the level falls before a feature's slope reaches it, and that feature, or -1."""
    length, entering = level, -1
    for j in range(len(slopes)):
        for sign in (1.0, -1.0):
            gap, closing = max(level - sign * slopes[j], 0.0), 1 - sign * rates[j]
            if gap < length * closing and outside[j]:
                length, entering = gap / closing, j
    return length, entering
