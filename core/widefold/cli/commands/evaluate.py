from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import widefold
from widefold.cli import prediction_options as shared


def evaluate(
    model: shared.ModelPath,
    matrix: shared.MatrixPath,
    out: Annotated[Path, Option(help="A new folder for the results.")],
    samples: Annotated[
        Path | None, Argument(help="The sheet with their responses, unless the matrix file has one.")
    ] = None,
    response: Annotated[str | None, Option(help="The response's column. Default: as in training.")] = None,
    event: Annotated[str | None, Option(help="The column that says who had the event.")] = None,
    event_value: Annotated[str | None, Option(help="The value in that column that is the event.")] = None,
    group: Annotated[str | None, Option(help="The column of subjects, if some have several samples.")] = None,
    unseen: shared.Unseen = None,
    any_scale: shared.AnyScale = False,
    align: shared.Align = None,
    prevalence: shared.Prevalence = None,
    match: shared.Match = None,
    annotations: shared.Annotations = None,
    track: Annotated[bool, Option(help="Log the evaluation to MLflow.")] = True,
) -> None:
    """Score a saved model on a labelled cohort."""
    given = dict(locals())
    from widefold.words import printable

    summary = widefold.evaluate(**given).typed_summary
    rows = [("", "this cohort", "cross-validated"), *summary.rows()]
    width = max(len(title) for title, *_ in rows)
    lines = [summary.verdict.headline, summary.verdict.explanation, ""]
    lines += [f"{title:{width}}  {found!s:26}{internal or ''}".rstrip() for title, found, internal in rows]
    lines += [f"Warning: {note}" for note in summary.warnings]
    print(printable("\n".join(lines)), f"\nWrote {out}", sep="\n")
