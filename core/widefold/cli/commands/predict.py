from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import widefold

Unseen = Literal["refuse", "adjust", "leave"]


def predict(
    model: Annotated[Path, Argument(help="A run's model.widefold.")],
    matrix: Annotated[Path, Argument(help="The new samples, on the scale of the training matrix.")],
    out: Annotated[Path, Option(help="The CSV file to write.")],
    samples: Annotated[
        Path | None, Option(help="A sheet with their batches, if the model adjusts them.")
    ] = None,
    unseen: Annotated[Unseen | None, Option(help="What to do with a batch that training lacked.")] = None,
    any_scale: Annotated[bool, Option("--any-scale", help="Accept values unlike the training ones.")] = False,
) -> None:
    """Apply a saved model to new samples."""
    from widefold.results.files import write_table

    if out.resolve() in {file.resolve() for file in (model, matrix, samples) if file}:
        raise widefold.InputError(f"{out} is one of the inputs. Choose another --out.")
    table = widefold.load_model(model).predict(matrix, samples, unseen=unseen, any_scale=any_scale)
    write_table(table, out)
    print(f"Wrote {len(table['sample']):,} samples to {out}")
