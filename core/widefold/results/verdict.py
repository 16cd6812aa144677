"""The one judgement of what a run shows."""

from collections.abc import Iterator

from widefold.results.summary import BATCH_ONLY, RIVALS, TECHNICAL, Summary, Verdict
from widefold.words import counted, joined

LEVEL = 0.05


def with_verdict(summary: Summary) -> Summary:
    return summary.model_copy(update={"verdict": _verdict(summary)})


def _verdict(summary: Summary) -> Verdict | None:
    """A plain claim needs the permutation test, and a score that neither chance nor a baseline explains."""
    if not summary.outcome or not summary.metrics:
        return None
    (score, low, high), rivals, p, gain = summary.score, summary.rivals, summary.permutation_p, summary.gain
    verb, rest = summary.outcome.claim(summary.workflow["data"]["response"])
    subject = "the model"
    if gain:
        subject, verb, rest = (
            "measuring the features",
            "add",
            f"to {joined(summary.workflow['data']['covariates'])}",
        )
    clear, significant = gain.low > 0 if gain else low > rivals["guessing"], p is not None and p <= LEVEL
    confounders = _confounders(summary) if clear else []
    if confounders and (significant or p is None):
        headline = (
            f"This study does not show that {subject} {verb}s {rest}: {joined(confounders)} may explain it."
        )
    elif significant and clear:
        headline = f"{subject.capitalize()} {verb}s {rest}."
    elif significant:
        headline = f"There is only weak evidence that {subject} {verb}s {rest}."
    elif clear and p is None:
        headline = f"{subject.capitalize()} appears to {verb} {rest}."
    else:
        headline = f"This study does not show that {subject} {verb}s {rest}."
    against = joined(f"{value:.0%} from {name}" for name, value in rivals.items())
    doubt = "" if low > rivals["guessing"] else ", so it may be no better than guessing"
    sentences = [
        f"On unseen samples, the model {summary.outcome.achievement(score)}, against {against}.",
        f"Given the size of the study, the true figure may lie anywhere from {low:.0%} to {high:.0%}{doubt}.",
        *_comparisons(summary, confounders),
        _shuffles(summary),
    ]
    return Verdict(
        supported=significant and clear and not confounders,
        headline=headline,
        explanation=" ".join(sentences),
    )


def _confounders(summary: Summary) -> list[str]:
    """The baselines that the model is not shown to go beyond. One that predicts nothing explains nothing."""
    lead, chance = summary.measures[0].name, summary.rivals["guessing"]
    return [
        RIVALS[name]
        for name, scores in summary.baselines.items()
        if name in (BATCH_ONLY, TECHNICAL) and scores[lead] > chance
        if not (summary.beyond[name].shown if name in summary.beyond else summary.score.low > scores[lead])
    ]


def _comparisons(summary: Summary, confounders: list[str]) -> Iterator[str]:
    if summary.gain:
        yield f"Its gain over the covariates alone is {summary.gain}."
    for name, beyond in summary.beyond.items():
        if name == BATCH_ONLY or RIVALS[name] in confounders:
            among = "of the same batch" if name == BATCH_ONLY else "that are alike in depth, level and gaps"
            yield f"Among samples {among}, where chance is 0.5, its concordance is {beyond.matched}."
    if summary.new_batch:
        left_out = summary.new_batch.estimate(summary.measures[0].name).value
        yield f"On a batch that training lacked, the figure is {left_out:.0%}."


def _shuffles(summary: Summary) -> str:
    if not (count := len(summary.permutation_scores)):
        return "No permutation test was run."
    too_few = " So few runs cannot rule out luck: ask for more permutations." * (1 / (count + 1) > LEVEL)
    as_good = summary.permutations_as_good or "none"
    return f"Of {counted(count, 'run')} on shuffled labels, {as_good} did as well.{too_few}"
