"""What the methods of every stage have in common."""

import logging
from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, model_validator

from widefold.data.data import Data
from widefold.errors import InputError
from widefold.numerics.arrays import State
from widefold.stages.traits import Traits


class Method(Traits):
    """A method is its parameters; what it learns from data lives in a separate state.

    The class docstring is the advice that `widefold methods NAME` prints, and the docstring under
    each field describes that parameter.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, parameters: Any) -> Any:
        if not isinstance(parameters, Mapping):
            return parameters
        for name in cls.retired.keys() & parameters.keys():
            logging.getLogger("widefold").warning(
                f"Warning: {cls.name} ignores `{name}`. {cls.retired[name]}"
            )
        return {name: value for name, value in parameters.items() if name not in cls.retired}

    @classmethod
    def upgraded(cls, version: int, parameters: dict[str, Any], state: State) -> tuple[dict[str, Any], State]:
        """What a model stored of an earlier `version`, as this one needs it to predict the same."""
        raise InputError(
            f"holds version {version} of {cls.name}, which version {cls.version} cannot read. "
            "Install the matching version, or run the workflow again."
        )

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

    @classmethod
    def in_words(cls) -> str:
        return cls.title or f"the method {cls.name}"

    def __str__(self) -> str:
        chosen = self.model_dump(mode="json", exclude_unset=True)
        arguments = ", ".join(f"{name}={value}" for name, value in chosen.items())
        return f"{self.name}({arguments})" if arguments else self.name
