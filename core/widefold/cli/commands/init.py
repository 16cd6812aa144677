import shlex
import textwrap
from pathlib import Path
from typing import Annotated, Literal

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
        Literal["classes", "numeric"] | None, Option(help="Default: judged from the values.")
    ] = None,
    out: Annotated[Path, Option(help="The workflow file to write.")] = Path("workflow.toml"),
) -> None:
    """Look at the data, and write a commented workflow for it."""
    from widefold.scaffold.workflow import write_workflow

    files = {"matrix": matrix} | ({"samples": samples} if samples else {})
    roles = {"response": response} | {role: c for role, c in (("batch", batch), ("group", group)) if c}
    draft = write_workflow(out, files, roles, response_type)
    remarks = [block.why for block in draft.data if block.why]
    remarks += [block.why for block in draft.steps if not block.settings]
    steps = "Steps: " + ", ".join(block.settings["use"] for block in draft.steps if block.settings)
    print(
        *(textwrap.fill(text, 100, subsequent_indent="  ") for text in [*draft.facts, steps, *remarks]),
        sep="\n",
    )
    print(f"\nWrote {out}. Run it with: widefold run {shlex.quote(str(out))}")
