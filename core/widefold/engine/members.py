"""The parts of a final model that read the labels: a screen, a size and a predictor for each candidate."""

from dataclasses import dataclass, field, replace

import numpy as np

from widefold.data.data import Data
from widefold.engine.choosing import Blend
from widefold.engine.walk import Prepared, Selection, Walk
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Indices, Names, Vector
from widefold.numerics.moments import means_and_squares
from widefold.stages.caller import Caller
from widefold.stages.prediction import Predictor
from widefold.stages.selection import Ranking, Screen


@dataclass(frozen=True)
class FeatureOrder:
    """All the features that reached the screen, or a predictor that selects its own, best first."""

    features: Names
    columns: Indices
    """Where each stood."""
    scores: Vector | None = None

    def scores_by_column(self) -> Vector | None:
        return None if self.scores is None else self.scores[self.columns.argsort()]


@dataclass
class Member:
    share: float
    columns: Indices
    """Those of the prepared matrix that it uses, most important first."""
    steps: list[FittedStep] = field(default_factory=list)
    ranked: FeatureOrder | None = None
    notes: list[str] = field(default_factory=list)


def fit_members(walk: Walk, prepared: Prepared, blend: Blend) -> list[Member]:
    """The one that counts most comes first."""
    members = []
    for selection in walk.selections(prepared):
        for rule, setting in np.argwhere(selection.wanted[0]).tolist():
            candidate = int(
                np.ravel_multi_index((*selection.place, selection.rules[rule], setting), walk.grid.shape)
            )
            member = _selected(walk, prepared.fold.train, selection, rule, blend.shares[candidate, 0])
            if walk.grid.paths:
                _add_predictor(
                    member,
                    walk.grid.setting(candidate),
                    blend.weights[candidate, 0],
                    prepared.fold.train,
                    walk.caller,
                )
            members.append(member)
    return sorted(members, key=lambda member: -member.share)


def _selected(walk: Walk, train: Data, selection: Selection, rule: int, share: float) -> Member:
    signatures, ranking = selection.signatures, selection.ranking
    kept = np.flatnonzero(train.varying) if signatures.whole else signatures.columns(0, rule)
    if ranking is None:
        return Member(share, kept)
    screen, sizing = walk.grid.screens[selection.place[-1]], walk.grid.rules[selection.rules[rule]]
    ranked = _in_order(screen, ranking, train.features, walk.caller)
    notes = [f"{sizing.name}: {note}" for note in sizing.size_notes(ranking, len(kept))]
    steps = [FittedStep(screen), FittedStep(sizing, columns=kept)]
    return Member(share, ranked.columns[: len(kept)], steps, ranked, notes)


def _in_order(screen: Screen, ranking: Ranking, features: Names, caller: Caller) -> FeatureOrder:
    usable = caller.top(screen, ranking, ranking.usable_count)[0]
    order = np.concatenate([usable, np.flatnonzero(~ranking.usable)])
    return FeatureOrder(features[order], order, np.where(ranking.usable, ranking.scores[0], 0.0)[order])


def _add_predictor(member: Member, predictor: Predictor, weight: float, train: Data, caller: Caller) -> None:
    given = _given(member)
    # With no size step, it is the predictor's own that leaves out the constant features.
    step = FittedStep(
        predictor, weight=weight, columns=None if member.steps or len(given) == len(train.features) else given
    )
    if given.size and weight:
        step = replace(
            step,
            state=caller.fit(
                predictor,
                train if np.array_equal(given, np.arange(len(train.features))) else train.columns(given),
            ),
        )
        if (chosen := caller.chosen(predictor, step.state)) is not None:
            member.columns = given[chosen]
            order = np.concatenate(
                [member.columns, np.setdiff1d(np.arange(len(train.features)), member.columns)]
            )
            member.ranked = member.ranked or FeatureOrder(train.features[order], order)
    if not (member.columns.size and weight):
        member.columns = given[:0]
        step = replace(step, constant=train.response.outcome.empty_scores(train.response.values)[0])
    member.steps.append(step)


def _given(member: Member) -> Indices:
    """The columns that its predictor is given, in that order."""
    return next((step.columns for step in member.steps if step.columns is not None), member.columns)


def signature_of(members: list[Member], train: Data) -> Indices:
    """The columns that any member uses, most important first. Linear members fold into one rule."""
    if len(members) == 1:
        return members[0].columns
    outcome, weights = train.response.outcome, np.zeros((len(train.features), train.response.outcome.width))
    shares, is_linear = np.zeros(len(train.features)), True
    for member in (member for member in members if member.columns.size):
        step = member.steps[-1]
        assert isinstance(step.method, Predictor)
        shares[member.columns] += member.share / len(member.columns) * np.linspace(2, 1, len(member.columns))
        if rule := step.method.linear(step.state):
            weights[member.columns if step.method.selects else _given(member)] += step.weight * rule[0].T
        is_linear &= rule is not None
    used = np.flatnonzero(shares)
    importance = (
        np.square(outcome.centred(weights)).sum(axis=1) * means_and_squares(train.x)[1]
        if is_linear
        else shares
    )
    return used[np.argsort(-importance[used], kind="stable")]
