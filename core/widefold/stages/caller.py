"""Every call into a method goes through here: shown only what it may read, timed, and checked."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from threading import Event

import numpy as np

from widefold.data.data import Data
from widefold.errors import InputError, PluginError
from widefold.numerics.arrays import Indices, Mask, Matrix, State, frozen
from widefold.outcomes.labels import Labels
from widefold.outcomes.outcome import Outcome
from widefold.stages.analysis import Analysis, Findings
from widefold.stages.fold import Fold, Signatures
from widefold.stages.method import Method
from widefold.stages.outputs import checked, shaped
from widefold.stages.prediction import PathScorer, PathScores, Predictor
from widefold.stages.selection import Ranking, Scorer, Screen, SizeRule
from widefold.stages.transforms import Decomposition, Projection, Transform


class Caller:
    """One thread's calls, and the seconds that each method took in them."""

    def __init__(self, cancelled: Event | None = None) -> None:
        self._cancelled = cancelled
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def into(self, method: Method) -> Iterator[None]:
        """Blames on the method whatever goes wrong inside."""
        if self._cancelled and self._cancelled.is_set():
            raise CancelledError
        started = time.perf_counter()
        try:
            yield
        except InputError as error:
            raise InputError(f"{method.name}: {error}") from None
        except (PluginError, MemoryError):
            raise
        except Exception as error:
            raise PluginError(f"{method.name} failed: {type(error).__name__}: {error}") from error
        finally:
            self.seconds[method.name] += time.perf_counter() - started

    def add(self, seconds: dict[str, float]) -> None:
        for name, spent in seconds.items():
            self.seconds[name] += spent

    def check(self, methods: Iterable[Method], data: Data) -> None:
        for method in methods:
            with self.into(method):
                method.check(_shown(method, data) if isinstance(method, Transform) else data)

    def fit(self, method: Transform | Predictor, data: Data) -> State:
        require_complete(method, data)
        with self.into(method):
            state = method.fit(_shown(method, data, response=isinstance(method, Predictor)))
            state = {name: np.asarray(values) for name, values in state.items()}
        if objects := [name for name, values in state.items() if values.dtype.hasobject]:
            raise PluginError(f"{method.name} put Python objects in its state ({objects[0]}); use arrays.")
        return state

    def transform(self, method: Transform, state: State, data: Data) -> Data:
        require_complete(method, data)
        with self.into(method):
            features = method.features(state, data.features)
            # The final fit holds no sample out.
            x = (
                method.apply(state, _shown(method, data))
                if data.samples.size
                else np.empty((0, len(features)))
            )
        x = checked(method, x, (len(data.samples), len(features)), may_miss=data.has_missing)
        return data.with_matrix(x, features)

    def project(self, method: Decomposition, state: State, data: Data, trained_on: bool) -> Projection:
        require_complete(method, data)
        with self.into(method):
            projection = method.project(state, data.showing(), trained_on)
        checked(method, projection.scores, (len(data.samples), method.components))
        return projection

    def training_rows(self, method: Transform, state: State, data: Data) -> Indices | None:
        with self.into(method):
            return method.training_rows(state, _shown(method, data))

    def scorer(self, screen: Screen, data: Data) -> Scorer:
        require_complete(screen, data)
        with self.into(screen):
            return screen.prepare(data.showing())

    def rank(self, screen: Screen, scorer: Scorer, data: Data, labels: Labels) -> Ranking:
        with self.into(screen):
            scores = shaped(screen, scorer(labels), (len(labels), len(data.features)))
        return Ranking(frozen(scores), data.varying, labels, scorer)

    def top(self, screen: Screen, ranking: Ranking, count: int) -> Indices:
        """Taking the top is also what finds a NaN among the scores."""
        with self.into(screen):
            return ranking.top(count)

    def sizes(self, rule: SizeRule, ranking: Ranking) -> Indices:
        with self.into(rule):
            sizes = np.broadcast_to(rule.sizes(ranking), len(ranking.labels))
            return sizes.clip(0, ranking.usable_count).astype(np.int64)

    def path_scorer(self, predictor: Predictor, fold: Fold) -> PathScorer:
        """The predictor's own, whose every call is guarded too."""
        for side in (fold.train, fold.held_out):
            require_complete(predictor, side)
        with self.into(predictor):
            scorer = predictor.prepare(Fold(fold.train.showing(), fold.held_out.showing()))

        def guarded(labels: Labels, signatures: Signatures, settings: Sequence[Predictor]) -> PathScores:
            with self.into(predictor):
                found = scorer(labels, signatures, settings)
            shape = (*signatures.sizes.shape, len(settings), len(fold.held_out.samples), labels.outcome.width)
            return PathScores(checked(predictor, found.values, shape), found.chosen)

        return guarded

    def scores(self, predictor: Predictor, state: State, data: Data, outcome: Outcome) -> Matrix:
        require_complete(predictor, data)
        with self.into(predictor):
            scores = predictor.apply(state, data.showing())
        return checked(predictor, scores, (len(data.samples), outcome.width))

    def chosen(self, predictor: Predictor, state: State) -> Indices | None:
        with self.into(predictor):
            return predictor.chosen(state)

    def findings(self, method: Analysis, data: Data, called: Mask | None) -> Findings:
        require_complete(method, data)
        with self.into(method):
            return method.findings(data, called)


def _shown(method: Method, data: Data, response: bool = False) -> Data:
    return data.showing(response=response, batch=method.reads_batch)


def require_complete(method: Method, data: Data) -> None:
    if data.has_missing and not method.accepts_missing:
        missing = np.isnan(data.x)
        row, column = np.unravel_index(missing.argmax(), missing.shape)
        raise InputError(
            f"{method.name} cannot use missing values, such as the one at sample {data.samples[row]!r}, "
            f"feature {data.features[column]!r}. Put a normalize.impute step before it."
            + (data.assay.missing_in_words() if data.assay else "")
        )
