"""Writes a first workflow for a study, having made the checks that a run would."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from widefold.engine.check import require_suitable
from widefold.engine.plan import make_plan
from widefold.errors import InputError
from widefold.hooks import Suggestion, widefold_recipe
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.response import ResponseSettings
from widefold.plugins.manager import Plugins
from widefold.scaffold.data_settings import data_settings
from widefold.scaffold.rendering import render, write_new
from widefold.stages.caller import Caller
from widefold.study.loading import Study, load_study
from widefold.study.reading import Given
from widefold.words import joined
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
    data: list[Suggestion]
    steps: list[Suggestion]


def write_workflow(
    out: Path,
    files: dict[str, Path],
    roles: dict[str, Any],
    response_type: str | None = None,
    **of_response: Any,
) -> Draft:
    """`files` has the matrix and maybe the samples; `roles` has the response, and maybe the other columns."""
    if out.exists():
        raise InputError(f"{out} exists already, and is never overwritten. Choose another --out.")
    if response_type not in (None, *OUTCOMES):
        raise InputError(
            f"there is no response type {response_type!r}. Give {joined(sorted(OUTCOMES), 'or')}."
        )
    plugins, usual = Plugins(), ValidateSettings()
    settings = data_settings(
        _load(files, plugins).data, roles, response_type, ResponseSettings(**of_response)
    )
    section = {**files, **{name: value for entry in settings for name, value in entry.settings.items()}}
    study = _load(section, plugins)
    # This refuses samples that cannot be split into folds.
    plan = make_plan(study.data, usual.folds, usual.repeats, nested=True)
    recipe = plugins.first(widefold_recipe, study=study, can_tune=all(fold.inner for fold in plan.folds))
    if not recipe:
        raise InputError("no installed plugin has a recipe for this study. See `widefold methods`.")
    paths = Suggestion("", {role: _relative(file, out) for role, file in files.items()})
    draft = Draft(_facts(study), [paths, *settings], _checked(recipe, section, study, plugins))
    write_new(out, render("workflow.toml", draft=draft, validate=usual))
    return draft


def _load(section: dict[str, Any], plugins: Plugins) -> Study:
    return load_study(Workflow.model_construct(data=DataSettings(**section), steps=()), plugins, Given())


def _checked(
    recipe: list[Suggestion], section: dict[str, Any], study: Study, plugins: Plugins
) -> list[Suggestion]:
    """With a remark in the place of each optional step that does not suit the study."""

    def check(steps: list[Suggestion]) -> None:
        written = {"data": section, "step": [step.settings for step in steps if step.settings]}
        require_suitable(parse_workflow(written, plugins), study.data, Caller())

    def if_suitable(step: Suggestion) -> Suggestion:
        try:
            check([step])
        except InputError as error:
            return Suggestion(f"Check: {step.settings['use']} is left out, because of this. {error}")
        return step

    check([step for step in recipe if not step.optional])
    return [if_suitable(step) if step.optional else step for step in recipe]


def _relative(file: Path, workflow: Path) -> str:
    place = file.parent.resolve() / file.name
    if place.anchor != workflow.resolve().anchor:
        # No relative path leads to another drive.
        return place.as_posix()
    return Path(os.path.relpath(place, workflow.parent.resolve())).as_posix()


def _facts(study: Study) -> list[str]:
    data, values = study.data, study.profile
    missing = f"{values.missing_share:.2%} are" if values.missing_share else "none is"
    facts = [
        f"{len(data.samples):,} samples of {len(data.features):,} features.",
        f"The values look like {SCALES[values.scale]}; {missing} missing.",
    ]
    facts.append("{}: {}.".format(*data.response.outcome.describe(data.y)))
    factors = {"Batches": data.batch, "Groups": data.group}
    facts += [f"{name}: {len(factor.levels):,}." for name, factor in factors.items() if factor]
    return facts + study.notes
