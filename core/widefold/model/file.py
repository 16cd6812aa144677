"""model.widefold: a zip of one JSON file, plain arrays and their checksum. Loading one runs no code."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from widefold.data.variants import Variant
from widefold.engine.final import FittedStep
from widefold.errors import InputError
from widefold.model.model import Model
from widefold.model.scale import Scale
from widefold.numerics.arrays import State, as_names
from widefold.plugins.manager import Plugins
from widefold.study.limits import require_memory
from widefold.version import __version__
from widefold.workflow.steps import ANALYSIS_STAGES

FORMAT = 1
MANIFEST, CHECKSUM = "model.json", "sha256"
FILE_NAME = "model.widefold"
# What zipfile, pydantic and numpy raise for bytes that are not what they should be.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    ValueError,
    EOFError,
    RuntimeError,
    OSError,
    MemoryError,
)


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class _Header(_Part):
    format: int
    widefold: str


class _Step(_Part):
    use: str
    version: int
    parameters: dict[str, Any]
    state: list[str]


class _Manifest(_Header):
    steps: list[_Step] = Field(min_length=1)
    classes: tuple[str, ...]
    sharpness: float
    batch_column: str | None
    scale: Scale
    features: list[str]
    alleles: dict[str, tuple[str, str]]
    """For features that are genotypes: the counted allele, and the other."""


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
        alleles={name: name.alleles for name in model.features if isinstance(name, Variant)},
    )
    arrays: State = {"needed": model.needed, "stand_ins": model.fill_values}
    for number, step in enumerate(model.steps):
        arrays |= {f"{number}/{name}": values for name, values in step.state.items()}
    members = {MANIFEST: manifest.model_dump_json().encode()}
    for name, values in arrays.items():
        np.save(content := io.BytesIO(), values, allow_pickle=False)
        members[f"{name}.npy"] = content.getvalue()
    with zipfile.ZipFile(file, "w") as archive:
        for name, member in {**members, CHECKSUM: checksum(members)}.items():
            archive.writestr(zipfile.ZipInfo(name), member)


def checksum(members: Mapping[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(members.keys() - {CHECKSUM}):
        digest.update(name.encode() + hashlib.sha256(members[name]).digest())
    return digest.hexdigest().encode()


def load_model(path: Path | str, plugins: Plugins | None = None) -> Model:
    """The model in a file, or in a run's folder."""
    path = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: cannot be opened: {error.strerror}. Check the path.") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _model(_members(archive), plugins or Plugins())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGE:
        raise InputError(
            f"{path}: is damaged, or is not a widefold model. Use a run's {FILE_NAME}."
        ) from None


def _members(archive: zipfile.ZipFile) -> dict[str, bytes]:
    entries = archive.infolist()
    require_memory("the model", sum(entry.file_size for entry in entries) // 8)
    _require(all(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries))
    members = {}
    for entry in entries:
        with archive.open(entry) as member:
            members[entry.filename] = member.read(entry.file_size)
    return members


def _model(members: Mapping[str, bytes], plugins: Plugins) -> Model:
    def array(name: str) -> NDArray[Any]:
        return np.lib.format.read_array(io.BytesIO(members[f"{name}.npy"]), allow_pickle=False)

    if (header := _Header.model_validate_json(members[MANIFEST])).format > FORMAT:
        raise InputError(f"was written by widefold {header.widefold}, in a newer format. Upgrade widefold.")
    manifest = _Manifest.model_validate_json(members[MANIFEST])
    methods = [plugins.method(step.use) for step in manifest.steps]
    for step, method in zip(manifest.steps, methods, strict=True):
        if step.version != method.version:
            raise InputError(
                f"holds version {step.version} of {step.use}, but version {method.version} is installed. "
                "Install the matching version, or run the workflow again."
            )
        _require(method.stage not in ANALYSIS_STAGES)
    _require(members[CHECKSUM] == checksum(members))
    alleles = manifest.alleles
    model = Model(
        steps=tuple(
            FittedStep(method(**step.parameters), {name: array(f"{number}/{name}") for name in step.state})
            for number, (step, method) in enumerate(zip(manifest.steps, methods, strict=True))
        ),
        features=as_names([Variant.of(f, *alleles[f]) if f in alleles else f for f in manifest.features]),
        needed=array("needed"),
        fill_values=array("stand_ins"),
        scale=manifest.scale,
        classes=manifest.classes,
        sharpness=manifest.sharpness,
        batch_column=manifest.batch_column,
    )
    _require_consistent(model)
    return model


def _require_consistent(model: Model) -> None:
    count = len(model.features)
    _require(model.fill_values.shape == (count,) and model.fill_values.dtype.kind == "f")
    _require(len(set(model.features)) == count and bool(np.isfinite(model.fill_values).all()))
    _require(bool(model.classes) or model.steps[-1].method.stage != "classify")
    for columns in (model.needed, *(s.state["columns"] for s in model.steps if s.method.stage == "size")):
        _require(columns.ndim == 1 and columns.dtype.kind == "i")
        _require(bool(((columns >= 0) & (columns < count)).all()))


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the model's parts do not agree")
