"""Numbers as people type them into a sample sheet."""

import math


def number_in(text: str) -> float:
    """With a decimal point or a decimal comma. NaN for anything but a finite number."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan
