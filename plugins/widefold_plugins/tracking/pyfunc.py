"""A saved model as an MLflow pyfunc. It holds model.widefold and this module's name: no pickle, no code."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.pyfunc import save_model
from mlflow.types import ParamSchema, ParamSpec

import widefold
from widefold.numerics import number_in

SAMPLE_COLUMN = "sample"
OPTIONS: dict[str, tuple[str, Any]] = {
    "unseen": ("string", ""),
    "any_scale": ("boolean", False),
    "align": ("string", ""),
    "prevalence": ("double", 0.0),
    "explain": ("boolean", False),
    "match": ("string", ""),
}
"""Each one's type, and the value that stands for none."""


def save_pyfunc(file: Path, folder: Path, requirements: list[str], card: Model) -> None:
    # The columns are left out of the signature: MLflow takes seconds to check thousands of them.
    options = [ParamSpec(name, kind, default) for name, (kind, default) in OPTIONS.items()]
    save_model(
        str(folder),
        loader_module=__name__,
        data_path=str(file),
        mlflow_model=card,
        pip_requirements=requirements,
        signature=ModelSignature(params=ParamSchema(options)),
    )


class Predictor:
    def __init__(self, model: "widefold.Model") -> None:
        self.model = model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """What `widefold predict` writes, for a row of features, and maybe a batch, for each sample."""
        options = {name: value for name, value in (params or {}).items() if value}
        frame = pd.DataFrame(model_input).rename(columns=str)
        if SAMPLE_COLUMN in frame:
            frame = frame.set_index(SAMPLE_COLUMN)
        try:
            matrix = self._matrix(frame, by_id="match" not in options)
            table = self.model.predict(matrix, self._sheet(frame, "align" in options), **options)
        except ValueError as error:
            # The server passes on the message of no other kind of error.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return pd.DataFrame(table)

    def _matrix(self, frame: pd.DataFrame, by_id: bool) -> pd.DataFrame:
        matrix = (
            frame.loc[:, frame.columns.isin(self.model.features)] if by_id else frame.select_dtypes("number")
        )
        if matrix.columns.empty:
            raise widefold.InputError(
                f"no column is one of the model's features, {widefold.listed(self.model.features, 3)}. "
                "Give a row for each sample, with the columns named."
            )
        return matrix.astype(float)

    def _sheet(self, frame: pd.DataFrame, aligns: bool) -> pd.DataFrame | None:
        wanted = [
            name for name in self.model.sheet_columns if not (aligns and name == self.model.batch_column)
        ]
        sheet = frame.loc[:, frame.columns.str.casefold().isin([name.casefold() for name in wanted])]
        if len(sheet.columns) < len(wanted):
            raise widefold.InputError(
                f"besides the features, the model needs a column {widefold.listed(wanted)}."
            )
        levels = {name.casefold(): known for name, known in self.model.levels.items()}
        return (
            sheet.apply(lambda cells: _respelt(cells, levels[str(cells.name).casefold()])) if wanted else None
        )


def _respelt(cells: "pd.Series[Any]", levels: tuple[str, ...]) -> "pd.Series[Any]":
    """The server reads the batch 01 of a CSV body as the number 1."""
    if not levels or cells.dtype.kind not in "iuf":
        return cells
    read = [number_in(level) for level in levels]
    spellings = {value: level for value, level in zip(read, levels, strict=True) if read.count(value) == 1}
    if unsure := [
        level
        for value, level in zip(read, levels, strict=True)
        if value not in spellings and (cells == value).any()
    ]:
        raise widefold.InputError(f"as numbers, {widefold.listed(unsure)} are alike. Send them as JSON text.")
    return cells.astype(object).map(lambda value: spellings.get(value, value))


def _load_pyfunc(path: str) -> Predictor:
    """MLflow calls this, by this name."""
    return Predictor(widefold.load_model(path))
