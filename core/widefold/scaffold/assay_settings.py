"""Decides `assay` under [data], and says why."""

from typing import Any

from widefold.data.assay import ASSAYS, TITLES
from widefold.data.data import Data
from widefold.errors import InputError, suggestion
from widefold.hooks import Suggestion
from widefold.words import joined


def named_assay(option: str | None) -> dict[str, Any]:
    """The setting that `--assay` gives, if any."""
    if option is None:
        return {}
    if (name := option.strip().casefold()) not in ASSAYS:
        raise InputError(
            f"there is no assay {option!r}.{suggestion(name, ASSAYS)} Give {joined(ASSAYS, 'or')}."
        )
    return {"assay": name}


def assay_settings(data: Data) -> Suggestion:
    assay = data.assay
    assert assay
    if assay.rival:
        raise InputError(
            f"the values do not say what they are: {assay.evidence}. Add --assay {assay.name} if they are "
            f"{assay.title}, or --assay {assay.rival} if they are {TITLES[assay.rival]}."
        )
    why = f"Taken for {assay.title}, as {assay.evidence}. If that is wrong, repeat init with --assay."
    return Suggestion(why if assay.evidence else "", {"assay": assay.name})


def assay_fact(data: Data) -> str:
    assay = data.assay
    assert assay
    share = data.missing_count / (len(data.samples) * len(data.features))
    missing = f"{share:.2%} are missing.{assay.missing_in_words()}" if share else "none is missing."
    return f"The values look like {assay.title}; {missing}"
