from pathlib import Path
from typing import Annotated

from typer import Option

import widefold
from widefold.cli import prediction_options as shared


def predict(
    model: shared.ModelPath,
    matrix: shared.MatrixPath,
    out: Annotated[Path, Option(help="The CSV file to write.")],
    samples: Annotated[
        Path | None, Option(help="A sheet with their batches and covariates, if the model has any.")
    ] = None,
    unseen: shared.Unseen = None,
    any_scale: shared.AnyScale = False,
    align: shared.Align = None,
    prevalence: shared.Prevalence = None,
    match: shared.Match = None,
    annotations: shared.Annotations = None,
    explain: Annotated[bool, Option("--explain", help="Add each sample's largest contributions.")] = False,
) -> None:
    """Apply a saved model to new samples."""
    options = {name: value for name, value in locals().items() if name not in ("model", "out")}
    from widefold.results.files import write_table

    if out.resolve() in {file.resolve() for file in (model, matrix, samples, annotations) if file}:
        raise widefold.InputError(f"{out} is one of the inputs. Choose another --out.")
    table = widefold.load_model(model).predict(**options)
    write_table(table, out)
    print(f"Wrote {len(table['sample']):,} samples to {out}")
