"""What the methods of every stage have in common."""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from widefold.data.data import Data
from widefold.numerics.arrays import State

ResponseType = Literal["classes", "numeric"]


class Method(BaseModel):
    """A method is its parameters; what it learns from data lives in a separate state.

    The class docstring is the advice that `widefold methods NAME` prints, and the docstring under
    each field describes that parameter.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )

    name: ClassVar[str]
    """As in a workflow: the stage, a dot, and the method's own name."""
    stage: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when results or the meaning of the state change."""
    citation: ClassVar[str] = ""
    accepts_missing: ClassVar[bool] = False
    """Whether the matrix may hold NaN."""
    separable: ClassVar[bool] = False
    """Whether a transform or screen treats each feature by itself, in fitting too, and keeps them
    all. A wide matrix can then go through it in slabs, which takes far less memory."""
    responses: ClassVar[tuple[ResponseType, ...]] = ()
    """The response types that the method can use; empty if it needs no response."""

    def check(self, data: Data) -> None:
        """Raise InputError if the study as a whole does not suit the method. Called before any fit."""

    def complexity(self) -> float:
        """Among settings that tie in tuning and use as many features, the least complex wins."""
        return 0.0

    def notes(self, state: State) -> list[str]:
        """Warnings for the user about the final fit, such as a failure to converge."""
        return []

    def describe(self, state: State) -> dict[str, Any]:
        """Facts about the final fit, for summary.json."""
        return {}

    def settings(self) -> dict[str, Any]:
        """The method as a step of a workflow, with every parameter."""
        return {"use": self.name, **self.model_dump(mode="json")}

    def __str__(self) -> str:
        chosen = self.model_dump(mode="json", exclude_unset=True)
        arguments = ", ".join(f"{name}={value}" for name, value in chosen.items())
        return f"{self.name}({arguments})" if arguments else self.name
