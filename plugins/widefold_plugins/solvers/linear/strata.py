"""Splits a design into comparisons within groups and between them, and refuses what cannot be fitted."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from widefold import Factor, Indices, InputError, Matrix, listed
from widefold.numerics import Design, Term, Variable, too_large
from widefold_plugins.solvers.linear.algebra import entangled, factorise
from widefold_plugins.solvers.linear.contrasts import Contrast
from widefold_plugins.solvers.linear.groups import Groups

# Comparisons within a group are the more precise, so they win well short of half the variation.
LEAST_WITHIN_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Stratum:
    """A linear model whose errors are independent."""

    columns: Matrix
    """Samples by columns: the nuisance ones, from the intercept on, and then the tested ones."""
    tested: Indices
    """Their places among all the tested coefficients."""
    blocks: Factor | None
    """The groups, if each has a level of its own."""
    averaged: Factor | None
    """The groups, if their means take the place of the samples."""
    batch: Factor | None
    """The batches, unless they are tested."""

    def on(self, rows: Indices) -> tuple[Matrix, int, Groups | None]:
        """For these samples: the columns to fit, the degrees of freedom before fitting, and the groups."""
        columns, grouping = self.columns[rows], self.blocks or self.averaged
        if grouping is None:
            return columns, len(rows), None
        groups = Groups(grouping.codes[rows])
        reduced = groups.means(columns) if self.averaged else groups.deviations(columns)
        # What is zero but for rounding would pass for a column of its own.
        reduced[np.abs(reduced) < 1e-12 * np.abs(columns).max(axis=0)] = 0
        return reduced, len(groups.sizes) if self.averaged else len(rows) - len(groups.sizes), groups


def strata_of(design: Design) -> list[Stratum]:
    """One model for independent samples; with groups, one for each kind of comparison that is tested."""
    terms = list(design.terms_besides_group())
    if grouping := set(design.tested) - set(terms):
        raise InputError(f"{min(grouping)[0]} is the group itself, so it has no replicates to test it by.")
    _refuse_aliased(design, terms)
    names, strata = design.coefficients(design.tested), []
    for kind in _kinds(design):
        if tested := [term for term in design.tested if term in kind.terms]:
            ordered = sorted(terms, key=tested.__contains__)
            parts = {":".join(term): design.columns([term], kind.centred) for term in ordered}
            strata.append(
                _stratum(design, kind, parts, [names.index(n) for n in design.coefficients(tested)])
            )
    return strata


def stratum_of_contrast(design: Design, contrast: Contrast) -> Stratum:
    """The same model, with its columns recombined so that the last one's coefficient is the contrast."""
    terms = design.terms_besides_group()
    for kind in _kinds(design):
        weights = {term: contrast.of_coefficients(design, term, kind.centred) for term in terms}
        if (used := [term for term in terms if weights[term].any()]) and set(used) <= set(kind.terms):
            columns, along = design.columns(used, kind.centred), np.hstack([weights[term] for term in used])
            parts = {":".join(t): design.columns([t], kind.centred) for t in terms if t not in used}
            parts["the other comparisons"] = columns @ np.linalg.svd(along[None])[2][1:].T
            parts[contrast.name] = columns @ along[:, None] / (along @ along)
            return _stratum(design, kind, parts, [0])
    raise InputError(
        f"the contrast {contrast.name!r} is zero in this design, or mixes a comparison within groups with "
        "one between them. Add the interaction that it needs, or use `keep` to analyse one condition."
    )


@dataclass(frozen=True)
class _Kind:
    """A kind of comparison, and the terms that are tested by it."""

    terms: list[Term]
    centred: Collection[str] = ()
    blocks: Factor | None = None
    averaged: Factor | None = None


def _kinds(design: Design) -> list[_Kind]:
    group, terms = design.group, list(design.terms_besides_group())
    if group is None:
        return [_Kind(terms)]
    names = set(sum(terms, ()))
    inner = {name for name in names if _within_share(design.variables[name], group) >= LEAST_WITHIN_SHARE}
    return [
        _Kind([term for term in terms if inner & set(term)], blocks=group),
        _Kind([term for term in terms if not inner & set(term)], inner, averaged=group),
    ]


def _stratum(design: Design, kind: _Kind, terms: dict[str, Matrix], places: list[int]) -> Stratum:
    parts = {"the intercept": np.ones((design.sample_count, 1)), **design.adjusted, **terms}
    stratum = Stratum(
        np.hstack([*parts.values()]), np.array(places), kind.blocks, kind.averaged, design.batch
    )
    columns, dof, _ = stratum.on(np.arange(design.sample_count))
    triangle = factorise(columns)[1]
    where = "between groups" if kind.averaged else "within groups" if kind.blocks else "in these samples"
    if not triangle.diagonal()[-len(places) :].all():
        raise _aliasing(parts, triangle, len(triangle) - len(places), where)
    if np.count_nonzero(triangle.diagonal()) == dof:
        once = " Samples of one group in one condition count once." if design.group else ""
        raise InputError(
            f"no replication is left {where} to estimate the noise from.{once} Drop a term, "
            "or list the columns that are measurements under `numeric`."
        )
    return stratum


def _refuse_aliased(design: Design, terms: list[Term]) -> None:
    parts, width = {"the intercept": np.ones((design.sample_count, 1))}, 1
    for term in terms:
        parts[":".join(term)] = columns = design.columns([term])
        if (width := width + columns.shape[1]) > design.sample_count:
            raise too_large(term)
    triangle = factorise(np.hstack(list(parts.values())))[1]
    if not triangle.diagonal().all():
        raise _aliasing(parts, triangle, 0, "in these samples")


def _aliasing(parts: dict[str, Matrix], triangle: Matrix, start: int, where: str) -> InputError:
    """Names the first column from `start` on that adds nothing, and those that it is made of."""
    owners = np.repeat(list(parts), [columns.shape[1] for columns in parts.values()])
    culprit = start + int(np.argmin(triangle.diagonal()[start:] > 0))
    shown = np.append(np.flatnonzero(triangle.diagonal()[:culprit]), culprit)
    term = str(owners[culprit])
    partners = dict.fromkeys(owners[shown[entangled(triangle[np.ix_(shown, shown)])]].tolist())
    others = [name for name in partners if name not in (term, "the intercept")]
    if ":" in term:
        return InputError(
            f"the term {term!r} is aliased {where}. It needs samples in every combination of its levels, "
            "and its columns as terms too: write * for :, or drop the term."
        )
    return InputError(
        f"the term {term!r} is aliased with {listed(others or ['the intercept'])} {where}, so their "
        "effects cannot be told apart. Drop a term, or use `keep` to leave out the levels at fault."
    )


def _within_share(variable: Variable, group: Factor) -> float:
    columns = variable.columns(indicators=True)[0]
    within = Groups(group.codes).deviations(columns)
    return float((within**2).sum() / ((columns - columns.mean(axis=0)) ** 2).sum())
