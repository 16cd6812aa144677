"""The course of an evaluation: read, predict, score, and hand the results to the observers."""

import hashlib
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from widefold.engine.claiming import run_folder
from widefold.errors import InputError
from widefold.evaluation.evaluation import Evaluation
from widefold.evaluation.hooks import widefold_evaluation_finished
from widefold.evaluation.scoring import scored
from widefold.model.file import FILE_NAME, load_model, write_model
from widefold.model.model import Model
from widefold.model.options import PredictOptions
from widefold.plugins.manager import Plugins
from widefold.study.inputs import fingerprint
from widefold.workflow.schema import DataSettings


def evaluate(
    model: Model | Path | str,
    matrix: object,
    samples: object = None,
    *,
    out: Path | str | None = None,
    response: str | None = None,
    event: str | None = None,
    event_value: str | None = None,
    group: str | None = None,
    track: bool = False,
    plugins: Iterable[object] = (),
    **options: Any,
) -> Evaluation:
    """Score a model, or a run's folder, on a labelled cohort. The options are those of `widefold evaluate`.

    The sheet's columns have the names that they had in training, unless others are given.
    """
    wanted, available = PredictOptions.of(options), Plugins(plugins, without=() if track else ("tracking",))
    loaded = model if isinstance(model, Model) else load_model(model, available)
    inputs, training = {"model": _fingerprint(model)}, loaded.training
    if not loaded.predicts:
        raise InputError(
            "this model predicts nothing, so it cannot be evaluated. Add a classify or regress step."
        )
    if not (response := response or training.response):
        raise InputError("this model does not know the name of its response. Give it with --response.")
    if track and not out:
        raise InputError("only an evaluation that is written can be tracked. Give `out`.")
    roles = DataSettings.model_construct(
        response=response,
        event=event or training.settings.event,
        event_value=event_value or (None if event else training.settings.event_value),
        group=group or training.group,
    )
    folder, loaded = Path(out) if out else None, loaded.with_options(wanted)
    with run_folder(folder, resume=False):
        asked = [name for name in (roles.response, roles.event, group) if name]
        new, sheet = loaded.read(matrix, samples, wanted, available, asked)
        for name in asked:
            sheet.spelling(name)
        inputs["matrix"] = fingerprint(matrix, new.matrix)
        inputs |= {} if samples is None else {"samples": fingerprint(samples, sheet)}
        evaluation = scored(loaded, loaded.answers(new, sheet, wanted), sheet, roles, wanted, inputs, folder)
        if folder:
            evaluation.write(folder)
    available.notify(widefold_evaluation_finished, evaluation=evaluation)
    return evaluation


def _fingerprint(model: Model | Path | str) -> dict[str, str]:
    if isinstance(model, Model):
        write_model(model, file := io.BytesIO())
        return {"path": "<Model in memory>", "sha256": hashlib.sha256(file.getvalue()).hexdigest()}
    path = Path(model) / FILE_NAME if Path(model).is_dir() else Path(model)
    return {"path": str(path.resolve()), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
