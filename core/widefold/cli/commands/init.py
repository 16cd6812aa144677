import shlex
import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def init(
    matrix: Annotated[Path, Argument(help="The measurements.")],
    response: Annotated[str, Option(help="The column of the sample sheet to predict.")],
    samples: Annotated[
        Path | None, Argument(help="The sample sheet, unless the matrix file has one.")
    ] = None,
    batch: Annotated[str | None, Option(help="The column of batches.")] = None,
    group: Annotated[str | None, Option(help="The column of subjects, if some have several samples.")] = None,
    covariate: Annotated[
        list[str] | None, Option(help="A column that is always in the model. Repeatable.")
    ] = None,
    reference: Annotated[str | None, Option(help="The control class.")] = None,
    event: Annotated[str | None, Option(help="For survival: the column that says who had the event.")] = None,
    event_value: Annotated[str | None, Option(help="The value in that column that is the event.")] = None,
    response_type: Annotated[
        str | None, Option(help="classes, numeric or survival. Default: judged from the values.")
    ] = None,
    out: Annotated[Path, Option(help="The workflow file to write.")] = Path("workflow.toml"),
) -> None:
    """Look at the data, and write a commented workflow for it."""
    from widefold.scaffold.workflow import write_workflow

    files = {"matrix": matrix} | ({"samples": samples} if samples else {})
    named = {"response": response, "covariates": covariate, "batch": batch, "group": group}
    roles = {role: columns for role, columns in named.items() if columns}
    draft = write_workflow(
        out, files, roles, response_type, reference=reference, event=event, event_value=event_value
    )
    remarks = [suggestion.why for suggestion in draft.data if suggestion.why]
    remarks += [suggestion.why for suggestion in draft.steps if not suggestion.settings]
    steps = "Steps: " + ", ".join(
        suggestion.settings["use"] for suggestion in draft.steps if suggestion.settings
    )
    print(
        *(textwrap.fill(text, 100, subsequent_indent="  ") for text in [*draft.facts, steps, *remarks]),
        sep="\n",
    )
    print(f"\nWrote {out}. Run it with: widefold run {shlex.quote(str(out))}")
