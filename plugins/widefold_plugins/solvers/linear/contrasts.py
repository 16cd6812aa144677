"""Reads comparisons between conditions, such as "B - A" or "(B + C) / 2 - A"."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from widefold import InputError, Vector, listed
from widefold.numerics import Design, Term

ALL_PAIRS, AGAINST_FIRST = "all pairs", "against the first"
MOST_CONTRASTS = 200
NUMBER = r"\d*\.?\d+"
Condition = dict[str, int]
"""The level of each of some factors."""


@dataclass(frozen=True, eq=False)
class Contrast:
    name: str
    conditions: list[Condition]
    weights: Vector

    def of_coefficients(self, design: Design, term: Term, centred: Collection[str]) -> Vector:
        """The weights that it gives a term's coefficients."""
        rows = np.array([design.row(term, condition, centred) for condition in self.conditions])
        weights = self.weights @ rows
        return np.where(np.abs(weights) > 1e-12 * np.abs(self.weights) @ np.abs(rows), weights, 0)


def read_contrasts(texts: Sequence[str], design: Design) -> list[Contrast]:
    spellings, contrasts = _spellings(design), []
    if not spellings:
        raise InputError("contrasts compare levels, but no factor is tested. Take `contrasts` out.")
    for text in texts:
        if text.casefold() in (ALL_PAIRS, "pairs", "all", AGAINST_FIRST):
            contrasts += _pairs(design, spellings, only_first=text.casefold() == AGAINST_FIRST)
        else:
            contrasts.append(_parsed(text, spellings))
    if len(contrasts) > MOST_CONTRASTS:
        raise InputError(f"{len(contrasts):,} contrasts are past the limit of {MOST_CONTRASTS}. Name fewer.")
    return list({contrast.name: contrast for contrast in contrasts}.values())


def _spellings(design: Design) -> dict[str, tuple[str, int]]:
    """The names of the tested factors' levels: "minute[30]", and first "30" if no other has that level."""
    levels = [(v.name, *level) for v in design.tested_variables if v.labels for level in enumerate(v.levels)]
    uses = Counter(level.casefold() for _, _, level in levels)
    plain = {level: (name, code) for name, code, level in levels if uses[level.casefold()] == 1}
    return plain | {f"{name}[{level}]": (name, code) for name, code, level in levels}


def _pairs(design: Design, spellings: dict[str, tuple[str, int]], only_first: bool) -> list[Contrast]:
    shortest = {level: spelling for spelling, level in reversed(spellings.items())}
    return [
        Contrast(
            f"{shortest[v.name, later]} - {shortest[v.name, earlier]}",
            [{v.name: later}, {v.name: earlier}],
            np.array([1.0, -1.0]),
        )
        for v in design.tested_variables
        if v.labels
        for earlier, later in combinations(range(len(v.levels)), 2)
        if not (only_first and earlier)
    ]


def _parsed(text: str, spellings: dict[str, tuple[str, int]]) -> Contrast:
    # Levels may hold signs, as "sTCC-CIS" does, or be numbers. So they are found first, the longest first.
    known = {spelling.lower(): level for spelling, level in spellings.items()}
    level = "(?:" + "|".join(map(re.escape, sorted(known, key=len, reverse=True))) + r")(?![\w.])"
    token = rf"(?P<condition>{level}(?: *: *{level})*)"
    token = rf"/ *{NUMBER}(?![\w.])|{NUMBER} *\*|{token}|[-+() ]|(?P<stray>.)"
    conditions: list[Condition] = []

    def masked(found: re.Match[str]) -> str:
        if not found["condition"]:
            return "?" if found["stray"] else found[0]
        conditions.append(dict(known[part] for part in re.findall(level, found[0])))
        return f" c{len(conditions) - 1} "

    try:
        tree = ast.parse(re.sub(token, masked, text.lower(), flags=re.DOTALL).strip(), mode="eval")
        weights = _weights(tree.body, len(conditions))
    except (SyntaxError, ValueError, RecursionError):
        raise InputError(
            f'{text!r} is not a contrast. Write one as "B - A" or "(B + C) / 2 - A", or write '
            f'"{ALL_PAIRS}". The tested levels are {listed(spellings, 20)}.'
        ) from None
    if abs(weights.sum()) > 1e-9 * np.abs(weights).sum():
        raise InputError(f"the weights of the contrast {text!r} must add up to zero, as in B - A.")
    return Contrast(text, conditions, weights)


def _weights(node: ast.expr, count: int) -> Vector:
    match node:
        case ast.Name(name):
            return np.eye(count)[int(name[1:])]
        case ast.UnaryOp(ast.USub(), inner):
            return -_weights(inner, count)
        case ast.BinOp(left, ast.Add(), right):
            return _weights(left, count) + _weights(right, count)
        case ast.BinOp(left, ast.Sub(), right):
            return _weights(left, count) - _weights(right, count)
        case ast.BinOp(ast.Constant(int() | float() as factor), ast.Mult(), inner):
            return factor * _weights(inner, count)
        case ast.BinOp(inner, ast.Div(), ast.Constant(int() | float() as divisor)) if divisor:
            return _weights(inner, count) / divisor
    raise ValueError
