"""Scores the candidates on one training set, for a stack of label vectors."""

from dataclasses import dataclass
from functools import cache
from threading import Event

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid, Path
from widefold.engine.narrowing import narrowed
from widefold.engine.scores import CandidateScores
from widefold.engine.walk import Selection, Walk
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
    records_signatures: bool = False


def run_task(data: Data, grid: Grid, task: Task, cancelled: Event | None = None) -> CandidateScores:
    caller, tally = Caller(cancelled), _Tally(grid, task)
    walk = Walk(grid, caller, task.wanted)
    unlabelled = narrowed(data.showing(batch=True), walk, task.train, task.labels)
    train = unlabelled.rows(task.train).with_labels(task.labels.rows(task.train))
    for prepared in walk.prepared(Fold(train, unlabelled.rows(task.held_out))):
        # A predictor prepares once for a fold, however many blocks of label vectors follow.
        scorer_of = cache(lambda number, fold: caller.path_scorer(grid.paths[number].predictor, fold))
        for selection in walk.selections(prepared):
            for number, path in enumerate(grid.paths):
                if selection.wanted[..., path.places].any():
                    tally.score(selection, path, scorer_of(number, selection.fold))
            if not grid.paths:
                tally.signatures[0] = selection.fold.train.features[selection.signatures.columns(0, 0)]
    values = tally.values.reshape(grid.size, *tally.values.shape[-3:])
    return CandidateScores(
        values, tally.counts.reshape(grid.size, -1), tally.signatures, dict(caller.seconds)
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
            columns = found.chosen.get((vector, rule, setting), signatures.columns(vector, rule))
            self.signatures[int(np.ravel_multi_index(place, self.grid.shape))] = (
                selection.fold.train.features[columns]
            )


def _scored(
    scorer: PathScorer, labels: Labels, signatures: Signatures, settings: list[Predictor]
) -> tuple[PathScores, Indices]:
    """The scores, with the empty model's where no feature is used, and the number of features used."""
    counts = signatures.sizes[..., None].repeat(len(settings), axis=2)
    found = scorer(labels, signatures, settings) if counts.any() else PathScores(np.zeros(()))
    for problem, columns in found.chosen.items():
        counts[problem] = len(columns)
    empty = labels.outcome.empty_scores(labels.values)[:, None, None, None]
    return PathScores(np.where(counts[..., None, None] > 0, found.values, empty), found.chosen), counts
