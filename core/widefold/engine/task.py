"""Scores the candidates on one training set, for a stack of label vectors."""

from dataclasses import dataclass, replace
from functools import cache
from threading import Event

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid, Path
from widefold.engine.narrowing import narrowed, random_pool
from widefold.engine.scores import CandidateScores
from widefold.engine.walk import Selection, Walk, with_offsets
from widefold.numerics.arrays import Indices, Mask, Names
from widefold.outcomes.labels import Labels
from widefold.stages.caller import Caller
from widefold.stages.fold import Fold, Signatures
from widefold.stages.prediction import PathScorer, PathScores, Predictor


@dataclass(frozen=True)
class Task:
    train: Indices
    held_out: Indices
    labels: Labels
    """For all samples."""
    wanted: Mask
    """Candidates by label vectors."""
    whole_batches: bool = False
    """Whether those are what it holds out."""
    records_signatures: bool = False
    draws: Indices | None = None
    """For each label vector, the number of a random order that takes the place of the screen's."""

    def part(self, vectors: slice) -> "Task":
        draws = None if self.draws is None else self.draws[vectors]
        return replace(self, labels=self.labels[vectors], wanted=self.wanted[:, vectors], draws=draws)


def run_task(data: Data, grid: Grid, task: Task, cancelled: Event | None = None) -> CandidateScores:
    caller, tally = Caller(cancelled), _Tally(grid, task)
    walk = Walk(grid.in_folds(task.whole_batches), caller, task.wanted, draws=task.draws)
    labels, of_covariates = with_offsets(task.labels.rows(task.train).completed())
    data = narrowed(data, walk, task.train, labels) if task.draws is None else random_pool(data, grid)
    for prepared in walk.prepared(Fold(data.rows(task.train).with_labels(labels), data.rows(task.held_out))):
        # A predictor prepares once for a fold, however many blocks of label vectors follow.
        scorer_of = cache(lambda number, fold: caller.path_scorer(grid.paths[number].predictor, fold))
        for selection in walk.selections(prepared):
            for number, path in enumerate(grid.paths):
                if selection.wanted[..., path.places].any():
                    tally.score(selection, path, scorer_of(number, selection.fold))
            if not grid.paths:
                tally.signatures[0] = selection.fold.train.features[selection.signatures.columns(0, 0)]
    values = tally.values.reshape(grid.size, *tally.values.shape[-3:])
    base = np.broadcast_to(labels.outcome.empty_scores(labels.values)[:, None], values.shape[1:])
    if of_covariates and task.labels.covariates is not None:
        base = of_covariates.scores(task.labels.covariates[:, task.held_out])
    counts = tally.counts.reshape(grid.size, -1)
    return CandidateScores(
        np.concatenate([values, base[None]]), counts, tally.signatures, dict(caller.seconds)
    )


class _Tally:
    """The scores so far, on the grid's own axes."""

    def __init__(self, grid: Grid, task: Task) -> None:
        self.grid, self.records = grid, task.records_signatures
        self.counts = np.zeros((*grid.shape, len(task.labels)), np.int64)
        self.values = np.zeros((*self.counts.shape, len(task.held_out), task.labels.outcome.width))
        self.signatures: dict[int, Names] = {}

    def score(self, selection: Selection, path: Path, scorer: PathScorer) -> None:
        settings = np.flatnonzero(selection.wanted[..., path.places].any(axis=(0, 1)))
        wanted = selection.wanted[..., path.start + settings]
        signatures = selection.signatures.only(np.asarray(wanted.any(axis=2)))
        tried = [path.settings[at] for at in settings.tolist()]
        found, counts = _scored(scorer, selection.labels, signatures, tried)

        vectors, rules, at = problems = np.nonzero(wanted)
        places = selection.rules[rules], path.start + settings[at], selection.vectors[vectors]
        self.values[selection.place][places] = found.values[problems]
        self.counts[selection.place][places] = counts[problems]
        for vector, rule, setting in np.argwhere(wanted).tolist() if self.records else ():
            place = (*selection.place, selection.rules[rule], path.start + settings[setting])
            columns = found.chosen.get((vector, rule, setting))
            if columns is None and signatures.whole:
                continue
            columns = signatures.columns(vector, rule) if columns is None else columns
            self.signatures[int(np.ravel_multi_index(place, self.grid.shape))] = (
                selection.fold.train.features[columns]
            )


def _scored(
    scorer: PathScorer, labels: Labels, signatures: Signatures, settings: list[Predictor]
) -> tuple[PathScores, Indices]:
    """What the features add to the empty model's scores, and the number of features used."""
    counts = signatures.sizes[..., None].repeat(len(settings), axis=2)
    found = scorer(labels, signatures, settings) if counts.any() else PathScores(np.zeros(()))
    for problem, columns in found.chosen.items():
        counts[problem] = len(columns)
    empty = labels.outcome.empty_scores(labels.values)[:, None, None, None]
    return PathScores(np.where(counts[..., None, None] > 0, found.values - empty, 0), found.chosen), counts
