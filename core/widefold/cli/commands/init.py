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
    response_type: Annotated[
        str | None, Option(help="classes or numeric. Default: judged from the values.")
    ] = None,
    out: Annotated[Path, Option(help="The workflow file to write.")] = Path("workflow.toml"),
) -> None:
    """Look at the data, and write a commented workflow for it."""
    from widefold.scaffold.workflow import write_workflow

    files = {"matrix": matrix} | ({"samples": samples} if samples else {})
    roles = {"response": response} | {role: c for role, c in (("batch", batch), ("group", group)) if c}
    draft = write_workflow(out, files, roles, response_type)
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
