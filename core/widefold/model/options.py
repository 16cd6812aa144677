"""The options of a prediction. The commands, Python and a served model all check them here."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from widefold.errors import InputError
from widefold.outcomes.response import Prevalence
from widefold.workflow.messages import explain


def _word(given: Any) -> Any:
    return given.strip().casefold() if isinstance(given, str) else given


def _shares(given: Any) -> Any:
    """As a command line has them: "0.1", or "a=0.2,b=0.3,c=0.5"."""
    if isinstance(given, str) and "=" in given:
        return dict(part.rpartition("=")[::2] for part in given.split(","))
    return given


class PredictOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    unseen: Annotated[Literal["refuse", "adjust", "leave"] | None, BeforeValidator(_word)] = None
    """Overrides the batch step's own setting."""
    any_scale: bool = False
    """Answer however far the values are from those of training."""
    align: Annotated[Literal["cohort"] | None, BeforeValidator(_word)] = None
    prevalence: Annotated[Prevalence | None, BeforeValidator(_shares)] = None
    explain: bool = False
    match: str | None = None
    """The annotation by which features are matched, in place of their ids."""
    annotations: Any = None
    """A table that gives that annotation for the new features."""

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """None and "" stand for the default."""
        try:
            return cls(
                **{n: v for n, v in given.items() if not (v is None or (isinstance(v, str) and not v))}
            )
        except ValidationError as error:
            raise InputError(explain(error, cls, "option")) from None
