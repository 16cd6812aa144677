"""The two kinds of failure that widefold explains, and helpers for their messages."""

import difflib
from collections.abc import Collection, Iterable
from itertools import islice


class InputError(ValueError):
    """A fault in the user's files or settings. The message names the place and the remedy."""


class PluginError(RuntimeError):
    """A method crashed or broke its stage's contract. The message names the method."""


def listed(names: Collection[object], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(repr(str(name)) for name in islice(names, most))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    by_spelling = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_spelling, n=1)
    return f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
