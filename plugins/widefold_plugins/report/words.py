"""Numbers and titles, as a page has them."""

import numpy as np

from widefold import Method


def number(value: float) -> str:
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


def heading_of(method: Method) -> str:
    title = method.in_words().removeprefix("the ")
    return title[0].upper() + title[1:]
