"""Every call into a method goes through here: shown only what it may read, timed, and checked."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from threading import Event

import numpy as np

from widefold.data.data import Data
from widefold.errors import InputError, PluginError
from widefold.numerics.arrays import Indices, Matrix, State, frozen
from widefold.outcomes.labels import Labels
from widefold.stages.method import Method
from widefold.stages.prediction import Classifier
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

    def fit(self, method: Transform | Classifier, data: Data) -> State:
        require_complete(method, data)
        with self.into(method):
            state = method.fit(_shown(method, data, response=isinstance(method, Classifier)))
            state = {name: np.asarray(values) for name, values in state.items()}
        if objects := [name for name, values in state.items() if values.dtype.hasobject]:
            raise PluginError(f"{method.name} put Python objects in its state ({objects[0]}); use arrays.")
        return state

    def transform(self, method: Transform, state: State, data: Data) -> Data:
        require_complete(method, data)
        with self.into(method):
            x, features = method.apply(state, _shown(method, data)), method.features(state, data.features)
        x = checked(method, x, (len(data.x), len(features)), may_miss=data.has_missing)
        return data.with_matrix(x, features)

    def project(self, method: Decomposition, state: State, data: Data, trained_on: bool) -> Projection:
        with self.into(method):
            projection = method.project(state, data.showing(), trained_on)
        checked(method, projection.scores, (len(data.x), method.components))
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
            scores = _shaped(screen, scorer(labels), (len(labels), len(data.features)))
        return Ranking(frozen(scores), data.varying, labels, scorer)

    def top(self, screen: Screen, ranking: Ranking, count: int) -> Indices:
        """Taking the top is also what finds a NaN among the scores."""
        with self.into(screen):
            return ranking.top(count)

    def sizes(self, rule: SizeRule, ranking: Ranking) -> Indices:
        with self.into(rule):
            sizes = np.broadcast_to(rule.sizes(ranking), len(ranking.labels))
            return sizes.clip(0, ranking.usable_count).astype(np.int64)

    def class_scores(self, classifier: Classifier, state: State, data: Data, class_count: int) -> Matrix:
        require_complete(classifier, data)
        with self.into(classifier):
            scores = classifier.apply(state, data.showing())
        return checked(classifier, scores, (len(data.x), class_count))

    def chosen(self, classifier: Classifier, state: State) -> Indices | None:
        with self.into(classifier):
            return classifier.chosen(state)


def _shown(method: Transform | Classifier, data: Data, response: bool = False) -> Data:
    return data.showing(response=response, batch=isinstance(method, Transform) and method.reads_batch)


def require_complete(method: Method, data: Data) -> None:
    if data.has_missing and not method.accepts_missing:
        missing = np.isnan(data.x)
        row, column = np.unravel_index(missing.argmax(), missing.shape)
        raise InputError(
            f"{method.name} cannot use missing values, such as the one at sample {data.samples[row]!r}, "
            f"feature {data.features[column]!r}. Put a normalize.impute step before it."
        )


def _shaped(method: Method, output: Matrix, shape: tuple[int, ...]) -> Matrix:
    if np.shape(output) != shape:
        raise PluginError(f"{method.name} returned shape {np.shape(output)} where {shape} is expected.")
    return np.asarray(output, dtype=np.float64)


def checked(method: Method, output: Matrix, shape: tuple[int, ...], may_miss: bool = False) -> Matrix:
    """The output, if it has this shape and is finite; NaN passes only where it was in the input."""
    output = _shaped(method, output, shape)
    # A finite sum of squares settles it in one pass, without a mask the size of the matrix.
    if np.isfinite(np.vdot(output, output)):
        return output
    if np.isinf(output).any() if may_miss else not np.isfinite(output).all():
        raise PluginError(f"{method.name} returned NaN or infinity.")
    return output
