"""The commands and their options."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import widefold
from widefold.version import __version__

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


Unseen = Literal["refuse", "adjust", "leave"]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"widefold {__version__}")
        raise typer.Exit


@app.callback()
def _widefold(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Honestly validated signatures and classifiers for data with far more features than samples."""


@app.command()
def run(
    workflow: Annotated[Path, Argument(help="A workflow file.")],
    out: Annotated[
        Path | None, Option(help="A new folder for the results. Default: one under runs/.")
    ] = None,
    matrix: Annotated[Path | None, Option(help="Use this matrix instead of the workflow's.")] = None,
    samples: Annotated[Path | None, Option(help="Use this sample sheet instead of the workflow's.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="Threads. Default: one for each core.")] = None,
    track: Annotated[bool, Option(help="Log the run to MLflow.")] = True,
) -> None:
    """Run a workflow: validate it, refit it on all samples, and write the results."""
    from widefold.cli.terminal import Terminal

    widefold.run(
        workflow,
        matrix=matrix,
        samples=samples,
        out=out,
        save=True,
        jobs=jobs,
        track=track,
        plugins=[Terminal()],
    )


@app.command()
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
    from widefold.output.files import write_table

    if out.resolve() in {file.resolve() for file in (model, matrix, samples) if file}:
        raise widefold.InputError(f"{out} is one of the inputs. Choose another --out.")
    table = widefold.load_model(model).predict(matrix, samples, unseen=unseen, any_scale=any_scale)
    write_table(table, out)
    print(f"Wrote {len(table['sample']):,} samples to {out}")


@app.command()
def track(folder: Annotated[Path, Argument(help="A finished run's folder.")]) -> None:
    """Log a finished run to MLflow."""
    from widefold.plugins import Plugins

    if not (folder / "summary.json").is_file():
        raise widefold.InputError(f"{folder} holds no summary.json. Give the folder that a run wrote.")
    print(Plugins().track(folder))


@app.command()
def methods(name: Annotated[str | None, Argument(help="A method, such as screen.mv.")] = None) -> None:
    """List the methods, or show one method's parameters and advice."""
    from widefold.cli.catalogue import describe, overview
    from widefold.plugins import Plugins

    plugins = Plugins()
    print(describe(plugins.method(name)) if name else overview(plugins))
