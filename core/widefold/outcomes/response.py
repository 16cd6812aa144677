"""The response as the user gives it."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from widefold.numerics.arrays import Names
from widefold.samples.sheet import Sheet

Share = Annotated[float, Field(gt=0, lt=1)]
Prevalence = Share | dict[str, Share]
"""Of the positive class, or of each class."""


class ResponseSettings(BaseModel):
    """The settings under [data] that belong to one outcome or another."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    one_vs_rest: str | None = None
    reference: str | None = None
    prevalence: Prevalence | None = None
    sensitivity: Share | None = None
    specificity: Share | None = None
    event: str | None = None
    event_value: str | None = None
    horizons: (
        Annotated[
            tuple[Annotated[float, Field(gt=0, allow_inf_nan=False)], ...], Field(min_length=1, max_length=20)
        ]
        | None
    ) = None


@dataclass(frozen=True)
class ResponseColumn:
    """A column of the sheet, for the samples that are analysed."""

    sheet: Sheet
    samples: Names
    name: str
    settings: ResponseSettings
