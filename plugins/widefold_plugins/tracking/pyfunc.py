"""A saved model as an MLflow pyfunc. It holds model.widefold and this module's name: no pickle, no code."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.pyfunc import save_model
from mlflow.types import ParamSchema, ParamSpec

import widefold

SAMPLE_COLUMN = "sample"


def save_pyfunc(file: Path, folder: Path, requirements: list[str], card: Model) -> None:
    # The columns are left out of the signature: MLflow takes seconds to check thousands of them.
    options = [ParamSpec("unseen", "string", ""), ParamSpec("any_scale", "boolean", False)]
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
        options, frame = params or {}, pd.DataFrame(model_input).rename(columns=str)
        if SAMPLE_COLUMN in frame:
            frame = frame.set_index(SAMPLE_COLUMN)
        try:
            table = self.model.predict(
                self._matrix(frame),
                self._sheet(frame),
                unseen=options.get("unseen") or None,
                any_scale=options.get("any_scale", False),
            )
        except ValueError as error:
            # The server passes on the message of no other kind of error.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return pd.DataFrame(table)

    def _matrix(self, frame: pd.DataFrame) -> pd.DataFrame:
        matrix = frame.loc[:, frame.columns.isin(self.model.features)]
        if matrix.columns.empty:
            raise widefold.InputError(
                f"no column is one of the model's features, {widefold.listed(self.model.features, 3)}. "
                "Give a row for each sample, with the columns named."
            )
        return matrix.astype(float)

    def _sheet(self, frame: pd.DataFrame) -> pd.DataFrame | None:
        wanted = self.model.sheet_columns
        sheet = frame.loc[:, frame.columns.str.casefold().isin([name.casefold() for name in wanted])]
        if len(sheet.columns) < len(wanted):
            raise widefold.InputError(
                f"besides the features, the model needs a column {widefold.listed(wanted)}."
            )
        return sheet if wanted else None


def _load_pyfunc(path: str) -> Predictor:
    """MLflow calls this, by this name."""
    return Predictor(widefold.load_model(path))
