"""What summary.json holds, as a typed model. The terminal, the report and MLflow only show it."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from widefold.outcomes.known import StoredOutcome
from widefold.outcomes.measure import Estimate, Measure, Performance
from widefold.words import counted, joined, tallied

FORMAT = 2
BATCH_ONLY, COVARIATES, TECHNICAL = "batch_only", "covariates", "technical"
RIVALS = {
    BATCH_ONLY: "the batch alone",
    COVARIATES: "the covariates alone",
    TECHNICAL: "depth, level and gaps alone",
}
"""Each baseline as a sentence names it."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Input(_Part):
    path: str
    sha256: str


class Provenance(_Part):
    """What a run was made from."""

    workflow: dict[str, Any]
    """With every default filled in."""
    inputs: dict[str, Input]
    versions: dict[str, str | dict[str, int]]


class StudySize(_Part):
    samples: int
    features: int
    classes: dict[str, int]
    response: str | None = None
    """In a few words, unless it is classes."""
    batches: int | None
    groups: int | None

    def __str__(self) -> str:
        classes = (
            f" ({tallied(self.classes)})" if self.classes else f" ({self.response})" * bool(self.response)
        )
        counts = {"feature": self.features, "batch": self.batches, "group": self.groups}
        return joined(
            [
                counted(self.samples, "sample") + classes,
                *(counted(n, noun) for noun, n in counts.items() if n),
            ]
        )


class Candidate(_Part):
    """One choice of the workflow's options, with its own score under the lead measure's name."""

    model_config = ConfigDict(extra="allow")

    settings: list[str]
    """The methods that set it apart from the others."""
    stages: list[str] = []
    """The stage of each."""
    features: float
    share_of_folds: float
    share_of_model: float | None = None
    final: bool
    """Whether it counts most in the final model."""

    def score(self, measure: Measure) -> float:
        return getattr(self, measure.name)


class Figure(_Part):
    """A value with its 95% interval."""

    measure: str
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, measure: str, estimate: Estimate) -> Self:
        return cls(measure=measure, **estimate._asdict())

    def __str__(self) -> str:
        return str(Estimate(self.value, self.low, self.high))


class Beyond(_Part):
    """Two ways in which the model may show more than a baseline does."""

    gain: Figure
    matched: Figure
    """Its concordance among samples that the baseline cannot tell apart, where chance is 0.5."""

    @property
    def shown(self) -> bool:
        return self.gain.low > 0 or self.matched.low > 0.5


class Associated(_Part):
    """A column of the sheet, or a technical variable, that goes with the response."""

    column: str
    share: float
    p: float


class Alternative(Performance):
    """What an entry of an `either` scores alone."""

    name: str
    difference: Figure | None = None
    """From the first entry, on the same samples."""


class RandomSignatures(_Part):
    features: int
    score: float
    """Of the screened signature of that size, in the first repeat."""
    scores: list[float]

    @property
    def as_good(self) -> int:
        return sum(score >= self.score for score in self.scores)


class Validated(Performance):
    """What the folds say. All of it is empty if the workflow predicts nothing."""

    repeat_scores: list[float] = Field(default_factory=list)
    baselines: dict[str, dict[str, float]] = Field(default_factory=dict)
    """Guessing comes first."""
    gain: Figure | None = None
    """Over the covariates alone."""
    beyond: dict[str, Beyond] = Field(default_factory=dict)
    new_batch: Performance | None = None
    """With each batch left out in turn."""
    candidates: list[Candidate] = Field(default_factory=list)
    alternatives: list[Alternative] = Field(default_factory=list)
    random_signatures: RandomSignatures | None = None
    unlimited: Alternative | None = None
    """What the workflow scores without its `max_features`, and how much more that is."""


class Batches(_Part):
    table: dict[str, dict[str, int]] | None = None
    """Each batch's samples by class."""
    association: float | None = None
    variance: dict[str, dict[str, float | None]] | None = None
    """Its shares "before" and "after" the batch step, each for "batch" and for "class"."""


class Finding(_Part):
    """What a test or cluster step gave."""

    model_config = ConfigDict(extra="allow")

    method: str
    headline: str
    table: str | None

    @property
    def figures(self) -> dict[str, Any]:
        """The method's own `Findings.summary`."""
        return self.model_extra or {}


class Verdict(_Part):
    supported: bool
    headline: str
    explanation: str


class Seconds(_Part):
    total: float = 0.0
    steps: dict[str, float] = {}


class Tracking(_Part):
    experiment: str | None = None
    run_name: str | None = None


class _Heading(_Part):
    format: int = FORMAT
    name: str
    verdict: Verdict | None = None
    """None if the workflow predicts nothing."""
    data: StudySize
    outcome: StoredOutcome | None


class Summary(Provenance, Validated, _Heading):
    """Its fields run from those of the last base to its own, which is the order of the file."""

    permutation_p: float | None = None
    permutation_scores: list[float] = Field(default_factory=list)
    signature_size: int | None
    audit: list[Associated] = Field(default_factory=list)
    batch: Batches | None
    analyses: list[Finding]
    model: list[dict[str, Any]]
    """Each step's settings, and under "fit" its facts about the final fit."""
    warnings: list[str]
    complete: bool = False
    tracking: Tracking = Field(default_factory=Tracking)
    seconds: Seconds = Field(default_factory=Seconds)

    @property
    def measures(self) -> tuple[Measure, ...]:
        """The few to show, if anything was measured. The first is the lead."""
        return self.outcome.measures[: self.outcome.shown_measures] if self.outcome and self.metrics else ()

    @property
    def score(self) -> Estimate:
        return self.estimate(self.measures[0].name)

    @property
    def tested_score(self) -> float:
        """What the permutations are compared with."""
        return self.gain.value if self.gain else self.score.value

    @property
    def rivals(self) -> dict[str, float]:
        """What each baseline scores by the lead measure, under its name in a sentence."""
        return {
            RIVALS.get(name, "guessing"): scores[self.measures[0].name]
            for name, scores in self.baselines.items()
        }

    @property
    def permutations_as_good(self) -> int:
        return round((self.permutation_p or 0) * (len(self.permutation_scores) + 1)) - 1
