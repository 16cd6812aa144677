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

    def arrays(self) -> State:
        parts = {"clearing": self.clearing, "regression": self.regression}
        return {
            f"{part}/{name}": values
            for part, held in parts.items()
            if held
            for name, values in vars(held).items()
        }

    @classmethod
    def restored(cls, codings: tuple[Covariate, ...], clearing: State, regression: State) -> Self:
        return cls(codings, Clearing(**clearing), SmallModel(**regression) if regression else None)
