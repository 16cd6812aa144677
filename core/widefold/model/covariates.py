"""The covariates' part in a model."""

from dataclasses import dataclass
from typing import Self

from widefold.numerics.arrays import State
from widefold.outcomes.small_model import SmallModel
from widefold.samples.covariates import Covariate
from widefold.stages.clearing import Clearing


@dataclass(frozen=True)
class FittedCovariates:
    codings: tuple[Covariate, ...]
    clearing: Clearing
    regression: SmallModel | None
    """The scores that they give by themselves, if the model predicts."""
    calibration: State
    """Of those scores alone."""

    def arrays(self) -> State:
        parts = {
            "clearing": vars(self.clearing),
            "regression": vars(self.regression) if self.regression else {},
            "baseline": self.calibration,
        }
        return {f"{part}/{name}": values for part, held in parts.items() for name, values in held.items()}

    @classmethod
    def restored(
        cls, codings: tuple[Covariate, ...], clearing: State, regression: State, baseline: State
    ) -> Self:
        return cls(codings, Clearing(**clearing), SmallModel(**regression) if regression else None, baseline)
