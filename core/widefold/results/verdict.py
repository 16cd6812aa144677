"""The one judgement of what a run shows."""

from widefold.results.summary import Summary, Verdict
from widefold.words import counted, joined

LEVEL = 0.05


def with_verdict(summary: Summary) -> Summary:
    return summary.model_copy(update={"verdict": _verdict(summary)})


def _verdict(summary: Summary) -> Verdict | None:
    """A plain claim needs both the permutation test and an interval clear of every baseline."""
    if not summary.outcome or not summary.metrics:
        return None
    verb, rest = summary.outcome.claim(summary.workflow["data"]["response"])
    (score, low, high), rivals, p = summary.score, summary.rivals, summary.permutation_p
    strongest = max(rivals, key=rivals.__getitem__)
    clear, significant = low > rivals[strongest], p is not None and p <= LEVEL
    if significant and clear:
        headline = f"The model {verb}s {rest}."
    elif significant:
        headline = f"There is only weak evidence that the model {verb}s {rest}."
    elif clear and p is None:
        headline = f"The model appears to {verb} {rest}."
    else:
        headline = f"This study does not show that the model {verb}s {rest}."
    against = joined(f"{value:.0%} from {name}" for name, value in rivals.items())
    doubt = "" if clear else f", so it may be no better than {strongest}"
    explanation = (
        f"On samples that it had not seen, it {summary.outcome.achievement(score)}, against {against}. "
        f"Given the size of the study, the true figure may lie anywhere from {low:.0%} to {high:.0%}{doubt}. "
        f"{_shuffles(summary)}"
    )
    return Verdict(supported=significant and clear, headline=headline, explanation=explanation)


def _shuffles(summary: Summary) -> str:
    if not (count := len(summary.permutation_scores)):
        return "No permutation test was run."
    too_few = " So few runs cannot rule out luck: ask for more permutations." * (1 / (count + 1) > LEVEL)
    as_good = summary.permutations_as_good or "none"
    return f"Of {counted(count, 'run')} on shuffled labels, {as_good} did as well.{too_few}"
