"""The settings under [data] that say where the inputs are, and how to read them."""

import json
import re
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, FiniteFloat, field_validator

from widefold.numerics.numbers import number_in
from widefold.workflow.settings import Settings, as_list

FILE_COLUMN = "matrix_file"
"""The annotation that says which of several matrices a sample came from."""
PATHS = ("matrix", "samples", "annotations")
MOST_STARS = 3

Paths = Path | Annotated[tuple[Path, ...], Field(min_length=1)]


class Choice(NamedTuple):
    """Reading settings that the inputs themselves call for, and why. `init` writes them down."""

    why: str
    settings: dict[str, Any]


class Layout(Settings):
    """How a matrix file is to be read. What is None is left to the file's format."""

    missing: Annotated[tuple[FiniteFloat | str, ...], BeforeValidator(as_list)] | None = None
    """Codes for "not measured", besides the usual ones."""
    columns: str | None = None
    """Which columns are samples. The part that the last * matches is the id."""
    id_column: str | None = None
    value_column: str | None = None
    """In a file of one sample, or in a long table."""
    sample_column: str | None = None
    """In a long table."""
    skip_columns: Annotated[tuple[str, ...], BeforeValidator(as_list)] | None = None
    """Columns that are not measurements."""
    layer: str | None = None
    unlisted_samples: Literal["refuse", "drop"] | None = None

    @field_validator("columns")
    @classmethod
    def _has_a_star(cls, pattern: str | None) -> str | None:
        if pattern is not None and not 1 <= pattern.count("*") <= MOST_STARS:
            raise ValueError(f"it needs a * where the sample's id stands, and may have {MOST_STARS}")
        return pattern

    @property
    def layout(self) -> "Layout":
        """These settings alone, without paths and roles."""
        return Layout.model_construct(**{name: getattr(self, name) for name in Layout.model_fields})

    @property
    def missing_words(self) -> list[str]:
        return [code.strip() for code in self.missing or () if isinstance(code, str)]

    @property
    def missing_numbers(self) -> list[float]:
        numbers = (number_in(str(code)) for code in self.missing or ())
        return [number for number in numbers if number == number]

    def sample_in(self, column: str) -> str | None:
        """The id in a column's name, if `columns` matches it."""
        pattern = "(.+?)".join(map(re.escape, (self.columns or "*").split("*")))
        match = re.fullmatch(pattern, column, re.IGNORECASE)
        return match.groups()[-1].strip() if match else None

    def changed(self, **settings: Any) -> Self:
        return self.model_copy(update=settings)


class ReadingSettings(Layout):
    matrix: Paths | None = None
    samples: Paths | None = None
    annotations: Path | None = None


def advice(**settings: str | list[str]) -> str:
    """The words that tell a user how to give these settings."""
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]
    options = [
        f"--{name.replace('_', '-')} {shlex.quote(value)}"
        for name, values in settings.items()
        for value in as_list(values)
    ]
    return f"add {' and '.join(lines)} under [data], or give init {' '.join(options)}"
