"""The settings under [data] that say where the inputs are, and how to read them."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from widefold.workflow.settings import Settings

FILE_COLUMN = "matrix_file"
"""The annotation that says which of several matrices a sample came from."""


class ReadingSettings(Settings):
    matrix: Path | Annotated[tuple[Path, ...], Field(min_length=1)] | None = None
    samples: Path | None = None
