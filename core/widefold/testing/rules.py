"""The rules that hold for a method of any stage. Each raises AssertionError with what is wrong."""

import inspect
import json
import tempfile
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np

from widefold.data.data import Data
from widefold.model.file import load_model, write_model
from widefold.model.step import FittedStep
from widefold.numerics.arrays import frozen
from widefold.plugins.manager import Plugins
from widefold.plugins.markers import hook
from widefold.stages.analysis import Analysis
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.stages.transforms import Transform
from widefold.testing.trial import Outputs, Trial, differing

ROUNDING = 1e-8
# An iterative solver may stop elsewhere when its sums are taken in another order.
CONVERGENCE = 1e-2
OTHER_SEEDS = range(1, 9)


def require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def require_same(first: Outputs, second: Outputs, tolerance: float, cause: str) -> None:
    unlike = differing(first, second, tolerance)
    require(not unlike, f"its output ({', '.join(sorted(unlike))}) changes {cause}.")


def documentation(trial: Trial) -> None:
    """Its name starts with its stage, and it and each parameter have a docstring."""
    method = type(trial.method)
    require(method.name.startswith(f"{method.stage}."), f"its name must start with {method.stage}.")
    summary = inspect.cleandoc(method.__doc__ or "").partition("\n")[0]
    require(summary, "it has no docstring, which is what `widefold methods` shows.")
    bare = [name for name, field in method.model_fields.items() if not field.description]
    require(not bare, f"the parameters {bare} have no docstring under them.")


def valid_output(trial: Trial) -> None:
    """Its output has the stage's shape, and what it reports is plain JSON, despite a constant feature."""
    trial.outputs()
    if isinstance(trial.method, Analysis):
        findings = trial.findings()
        columns = findings.table or {"feature": trial.train.features}
        require(next(iter(columns)) == "feature", 'its table must start with the column "feature".')
        require(len(set(map(len, columns.values()))) == 1, "the columns of its table differ in length.")
        facts: object = findings.summary
    else:
        facts = trial.fitted().described
    try:
        json.dumps(facts, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise AssertionError(f"what it reports is not plain, finite JSON: {error}.") from None


def read_only_input(trial: Trial) -> None:
    """It changes neither the data nor, when applied, its state."""
    train, new = (replace(data, x=data.x.copy()) for data in (trial.train, trial.new))
    replace(trial, train=train, new=new).outputs()
    before, after = {"training": trial.train.x, "new": trial.new.x}, {"training": train.x, "new": new.x}
    require(not differing(before, after, 0), "it writes into the matrix that it is given.")
    if isinstance(trial.method, Transform | Predictor):
        state = trial.state()
        lent = {name: frozen(values.copy()).reshape(values.shape) for name, values in state.items()}
        trial.applied(FittedStep(trial.method, lent), trial.new)
        require(not differing(state, lent, 0), "`apply` changes the state.")


def determinism(trial: Trial) -> None:
    """The same data and seed give the same result, whatever it was fitted to in between."""
    first = trial.outputs()
    replace(trial, train=other_study(trial.train)).outputs()
    require_same(first, trial.outputs(), 0, "from one fit to the next; draw random numbers from data.seed")


def other_study(data: Data) -> Data:
    return replace(data, x=data.x[:, ::-1] * 2)


def row_order(trial: Trial) -> None:
    """The order of the training samples changes nothing that the seed does not."""
    order = np.random.default_rng(1).permutation(len(trial.train.x))
    first = trial.outputs()
    unlike = differing(first, replace(trial, train=trial.train.rows(order)).outputs(), CONVERGENCE)
    for seed in OTHER_SEEDS:
        if unlike:
            unlike -= differing(first, trial.reseeded(seed).outputs(), CONVERGENCE)
    require(not unlike, f"its output ({', '.join(sorted(unlike))}) changes with the order of the samples.")


def save_and_load(trial: Trial) -> None:
    """Its parameters survive a workflow file, and its model gives the same answers after loading."""
    method = trial.method
    written = json.loads(json.dumps(method.model_dump(mode="json")))
    require(type(method)(**written).settings() == method.settings(), "its parameters change on loading.")
    if isinstance(method, Analysis):
        return
    model = trial.fitted().model(batch_column="batch")
    offer = _Offer([type(step.method) for step in model.steps])
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "model")).open("wb") as file:
            write_model(model, file)
        loaded = load_model(path, Plugins([offer], without=entry_points(group="widefold").names))
    require_same(model.apply(trial.new), loaded.apply(trial.new), ROUNDING, "on saving and loading")


class _Offer:
    def __init__(self, methods: list[type[Method]]) -> None:
        self.methods = methods

    @hook
    def widefold_methods(self) -> list[type[Method]]:
        return self.methods


def missing_values(trial: Trial) -> None:
    """If it declares `accepts_missing`, it does."""

    def with_gaps(data: Data) -> Data:
        gaps = np.random.default_rng(2).random(data.x.shape) < 0.03
        return replace(data, x=np.where(gaps, np.nan, data.x))

    valid_output(replace(trial, train=with_gaps(trial.train), new=with_gaps(trial.new)))
