"""Which of a table's columns hold ids, which hold measurements, and which describe the samples."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from numpy.typing import NDArray

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Names
from widefold.samples.columns import looks_numeric
from widefold.samples.sheet import ID_COLUMN, Sheet, plain_name
from widefold.workflow.reading import Layout

ID_NAME = re.compile(rf"{ID_COLUMN.pattern}|(feature|gene|probe|entrez)([ _.-]?id)?", re.IGNORECASE)
ROW_NUMBERS_PER_ROW = 20
"""A filter is taken to keep at least one row in this many. Numeric gene ids are far sparser."""
LONGEST_GAP = 5
"""How many unknown columns may stand between two that describe the samples."""
MOST_CODES = 10

_ENDPOINT = (
    r"os|pfs|dfs|rfs|dss|dmfs|pfi|dfi|(overall)?surv(ival)?|follow(up)?|fu|vital|(relapse|disease)free"
)
_SPAN = r"time|days?|weeks?|months?|years?|yrs"
_DESIGN = re.compile(
    rf"({_ENDPOINT})?({_SPAN}|status|event|censor(ed|ing)?)+|{_ENDPOINT}|efs({_SPAN}|status|event)"
    rf"|({_SPAN})(to|of|since)\w+|fustat|dea(d|th)|relapse|recurrence|progression|outcome|response|responder"
    r"|class|label|target|group|condition|treatment|dose|diagnosis|phenotype|stage|grade|timepoint|visit"
    r"|age(at\w+|years?)?|sex|gender|bmi|smok(er|ing)|batch|plate|site|replicate|(run|injection)(order)?"
    r"|(patient|subject|donor|sample|family)(id|no|number)?|id"
)
_TIME_WORDS = frozenset(
    {"time", "days", "weeks", "months", "years", "survival", "followup", "fu", "tte", "status"}
)


class AbsentColumnError(InputError):
    """A setting names a column or a layer that the file lacks."""


def column_at(names: Sequence[str], setting: str, layout: Layout, source: str) -> int:
    """The place of the column that a setting names, in any letter case."""
    name = getattr(layout, setting)
    if name in names:
        return names.index(name)
    if (plain := plain_name(name)) in (spellings := list(map(plain_name, names))):
        return spellings.index(plain)
    raise AbsentColumnError(
        f"{source}: there is no column {name!r} for {setting}.{suggestion(name, names)} "
        f"The columns are {listed(names, 20)}."
    )


def measured_columns(names: Sequence[str], layout: Layout, source: str) -> list[bool]:
    """Whether the settings let each column be a measurement."""
    if layout.value_column:
        chosen = column_at(names, "value_column", layout, source)
        return [at == chosen for at in range(len(names))]
    measured = [True] * len(names)
    if layout.columns:
        measured = [bool(layout.sample_in(name)) for name in names]
    if skipped := {name.strip().casefold() for name in layout.skip_columns or ()}:
        measured = [
            kept and name.casefold() not in skipped for name, kept in zip(names, measured, strict=True)
        ]
    if layout.columns and not any(measured):
        raise AbsentColumnError(
            f"{source}: no column matches {layout.columns!r}. The columns are {listed(names, 20)}."
        )
    return measured


def are_row_numbers(index: Sequence[str], name: str, cells: NDArray[Any]) -> bool:
    """Whether unnamed ids are what sorting or filtering left, so that the column `name` has the real ones."""
    if not all(map(str.isdecimal, index)):
        return False
    if ID_NAME.fullmatch(name):
        return True
    are_names = all(isinstance(cell, str) for cell in cells) and 2 * len(set(cells)) > len(cells) + 2
    return are_names and max(map(int, index)) < ROW_NUMBERS_PER_ROW * len(index)


def names_design(name: str) -> bool:
    """Whether it is a usual name for an outcome, a design factor or a clinical covariate."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    is_span = not _TIME_WORDS.isdisjoint(words) and all(map(str.isalpha, words))
    return is_span or bool(_DESIGN.fullmatch("".join(words)))


def design_columns(sheet: Sheet, named: Collection[str]) -> list[str]:
    """In a file that is both matrix and sheet, the columns that describe the samples.

    They stand at the table's edges, so whatever lies outside one that is recognised belongs to them too.
    """
    names, wanted = list(sheet.columns), set(map(plain_name, named))

    def describes(at: int) -> bool:
        cells = sheet.column(names[at])
        is_role = plain_name(names[at]) in wanted and len(set(cells)) <= MOST_CODES
        return is_role or names_design(names[at]) or _holds_words(cells)

    def innermost(inwards: range) -> int:
        last = inwards.start - inwards.step
        for at in inwards[: (len(names) + 1) // 2]:
            if abs(at - last) > LONGEST_GAP + 1:
                break
            last = at if describes(at) else last
        return last

    left, right = innermost(range(len(names))), innermost(range(len(names))[::-1])
    return [name for at, name in enumerate(names) if not left < at < right or names_design(name)]


def _holds_words(cells: Names) -> bool:
    words = set(cells) - {""}
    return len(words) > 1 and not any(looks_numeric([word]) for word in words)
