"""One fitted step. Folds, the final fit and a saved model all pass samples through it in this way."""

from dataclasses import dataclass, field

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Indices, Matrix, Names, State, Vector
from widefold.outcomes.outcome import Outcome
from widefold.stages.caller import Caller
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.stages.transforms import Transform


@dataclass(frozen=True)
class FittedStep:
    method: Method
    state: State = field(default_factory=dict)
    columns: Indices | None = None
    """The columns that the step keeps of those that it is given, if not all."""
    constant: Vector | None = None
    """The scores of a predictor that uses no feature, which are the same for every sample."""
    weight: float = 1.0
    """What a predictor's scores are multiplied by."""

    def passed_on(self, data: Data, caller: Caller) -> Data:
        """The matrix that the next step is given. A predictor reads this."""
        data = data if self.columns is None else data.columns(self.columns)
        return caller.transform(self.transform, self.state, data) if self.transform else data

    def features(self, given: Names) -> Names:
        """The names of the columns that `passed_on` gives."""
        given = given if self.columns is None else given[self.columns]
        return self.transform.features(self.state, given) if self.transform else given

    def scores(self, data: Data, outcome: Outcome, caller: Caller) -> Matrix:
        """A predictor's, before calibration."""
        assert isinstance(self.method, Predictor)
        if self.constant is not None:
            return np.tile(self.constant, (len(data.samples), 1))
        return caller.scores(self.method, self.state, self.passed_on(data, caller), outcome)

    @property
    def transform(self) -> Transform | None:
        """The method, if it changes the values."""
        return self.method if isinstance(self.method, Transform) and self.method.changes_matrix else None
