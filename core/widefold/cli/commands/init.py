import shlex
import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def _of(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, **settings)


STUDY, WANTED, READING = "The study", "What you want of it", "Reading the files"


def init(
    matrix: Annotated[Path, Argument(help="The measurements.")],
    response: Annotated[str, _of(STUDY, "The column of the sample sheet to predict.")],
    samples: Annotated[
        list[Path] | None, Argument(help="The sample sheet or sheets, unless the matrix file has one.")
    ] = None,
    batch: Annotated[str | None, _of(STUDY, "The column of batches.")] = None,
    group: Annotated[str | None, _of(STUDY, "The column of subjects, if some have several samples.")] = None,
    covariates: Annotated[
        list[str] | None, _of(STUDY, "A column that is always in the model. Repeatable.", "--covariate")
    ] = None,
    reference: Annotated[str | None, _of(STUDY, "The control class.")] = None,
    event: Annotated[str | None, _of(STUDY, "For survival: the column that says who had the event.")] = None,
    event_value: Annotated[str | None, _of(STUDY, "The value in that column that is the event.")] = None,
    response_type: Annotated[str | None, _of(STUDY, "classes, numeric or survival. Default: judged.")] = None,
    assay: Annotated[
        str | None, _of(STUDY, "What the values are, such as counts or log. Default: judged.")
    ] = None,
    max_features: Annotated[int | None, _of(WANTED, "The longest signature that will do.", min=1)] = None,
    gene_sets: Annotated[Path | None, _of(WANTED, "A GMT file of gene sets to test.")] = None,
    missing: Annotated[list[str] | None, _of(READING, "A code for a missing value in the matrix.")] = None,
    columns: Annotated[str | None, _of(READING, "Which columns are samples; * stands for the id.")] = None,
    id_column: Annotated[str | None, _of(READING, "The matrix's column of ids.")] = None,
    value_column: Annotated[str | None, _of(READING, "The values of a long or one-sample table.")] = None,
    sample_column: Annotated[str | None, _of(READING, "The samples of a long table.")] = None,
    skip_columns: Annotated[list[str] | None, _of(READING, "A column that is no measurement.")] = None,
    layer: Annotated[str | None, _of(READING, "The layer of an h5ad file.")] = None,
    unlisted_samples: Annotated[str | None, _of(READING, "drop, for samples that the sheet lacks.")] = None,
    annotations: Annotated[Path | None, _of(READING, "A table that describes the features.")] = None,
    out: Annotated[Path, Option(help="The workflow file to write.")] = Path("workflow.toml"),
) -> None:
    """Look at the data, and write a commented workflow for it."""
    # The options have the names of the settings.
    given: dict[str, Any] = {name: value for name, value in locals().items() if value}
    from widefold.hooks import Wishes
    from widefold.scaffold.workflow import write_workflow

    given |= {"samples": samples[0]} if samples and len(samples) == 1 else {}
    draft = write_workflow(out, given, Wishes(max_features, gene_sets))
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
