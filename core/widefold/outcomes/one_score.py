"""What the outcomes share whose predictors give each sample one score."""

from collections.abc import Sequence

import numpy as np

from widefold.numerics.arrays import Indices, Matrix, Vector
from widefold.outcomes.measure import Values
from widefold.outcomes.outcome import Outcome


class OneScore(Outcome):
    """Screens read the response through its residuals, so that features are ranked by what they add."""

    @property
    def width(self) -> int:
        return 1

    def numbers(self, stack: Values, offsets: Matrix | None) -> Matrix:
        return self.expansion(stack)(np.zeros((*stack.shape[:2], 1)) if offsets is None else offsets)[0][
            ..., 0
        ]

    def contrasts(self, stack: Values, offsets: Matrix | None) -> Matrix:
        numbers = self.numbers(stack, offsets)
        # Measuring from the first sample makes a constant exactly zero.
        centred = numbers - numbers[:, :1]
        centred -= centred.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        return (centred / np.where(lengths > 0, lengths, 1))[:, None]

    def slicings(
        self, stack: Values, offsets: Matrix | None, counts: Sequence[int]
    ) -> list[tuple[Indices, int]]:
        """Slices of about equal size. Tied values share one, so the last slices may be empty."""
        numbers, possible = (
            self.numbers(stack, offsets),
            [max(min(count, stack.shape[1] // 2), 2) for count in counts],
        )
        return [(np.array([_sliced(values, count) for values in numbers]), count) for count in possible]


def _sliced(values: Vector, count: int) -> Indices:
    ordered = np.sort(values)
    size, longer = divmod(len(ordered), count)
    starts, end = [], 0
    for number in range(count - 1):
        end = min(end + size + (number < longer), len(ordered))
        end = int(ordered.searchsorted(ordered[end - 1], "right"))
        if end < len(ordered) - 1:
            starts.append(ordered[end])
    # When most samples share the largest value, they still differ from the rest.
    return np.searchsorted(starts or [ordered[-1]], values, "right")
