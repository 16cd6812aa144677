"""What an evaluation found, and its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from widefold.errors import listed
from widefold.numerics.arrays import Table
from widefold.outcomes.known import StoredOutcome
from widefold.outcomes.measure import Estimate, Performance
from widefold.outcomes.risk import Risk
from widefold.results.files import whole_file, write_table
from widefold.results.folder import SUMMARY
from widefold.results.summary import FORMAT, Figure, Input, Verdict

if TYPE_CHECKING:
    from pandas import DataFrame

TITLES = {"ppv": "Positive predictive value", "npv": "Negative predictive value"}


class EvaluationSummary(Performance):
    """What an evaluation's summary.json holds."""

    format: int = FORMAT
    name: str
    verdict: Verdict
    outcome: StoredOutcome
    response: str
    samples: int
    """How many were scored."""
    internal: Performance
    """The cross-validated measures of the model's own run."""
    baselines: dict[str, dict[str, float]]
    gain: Figure | None = None
    """Over the covariates alone."""
    withheld: dict[str, str]
    also_in_training: list[str]
    options: dict[str, Any]
    inputs: dict[str, Input]
    warnings: list[str] = Field(default_factory=list)

    def rows(self) -> list[tuple[str, Estimate, Estimate | None]]:
        """Each figure's title, and its value here and in cross-validation."""
        titles, internal = (
            TITLES | {m.name: m.title for m in self.outcome.measures},
            self.internal.estimates(),
        )
        rows = []
        for name, found in self.estimates().items():
            key, of, part = name.partition(" of ")
            title = titles.get(key, key.replace("_", " ").capitalize())
            rows.append((f"{title}{of}{part}", found, internal.get(name)))
        return rows


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    typed_summary: EvaluationSummary
    tables: dict[str, Table]
    """Each CSV file's columns, under its name without the ending."""
    scored: Table
    """The rows of the predictions that the measures are of."""
    risks: list[Risk]
    folder: Path | None

    @property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return self.typed_summary.model_dump(mode="json")

    @property
    def predictions(self) -> "DataFrame":
        return self.frame("predictions")

    def frame(self, name: str) -> "DataFrame":
        from widefold.results.frames import as_frame

        if name not in self.tables:
            raise AttributeError(f"this evaluation has no table {name!r}. It has {listed(self.tables)}.")
        return as_frame(self.tables[name])

    def write(self, folder: Path) -> None:
        for name, table in self.tables.items():
            write_table(table, folder / f"{name}.csv")
        with whole_file(folder / SUMMARY) as file:
            file.write(self.typed_summary.model_dump_json(indent=2).encode())

    def __repr__(self) -> str:
        return f"<Evaluation of {self.typed_summary.name!r}: {self.typed_summary.verdict.headline}>"
