"""model.widefold: a zip of one JSON file, plain arrays and their checksum. Loading one runs no code."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from widefold.data.assay import Assay
from widefold.data.variants import Variant
from widefold.errors import InputError
from widefold.model.covariates import FittedCovariates
from widefold.model.model import Model
from widefold.model.profile import Profile
from widefold.model.scale import Scale
from widefold.model.step import FittedStep
from widefold.model.training import Training
from widefold.model.upgrades import UPGRADES
from widefold.numerics.arrays import State, as_names
from widefold.outcomes.known import StoredOutcome
from widefold.plugins.manager import Plugins
from widefold.samples.covariates import Covariate
from widefold.study.limits import require_memory
from widefold.version import __version__
from widefold.workflow.reading import Layout

FORMAT = 2
MANIFEST, CHECKSUM = "model.json", "sha256"
FILE_NAME = "model.widefold"
# What zipfile, pydantic and numpy raise for bytes that are not what they should be.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    TypeError,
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
    weight: float = 1.0


class _Manifest(_Header):
    steps: list[_Step] = Field(min_length=1)
    outcome: StoredOutcome | None
    batch_column: str | None
    batches: tuple[str, ...] = ()
    covariates: tuple[Covariate, ...] = ()
    assay: Assay | None = None
    layout: Layout = Field(default_factory=Layout)
    training: Training = Field(default_factory=Training)
    annotations: dict[str, dict[str, str]] = {}
    scale: Scale
    features: list[str]
    alleles: dict[str, tuple[str, str]]
    """For features that are genotypes: the counted allele, and the other."""
    frequencies: dict[str, float] = {}
    shapes: dict[str, tuple[int, ...]]
    """Of every array. Step 2 has its state under "2/NAME", and may have "2.columns" and "2.constant"."""


def write_model(model: Model, file: IO[bytes]) -> None:
    arrays = _arrays(model)
    manifest = _Manifest(
        format=FORMAT,
        widefold=__version__,
        steps=[
            _Step(
                use=step.method.name,
                version=step.method.version,
                parameters=step.method.model_dump(mode="json"),
                weight=step.weight,
            )
            for step in model.steps
        ],
        outcome=model.outcome,
        batch_column=model.batch_column,
        batches=model.batches,
        covariates=model.codings,
        assay=model.assay,
        layout=model.layout,
        training=model.training,
        annotations=model.annotations,
        scale=model.scale,
        features=model.features.tolist(),
        alleles={name: name.alleles for name in model.features if isinstance(name, Variant)},
        frequencies={f: f.frequency for f in model.features if isinstance(f, Variant) and f.frequency >= 0},
        shapes={name: values.shape for name, values in arrays.items()},
    )
    members = {MANIFEST: manifest.model_dump_json().encode()}
    for name, values in arrays.items():
        np.save(content := io.BytesIO(), values, allow_pickle=False)
        members[f"{name}.npy"] = content.getvalue()
    with zipfile.ZipFile(file, "w") as archive:
        for name, member in {**members, CHECKSUM: checksum(members)}.items():
            archive.writestr(zipfile.ZipInfo(name), member)


def _arrays(model: Model) -> State:
    arrays: State = {"needed": model.needed, "fill_values": model.fill_values}
    arrays |= {f"calibration/{name}": values for name, values in model.calibration.items()}
    profile = vars(model.profile) if model.profile else {}
    arrays |= {f"profile/{name}": np.asarray(part) for name, part in profile.items()}
    arrays |= {} if model.origin is None else {"origin": model.origin}
    arrays |= model.covariates.arrays() if model.covariates else {}
    for number, step in enumerate(model.steps):
        arrays |= {f"{number}/{name}": values for name, values in step.state.items()}
        parts = {"columns": step.columns, "constant": step.constant}
        arrays |= {f"{number}.{name}": values for name, values in parts.items() if values is not None}
    return arrays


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
    manifest, arrays = _contents(members)
    alleles = manifest.alleles
    model = Model(
        steps=tuple(_step(number, step, arrays, plugins) for number, step in enumerate(manifest.steps)),
        features=as_names(
            [
                Variant.of(f, *alleles[f], manifest.frequencies.get(f, np.nan)) if f in alleles else f
                for f in manifest.features
            ]
        ),
        needed=arrays["needed"],
        fill_values=arrays["fill_values"],
        assay=manifest.assay,
        layout=manifest.layout,
        training=manifest.training,
        annotations=manifest.annotations,
        profile=Profile.restored(_under("profile/", arrays)),
        scale=manifest.scale,
        outcome=manifest.outcome,
        calibration=_under("calibration/", arrays),
        batch_column=manifest.batch_column,
        batches=manifest.batches,
        origin=arrays.get("origin"),
        covariates=FittedCovariates.restored(
            manifest.covariates,
            *(_under(f"{part}/", arrays) for part in ("clearing", "regression", "baseline")),
        )
        if manifest.covariates
        else None,
    )
    _require_consistent(model)
    return replace(model, profile=Profile.of_state(model)) if model.predicts and not model.profile else model


def _contents(members: Mapping[str, bytes]) -> tuple[_Manifest, State]:
    """In today's format."""
    if (header := _Header.model_validate_json(members[MANIFEST])).format > FORMAT:
        raise InputError(f"was written by widefold {header.widefold}, in a newer format. Upgrade widefold.")
    _require(members[CHECKSUM] == checksum(members))
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(member), allow_pickle=False)
        for name, member in members.items()
        if name.endswith(".npy")
    }
    written = json.loads(members[MANIFEST])
    for older in range(header.format, FORMAT):
        UPGRADES[older](written, arrays)
    manifest = _Manifest.model_validate(written)
    _require(manifest.shapes == {name: values.shape for name, values in arrays.items()})
    return manifest, arrays


def _step(number: int, step: _Step, arrays: State, plugins: Plugins) -> FittedStep:
    method = plugins.method(step.use)
    parameters, state = step.parameters, _under(f"{number}/", arrays)
    _require(method.stage.in_model)
    if step.version > method.version:
        raise InputError(
            f"holds version {step.version} of {step.use}, but version {method.version} is installed. "
            "Upgrade its plugin."
        )
    if step.version < method.version:
        parameters, state = method.upgraded(step.version, parameters, state)
    return FittedStep(
        method(**parameters),
        state,
        arrays.get(f"{number}.columns"),
        arrays.get(f"{number}.constant"),
        step.weight,
    )


def _under(folder: str, arrays: State) -> State:
    return {name.removeprefix(folder): values for name, values in arrays.items() if name.startswith(folder)}


def _require_consistent(model: Model) -> None:
    count = len(model.features)
    _require(model.fill_values.shape == (count,) and model.fill_values.dtype.kind == "f")
    _require(len(set(model.features)) == count and bool(np.isfinite(model.fill_values).all()))
    _require(model.outcome is not None or not model.predicts)
    watched = [model.profile.columns] if model.profile else []
    for columns in (model.needed, *watched, *(s.columns for s in model.steps if s.columns is not None)):
        _require(columns.ndim == 1 and columns.dtype.kind == "i")
        _require(bool(((columns >= 0) & (columns < count)).all()))


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the model's parts do not agree")
