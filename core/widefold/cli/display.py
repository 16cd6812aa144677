"""A run's results, laid out for the terminal."""

import textwrap

from widefold.outcomes.measure import Estimate
from widefold.results.remarks import findings_lead, remarks
from widefold.results.results import Results
from widefold.results.summary import BATCH_ONLY, Figure, Finding, Summary
from widefold.study.annotations import labels_of
from widefold.words import counted, printable

FEATURES_SHOWN = 10
WIDTH = 100


def display(results: Results) -> str:
    summary = results.typed_summary
    model = [
        [textwrap.fill(summary.verdict.headline, WIDTH)] if summary.verdict else [],
        _scores(summary),
        _alternatives(summary),
        _signature(results),
    ]
    findings = [_finding(results, found) for found in summary.analyses]
    sections = [
        [f"{summary.name}: {summary.data}"],
        *(findings + model if findings_lead(results) else model + findings),
        [textwrap.fill(line, WIDTH) for line in remarks(results)],
        [textwrap.fill(f"Warning: {note}", WIDTH, subsequent_indent="  ") for note in summary.warnings],
        [
            f"Finished in {summary.seconds.total:.1f} s. The results are in {results.folder}",
            "Start with report.html there.",
        ],
    ]
    return printable("\n\n".join("\n".join(lines) for lines in sections if lines))


def _finding(results: Results, found: Finding) -> list[str]:
    lines = [textwrap.fill(f"{found.method}: {found.headline}", WIDTH)]
    table = results.tables.get(found.table or "", {})
    if {"feature", "p"} <= table.keys() and (count := min(found.figures.get("called", 0), FEATURES_SHOWN)):
        first = ", ".join(labels_of(results.data, table["feature"][:count]))
        lines.append(
            textwrap.fill(f"Most significant: {first}", WIDTH, initial_indent="  ", subsequent_indent="  ")
        )
    return lines


def _with_interval(estimate: Estimate | Figure) -> str:
    return f"{estimate.value:z.2f}  (95% interval {estimate.low:z.2f} to {estimate.high:z.2f})"


def _scores(summary: Summary) -> list[str]:
    if not summary.measures:
        return []
    lead, *others = summary.measures
    rows = {lead.title: _with_interval(summary.score)}
    rows |= {f"  from {name}": f"{score:z.2f}" for name, score in summary.rivals.items()}
    if summary.gain:
        rows["  gain over the covariates"] = _with_interval(summary.gain)
    if summary.new_batch:
        rows["  on a batch left out"] = _with_interval(summary.new_batch.estimate(lead.name))
    if within := summary.beyond.get(BATCH_ONLY):
        rows["Concordance within batches"] = _with_interval(within.matched)
    rows |= {measure.title: _with_interval(summary.estimate(measure.name)) for measure in others}
    if summary.permutation_p is not None:
        as_good = f"{summary.permutations_as_good:,} of {len(summary.permutation_scores):,}"
        rows["Permutation p"] = (
            f"{summary.permutation_p:.3g}  ({as_good} runs on shuffled labels did as well)"
        )
    return [
        "On samples that no step was fitted to:",
        *(f"  {name:<{max(map(len, rows)) + 2}}{value}" for name, value in rows.items()),
    ]


def _alternatives(summary: Summary) -> list[str]:
    if not summary.alternatives:
        return []
    lead, width = summary.measures[0], max(len(entry.name) for entry in summary.alternatives) + 2
    rows = [
        f"  {entry.name:<{width}}{_with_interval(entry.estimate(lead.name))}"
        for entry in summary.alternatives
    ]
    return [f"{lead.title} of each alternative alone, on the same folds:", *rows]


def _signature(results: Results) -> list[str]:
    summary, table = results.typed_summary, results.tables.get("features")
    final = [setting for candidate in summary.candidates if candidate.final for setting in candidate.settings]
    members = sum(bool(candidate.share_of_model) for candidate in summary.candidates)
    chosen = (
        f"The final model averages {members} candidates, led by"
        if members > 1
        else "Chosen for the final model:"
    )
    lines = [f"{chosen} {', '.join(final)}"] if final else []
    if table is None:
        return lines
    if not results.signature_rows.size:
        return ["The final model uses no feature."]
    lines.append(f"The signature has {counted(len(results.signature_rows), 'feature')}.")
    rows = results.signature_rows[:FEATURES_SHOWN]
    names = labels_of(results.data, table["feature"][rows], with_ids=True)
    width = max(*map(len, names), len("Top features")) + 2
    lines.append(f"  {'Top features':<{width}}Stability (chance of recurring in a new study)")
    return lines + [
        f"  {name:<{width}}{f'{share:.0%}' if share >= 0 else 'unknown'}"
        for name, share in zip(names, table["stability"][rows], strict=True)
    ]
