"""Numbers and lists, as a sentence has them."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def counted(count: int, noun: str) -> str:
    ending = "es" if noun.endswith(("ch", "s")) else "s"
    return f"{count:,} {noun}{'' if count == 1 else ending}"


def joined(items: Iterable[object], conjunction: str = "and") -> str:
    *earlier, last = map(str, items)
    return f"{', '.join(earlier)} {conjunction} {last}" if earlier else last


def number(value: float) -> str:
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


def span(interval: list[float]) -> str:
    return f"{interval[0]:.2f} to {interval[1]:.2f}"


def with_interval(measured: dict[str, Any], metric: str) -> str:
    return f"{measured['metrics'][metric]:.2f} ({span(measured['intervals'][metric])})"
