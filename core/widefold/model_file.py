"""model.widefold: a zip of one JSON file and plain arrays. Loading one runs no code."""

import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from widefold.arrays import State, as_names
from widefold.errors import InputError
from widefold.model import Model
from widefold.pipeline import FittedStep
from widefold.plugins import Plugins
from widefold.scale import Scale
from widefold.version import __version__

FORMAT = 1
MANIFEST = "model.json"
FILE_NAME = "model.widefold"


class _Header(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: int
    widefold: str


class _Step(BaseModel):
    model_config = ConfigDict(defer_build=True)

    use: str
    version: int
    parameters: dict[str, Any]
    state: list[str]


class _Manifest(_Header):
    steps: list[_Step]
    classes: tuple[str, ...]
    sharpness: float
    batch_column: str | None
    scale: Scale
    features: list[str]


def write_model(model: Model, file: IO[bytes]) -> None:
    manifest = _Manifest(
        format=FORMAT,
        widefold=__version__,
        steps=[
            _Step(
                use=s.method.name,
                version=s.method.version,
                parameters=s.method.model_dump(mode="json"),
                state=list(s.state),
            )
            for s in model.steps
        ],
        classes=model.classes,
        sharpness=model.sharpness,
        batch_column=model.batch_column,
        scale=model.scale,
        features=model.features.tolist(),
    )
    arrays: State = {"needed": model.needed, "stand_ins": model.stand_ins}
    for number, step in enumerate(model.steps):
        arrays |= {f"{number}/{name}": values for name, values in step.state.items()}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), manifest.model_dump_json())
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def load_model(path: Path | str, plugins: Plugins | None = None) -> Model:
    """The model in a file, or in a run's folder."""
    path = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, plugins or Plugins())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be opened: {error.strerror}. Check the path.") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError):
        raise InputError(
            f"{path}: is damaged, or is not a widefold model. Use a run's {FILE_NAME}."
        ) from None


def _read(archive: zipfile.ZipFile, plugins: Plugins) -> Model:
    def array(name: str) -> Any:
        with archive.open(f"{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    text = archive.read(MANIFEST)
    if (header := _Header.model_validate_json(text)).format > FORMAT:
        raise InputError(f"was written by widefold {header.widefold}, in a newer format. Upgrade widefold.")
    manifest = _Manifest.model_validate_json(text)
    steps = []
    for number, step in enumerate(manifest.steps):
        method = plugins.method(step.use)
        if step.version != method.version:
            raise InputError(
                f"holds version {step.version} of {step.use}, but version {method.version} is installed. "
                "Install the matching version, or run the workflow again."
            )
        steps.append(
            FittedStep(method(**step.parameters), {name: array(f"{number}/{name}") for name in step.state})
        )
    return Model(
        steps=tuple(steps),
        features=as_names(manifest.features),
        needed=array("needed"),
        stand_ins=array("stand_ins"),
        scale=manifest.scale,
        classes=manifest.classes,
        sharpness=manifest.sharpness,
        batch_column=manifest.batch_column,
    )
