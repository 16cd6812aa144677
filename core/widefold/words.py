"""Counts and lists, as a sentence has them."""

import re
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    ending = "es" if noun.endswith(("ch", "s")) else "s"
    return f"{count:,} {noun}{'' if count == 1 else ending}"


def joined(items: Iterable[object], conjunction: str = "and") -> str:
    *earlier, last = map(str, items)
    return f"{', '.join(earlier)} {conjunction} {last}" if earlier else last


def tallied(sizes: dict[str, int]) -> str:
    return ", ".join(f"{name}: {size:,}" for name, size in sizes.items())


def printable(text: str) -> str:
    """Names from the user's files may hold characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
