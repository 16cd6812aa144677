"""Writes a first workflow for a study, having made the checks that a run would."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from widefold.data.profile import Profile, profile
from widefold.engine.plan import make_plan
from widefold.errors import InputError
from widefold.plugins.manager import Plugins
from widefold.scaffold.design import Block, data_blocks
from widefold.scaffold.rendering import render, write_new
from widefold.scaffold.steps import suggested_steps, suggested_test
from widefold.stages.caller import Caller
from widefold.stages.method import ResponseType
from widefold.study.loading import Given, Study, load_study
from widefold.workflow.loading import parse_workflow
from widefold.workflow.schema import DataSettings, ValidateSettings, Workflow

SCALES = {
    "counts": "raw counts",
    "genotypes": "genotypes",
    "raw": "raw intensities or concentrations",
    "log": "logs, or values that need no logarithm",
}


@dataclass(frozen=True)
class Draft:
    facts: list[str]
    """What the data is like, in sentences."""
    data: list[Block]
    steps: list[Block]


def write_workflow(
    out: Path, files: dict[str, Path], roles: dict[str, str], response_type: ResponseType | None = None
) -> Draft:
    """`files` has the matrix and maybe the samples; `roles` has the response, and maybe batch and group."""
    if out.exists():
        raise InputError(f"{out} exists already, and is never overwritten. Choose another --out.")
    plugins = Plugins()
    blocks = data_blocks(_load(files, plugins).data, roles, response_type)
    section = {**files, **{name: value for block in blocks for name, value in block.settings.items()}}
    study = _load(section, plugins)
    values, usual = profile(study.data.x), ValidateSettings()
    # This refuses samples that cannot be split into folds.
    make_plan(study.data, study.data.response, usual.folds, usual.repeats, nested=False)
    steps = suggested_steps(study, values)
    _check(section, steps, study, plugins)
    try:
        _check(section, [test := suggested_test(values)], study, plugins)
    except InputError as error:
        test = Block(f"Check: no step tests each feature, because of this. {error}", {})
    paths = Block("", {role: _relative(file, out) for role, file in files.items()})
    draft = Draft(_facts(study, values), [paths, *blocks], [*steps, test])
    write_new(out, render("workflow.toml", draft=draft, validate=usual))
    return draft


def _load(section: dict[str, Any], plugins: Plugins) -> Study:
    return load_study(Workflow.model_construct(data=DataSettings(**section), steps=()), plugins, Given())


def _check(section: dict[str, Any], steps: list[Block], study: Study, plugins: Plugins) -> None:
    written = {"data": section, "step": [block.settings for block in steps if block.settings]}
    Caller().check(parse_workflow(written, plugins).methods, study.data)


def _relative(file: Path, workflow: Path) -> str:
    place = file.parent.resolve() / file.name
    if place.anchor != workflow.resolve().anchor:
        # No relative path leads to another drive.
        return place.as_posix()
    return Path(os.path.relpath(place, workflow.parent.resolve())).as_posix()


def _facts(study: Study, values: Profile) -> list[str]:
    data = study.data
    missing = f"{values.missing_share:.2%} are" if values.missing_share else "none is"
    facts = [
        f"{len(data.samples):,} samples of {len(data.features):,} features.",
        f"The values look like {SCALES[values.scale]}; {missing} missing.",
    ]
    if data.classes:
        sizes = zip(data.classes, np.bincount(data.y), strict=True)
        facts.append(f"The classes are {', '.join(f'{name!r} ({size})' for name, size in sizes)}.")
    factors = {"Batches": data.batch, "Groups": data.group}
    facts += [f"{name}: {len(factor.levels):,}." for name, factor in factors.items() if factor]
    return facts + study.notes
