"""Writes a first workflow for a study, having made the checks that a run would."""

import math
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from widefold.data.data import Data
from widefold.engine.check import require_suitable
from widefold.engine.plan import make_plan
from widefold.errors import InputError
from widefold.hooks import Suggestion, Wishes, widefold_recipe
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.response import ResponseSettings
from widefold.plugins.manager import Plugins
from widefold.results.verdict import LEVEL
from widefold.scaffold.assay_settings import assay_fact, assay_settings, named_assay
from widefold.scaffold.data_settings import ROLES, data_settings
from widefold.scaffold.reading_settings import reading_settings
from widefold.scaffold.rendering import render, write_new
from widefold.stages.caller import Caller
from widefold.study.loading import Study, load_study
from widefold.study.reading import Given
from widefold.words import joined
from widefold.workflow.loading import parse_workflow
from widefold.workflow.reading import PATHS, Layout
from widefold.workflow.schema import DataSettings, ValidateSettings, Workflow


@dataclass(frozen=True)
class Draft:
    facts: list[str]
    """What the data is like, in sentences."""
    data: list[Suggestion]
    steps: list[Suggestion]
    validate: list[Suggestion]


def write_workflow(out: Path, given: dict[str, Any], wishes: Wishes | None = None) -> Draft:
    """`given` has the settings under [data] that the user gave: at least the matrix and the response."""
    if out.exists():
        raise InputError(f"{out} exists already, and is never overwritten. Choose another --out.")
    plugins, usual = Plugins(), ValidateSettings()
    data = _data_section(given, plugins)
    study = _load(section := _merged(data), plugins)
    can_tune, too_few = _room_for_folds(study.data, usual)
    recipe = plugins.first(
        widefold_recipe, study=study, can_tune=can_tune, wishes=wishes or Wishes(), too_few=too_few
    )
    if not recipe:
        raise InputError("no installed plugin has a recipe for this study. See `widefold methods`.")
    steps = _checked([entry for entry in recipe if entry.section == "step"], section, study, plugins)
    validate = [entry for entry in recipe if entry.section == "validate"]
    draft = Draft(_facts(study), _relative(data, out), _relative(steps, out), validate)
    write_new(out, render("workflow.toml", draft=draft, validate=None if too_few else usual))
    return draft


def _room_for_folds(data: Data, usual: ValidateSettings) -> tuple[bool, str | None]:
    """Whether the samples allow tuning; and why they cannot validate a model, if so."""
    try:
        plan = make_plan(data, usual.folds, usual.repeats, nested=True)
    except InputError as error:
        return False, str(error)
    # Classes of one size can trade names, which changes no score.
    sizes = data.response.strata().sizes().values() if data.classes else ()
    trades = sum(math.lgamma(count + 1) for count in Counter(sizes).values())
    if (log_count := data.response.log_permutation_count() - trades) < -math.log(LEVEL):
        least = min(math.exp(-log_count), 1)
        return False, f"with so few units, its permutation p could not be under {least:.2g}."
    return all(fold.inner for fold in plan.folds), None


def _data_section(given: dict[str, Any], plugins: Plugins) -> list[Suggestion]:
    def part(names: Iterable[str]) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    if (response_type := given.get("response_type")) not in (None, *OUTCOMES):
        raise InputError(
            f"there is no response type {response_type!r}. Give {joined(sorted(OUTCOMES), 'or')}."
        )
    files, layout, roles = part(PATHS), part(Layout.model_fields), part(ROLES)
    of_response = ResponseSettings(**part(ResponseSettings.model_fields))
    survival = {"response_type": "survival", "event": of_response.event} if of_response.event else {}
    found = reading_settings(files | layout | roles | survival, plugins)
    files |= {name: value for name, value in _merged(found).items() if name in PATHS}
    reading = [
        Suggestion("", files | layout),
        *(
            replace(entry, settings={n: v for n, v in entry.settings.items() if n not in PATHS})
            for entry in found
        ),
    ]
    whole = _load(_merged(reading) | named_assay(given.get("assay")), plugins).data
    return [*reading, assay_settings(whole), *data_settings(whole, roles, response_type, of_response)]


def _merged(suggestions: list[Suggestion]) -> dict[str, Any]:
    return {name: value for entry in suggestions for name, value in entry.settings.items()}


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
            check([*required, step])
        except InputError as error:
            return Suggestion(f"Check: {step.settings['use']} is left out, because of this. {error}")
        return step

    check(required := [step for step in recipe if not step.optional])
    return [if_suitable(step) if step.optional else step for step in recipe]


def _relative(suggestions: list[Suggestion], workflow: Path) -> list[Suggestion]:
    """With every path as the workflow file must have it."""

    def written(value: Any) -> Any:
        if not isinstance(value, Path):
            return list(map(written, value)) if isinstance(value, list) else value
        place = value.parent.resolve() / value.name
        # No relative path leads to another drive.
        same_drive = place.anchor == workflow.resolve().anchor
        return (Path(os.path.relpath(place, workflow.parent.resolve())) if same_drive else place).as_posix()

    return [replace(one, settings={n: written(v) for n, v in one.settings.items()}) for one in suggestions]


def _facts(study: Study) -> list[str]:
    data = study.data
    facts = [f"{len(data.samples):,} samples of {len(data.features):,} features.", assay_fact(data)]
    facts.append("{}: {}.".format(*data.response.outcome.describe(data.y)))
    factors = {"Batches": data.batch, "Groups": data.group}
    facts += [f"{name}: {len(factor.levels):,}." for name, factor in factors.items() if factor]
    return facts + study.notes
