"""Turns a numeric response into ordered classes of about equal size."""

from dataclasses import replace

import numpy as np

from widefold import Labels, Vector


def sliced(labels: Labels, count: int) -> Labels:
    """Classes are their own slices. Tied values share a slice, so the last slices may be empty."""
    if labels.classes:
        return labels
    count = max(min(count, labels.values.shape[1] // 2), 2)
    codes = [np.searchsorted(_starts(np.sort(y), count), y, "right") for y in labels.values]
    return replace(labels, values=np.array(codes), classes=tuple(map(str, range(count))))


def _starts(ordered: Vector, count: int) -> list[float]:
    """The smallest value of each slice but the first."""
    size, longer = divmod(len(ordered), count)
    starts, end = [], 0
    for number in range(count - 1):
        end = min(end + size + (number < longer), len(ordered))
        end = int(ordered.searchsorted(ordered[end - 1], "right"))
        if end < len(ordered) - 1:
            starts.append(ordered[end])
    # When most samples share the largest value, they still differ from the rest.
    return starts or [ordered[-1]]
