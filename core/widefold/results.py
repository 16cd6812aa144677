"""Everything that a run found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from widefold.arrays import Table
from widefold.data import Data
from widefold.model import Model
from widefold.stages.analysis import Analysis, Findings
from widefold.workflow.schema import Workflow


@dataclass(frozen=True, eq=False)
class Results:
    workflow: Workflow
    data: Data
    """The samples that were analysed, as they were read."""
    summary: dict[str, Any]
    """What summary.json holds."""
    tables: dict[str, Table]
    """Each CSV file's columns, under its name without the ending."""
    model: Model | None
    findings: tuple[tuple[Analysis, Findings], ...]
    """What each test and cluster step gave."""
    adjusted: Data | None
    """The batch step's output, if it has `save = true`."""
    folder: Path | None

    @property
    def warnings(self) -> list[str]:
        return self.summary["warnings"]
