"""The two kinds of failure that widefold explains, and helpers for their messages."""

import difflib
import re
from collections.abc import Collection, Iterable
from itertools import islice

MOST_COMPARED = 20_000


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
    by_spelling = {_letters(candidate): candidate for candidate in known}
    # A near miss is found by comparing with each candidate, which is slow among very many.
    few = islice(by_spelling, MOST_COMPARED)
    plain = _letters(name)
    nearest = [plain] if plain in by_spelling else difflib.get_close_matches(plain, few, n=1)
    return f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""


def _letters(name: str) -> str:
    """Tools change a name's letter case and punctuation: S-1 becomes S.1."""
    return re.sub(r"[\W_]", ".", name[:200].casefold())
