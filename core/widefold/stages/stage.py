"""A stage: where its steps may stand in a workflow."""

from typing import Self


class Stage(str):
    """It is its name, such as "screen". The base class of each stage declares one."""

    order: int
    """Steps come in rising order. Stages of the same order may come in any."""
    lead_in: str
    """How a paper's methods section starts the sentence that names the step."""
    repeats: bool
    """Whether a workflow may have several such steps."""
    needs: str | None
    """The stage that must come before it."""
    in_model: bool
    """Whether it is fitted in every fold and saved in the model, or else runs once on all samples."""

    def __new__(
        cls,
        name: str,
        order: int = 0,
        lead_in: str = "",
        repeats: bool = False,
        needs: str | None = None,
        in_model: bool = True,
    ) -> Self:
        stage = super().__new__(cls, name)
        stage.order, stage.lead_in, stage.repeats, stage.needs, stage.in_model = (
            order,
            lead_in,
            repeats,
            needs,
            in_model,
        )
        return stage
