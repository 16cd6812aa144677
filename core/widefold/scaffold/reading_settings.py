"""Decides the settings under [data] that say how to read the files."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from widefold.errors import InputError
from widefold.hooks import Suggestion
from widefold.plugins.manager import Plugins
from widefold.samples.sheet import plain_name
from widefold.study.inputs import read_sheet
from widefold.study.join import UnlistedSamplesError
from widefold.study.reading import Given, read_inputs
from widefold.workflow.messages import explain
from widefold.workflow.schema import DataSettings

MOST_UNLISTED = 1 / 3
_CLINICAL_SHEET = re.compile(r"(.*clinical_)(?:sample|patient)(s?\.\w+)")


def reading_settings(section: dict[str, Any], plugins: Plugins) -> list[Suggestion]:
    """What the files call for besides `section`, which has their paths, the roles and the user's settings.

    A suggestion may have `samples`, a path or a list of them, to take the place of that in `section`.
    """
    try:
        found = _companion_sheet(DataSettings(**section), plugins)
    except ValidationError as error:
        raise InputError(explain(error, DataSettings, "setting")) from None
    section = section | {name: value for entry in found for name, value in entry.settings.items()}
    try:
        inputs = read_inputs(DataSettings(**section), plugins, Given())
    except UnlistedSamplesError as error:
        if section.get("unlisted_samples") or error.may_be_misspelt or error.share > MOST_UNLISTED:
            raise
        drop = {"unlisted_samples": "drop"}
        found.append(
            Suggestion("Check: the matrix has samples that the sheet lacks. They are left out.", drop)
        )
        inputs = read_inputs(DataSettings(**section | drop), plugins, Given())
    if "samples" not in section and not inputs.matrix.sheet and inputs.sheet.source == inputs.matrix.source:
        found.append(Suggestion("The matrix file is the sample sheet too.", {"samples": section["matrix"]}))
    return [*(Suggestion(*choice) for choice in inputs.matrix.choices), *found]


def _companion_sheet(wanted: DataSettings, plugins: Plugins) -> list[Suggestion]:
    """cBioPortal keeps what it knows of the patients apart from what it knows of their samples."""
    given = wanted.samples
    if not isinstance(given, Path) or not (name := _CLINICAL_SHEET.fullmatch(given.name)):
        return []
    both = [given.with_name(f"{name[1]}{kind}{name[2]}") for kind in ("sample", "patient")]
    if not all(map(Path.is_file, both)):
        return []
    held = set(map(plain_name, read_sheet(both[0], plugins, wanted.sheet_columns).columns))
    if given == both[0] and held.issuperset(map(plain_name, wanted.sheet_columns)):
        return []
    return [Suggestion("The sheet of patients is joined to that of their samples.", {"samples": both})]
