"""The stages that run once, on all samples, and give findings instead of a model."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from widefold.data.data import Data
from widefold.numerics.arrays import Mask, Table
from widefold.stages.method import Method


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


class Analysis(Method):
    """Receives every annotation, and all features: never just those that a screen chose."""

    reads_adjusted: ClassVar[bool] = False
    """Whether it takes the matrix after batch adjustment. Per-feature models must not: they take
    it from before, and put the batch in the model."""

    def following(self, earlier: Sequence[Method]) -> Self:
        """The method with any defaults settled that depend on the steps before it."""
        return self


class SignificanceTest(Analysis):
    stage = "test"

    @abstractmethod
    def test(self, data: Data) -> Findings: ...


class Clustering(Analysis):
    stage = "cluster"

    @abstractmethod
    def cluster(self, data: Data, called: Mask | None) -> Findings:
        """`called` marks the features that the last per-feature test called, if there was one."""
