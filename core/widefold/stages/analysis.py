"""The stages that run once, on all samples, and give findings instead of a model."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from widefold.data.data import Data
from widefold.numerics.arrays import Mask, Table
from widefold.stages.method import Method
from widefold.stages.stage import Stage


@dataclass(frozen=True)
class Findings:
    headline: str
    """One plain sentence, for the terminal and the report."""
    summary: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values, for summary.json."""
    table: Table | None = None
    """A row for each feature, starting with the column "feature"."""
    called: Mask | None = None
    """The features that a test calls significant, in the matrix's order, for a later cluster step."""
    notes: list[str] = field(default_factory=list)
    other_tables: dict[str, Table] = field(default_factory=dict)
    """Tables with rows of another kind, each under the name of its file without the ending."""


class Analysis(Method):
    """Receives every annotation, and all features: never just those that a screen chose."""

    @property
    def files(self) -> dict[str, Path]:
        """Its parameters that are paths. They are relative to the workflow file, and are fingerprinted."""
        return {name: value for name, value in self if isinstance(value, Path)}

    def following(self, earlier: Sequence[Method]) -> Self:
        """The method with any defaults settled that depend on the steps before it."""
        return self

    @abstractmethod
    def findings(self, data: Data, called: Mask | None) -> Findings:
        """`called` marks the features that the last per-feature test called, if there was one."""


class SignificanceTest(Analysis):
    stage = Stage("test", 50, "Significance was assessed on all samples by", repeats=True, in_model=False)

    @abstractmethod
    def test(self, data: Data) -> Findings: ...

    def findings(self, data: Data, called: Mask | None) -> Findings:
        return self.test(data)


class Clustering(Analysis):
    stage = Stage("cluster", 60, "Features were grouped by", in_model=False)

    @abstractmethod
    def cluster(self, data: Data, called: Mask | None) -> Findings: ...

    def findings(self, data: Data, called: Mask | None) -> Findings:
        return self.cluster(data, called)
