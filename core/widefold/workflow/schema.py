"""The workflow as a typed model."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictInt, model_validator

from widefold.data.assay import AssayName
from widefold.outcomes.known import OUTCOMES, ResponseType
from widefold.outcomes.response import ResponseSettings
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.workflow.reading import FILE_COLUMN, ReadingSettings
from widefold.workflow.settings import Settings, as_list
from widefold.workflow.steps import Step, check_order

MOST_COVARIATES = 100
MOST_REPEATS = 10_000
MOST_PERMUTATIONS = 1_000_000


class DataSettings(ReadingSettings, ResponseSettings):
    assay: AssayName | None = None
    response: str | None = None
    response_type: ResponseType = "classes"
    covariates: Annotated[tuple[str, ...], BeforeValidator(as_list), Field(max_length=MOST_COVARIATES)] = ()
    batch: str | None = None
    group: str | None = None
    keep: dict[str, Annotated[list[str], BeforeValidator(as_list)]] = Field({})

    @model_validator(mode="before")
    @classmethod
    def _each_file_is_a_batch(cls, written: Any) -> Any:
        if isinstance(written, Mapping) and len(as_list(written.get("matrix"))) > 1:
            return {"batch": FILE_COLUMN, **written}
        return written

    @model_validator(mode="after")
    def _suits_the_response(self) -> Self:
        for name in ResponseSettings.model_fields.keys() - OUTCOMES[self.response_type].settings:
            if getattr(self, name) is not None:
                owner = next(kind for kind, outcome in OUTCOMES.items() if name in outcome.settings)
                raise ValueError(f'`{name}` belongs to response_type = "{owner}". Set that, or remove it.')
        roles = {name.strip().casefold() for name in (self.response, self.event) if name}
        if taken := [name for name in self.covariates if name.strip().casefold() in roles]:
            raise ValueError(f"{taken[0]} is the response, so it cannot be a covariate too.")
        return self

    @property
    def sheet_columns(self) -> list[str]:
        """The columns of the sample sheet that are named here."""
        return [
            name
            for name in (self.response, self.event, *self.covariates, self.batch, self.group, *self.keep)
            if name
        ]


class ValidateSettings(Settings):
    folds: Annotated[StrictInt, Field(ge=2, le=1_000_000)] | Literal["leave-one-out", "batch"] = 5
    repeats: StrictInt = Field(5, ge=1, le=MOST_REPEATS)
    permutations: StrictInt = Field(199, ge=0, le=MOST_PERMUTATIONS)
    choose: Literal["best", "average"] = "best"
    max_features: Annotated[StrictInt, Field(ge=1)] | None = None

    @property
    def distinct_repeats(self) -> int:
        """Leaving out a sample or a batch gives the same folds every time."""
        return self.repeats if isinstance(self.folds, int) else 1


class Workflow(Settings):
    format: Literal[1] = 1
    name: str = "workflow"
    seed: StrictInt = Field(0, ge=0, lt=2**63)
    data: DataSettings = Field(default_factory=DataSettings)
    steps: tuple[Step, ...] = Field(alias="step", min_length=1)
    validation: ValidateSettings = Field(default_factory=ValidateSettings, alias="validate")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        check_order(self.steps)
        for step in self.steps:
            self._check_needs(step)
        if self.validation.folds == "batch" and not self.data.batch:
            raise ValueError('folds = "batch" needs batch = "COLUMN" under [data].')
        return self

    def _check_needs(self, step: Step) -> None:
        for method in step.options:
            if method.reads_batch and not self.data.batch:
                raise ValueError(f'{method.name} needs batch = "COLUMN" under [data].')
            if method.responses and not self.data.response:
                raise ValueError(f'{method.name} needs response = "COLUMN" under [data].')
            if method.responses and self.data.response_type not in method.responses:
                raise ValueError(
                    f'{method.name} cannot use response_type = "{self.data.response_type}"; it takes '
                    f'"{method.responses[0]}". Choose another method, or correct the type under [data].'
                )

    @property
    def methods(self) -> list[Method]:
        """Every option of every step."""
        return [method for step in self.steps for method in step.options]

    @property
    def model_steps(self) -> tuple[Step, ...]:
        """The steps that are fitted in folds, and saved in the model."""
        return tuple(step for step in self.steps if step.stage.in_model)

    @property
    def predicts(self) -> bool:
        return any(isinstance(method, Predictor) for method in self.methods)

    @property
    def needs_response(self) -> bool:
        return any(method.responses for method in self.methods)

    def has(self, stage: str) -> bool:
        return any(step.stage == stage for step in self.steps)

    def resolved(self) -> dict[str, Any]:
        """The workflow with every default filled in, as JSON values."""
        sections = self.model_dump(mode="json", by_alias=True, exclude={"steps"}, exclude_none=True)
        return {**sections, "step": [step.resolved() for step in self.steps]}
