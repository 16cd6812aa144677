"""A methods paragraph for a paper, and what is needed to repeat the run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from widefold import BatchAdjuster, Method, Normalizer, counted, joined
from widefold_plugins.report.elements import Element, Listing, References, Text
from widefold_plugins.report.run import Run

# These decide what is written, not what is found.
UNREPORTED = {"save"}


def paragraph(run: Run) -> Iterator[Element]:
    steps = run.results.workflow.steps
    citations = list(dict.fromkeys(m.citation for step in steps for m in step.options if m.citation))
    sentences = [
        f"Data on {run.summary.data} were analysed with widefold {run.summary.versions['widefold']}."
    ]
    if run.roles.keep:
        kept = joined(f"{column} {joined(values, 'or')}" for column, values in run.roles.keep.items())
        sentences.append(f"Only samples with {kept} were included.")
    for stage, alike in groupby(steps, key=lambda step: step.stage):
        phrases = [joined((_phrase(one, citations) for one in step.alternatives), "or") for step in alike]
        sentences.append(f"{stage.lead_in} {joined(phrases)}.")
    yield Text(" ".join([*sentences, *_testing(run), *_validation(run)]))
    if citations:
        yield References(citations)


def _phrase(settings: Sequence[Method], citations: list[str]) -> str:
    """A method with the parameters that the workflow gives it, and the number of its reference."""
    method = settings[0]
    given = [one.model_dump(exclude_unset=True, exclude=UNREPORTED) for one in settings]
    parameters = "; ".join(
        f"{name} = {joined(dict.fromkeys(_value(row[name]) for row in given), 'or')}" for name in given[0]
    )
    reference = f" [{citations.index(method.citation) + 1}]" if method.citation else ""
    return method.in_words() + (f" ({parameters})" if parameters else "") + reference


def _value(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_value(inner)} for {name}" for name, inner in value.items())
    if isinstance(value, Path):
        return value.name
    if isinstance(value, list | tuple):
        return ", ".join(map(_value, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def _testing(run: Run) -> Iterator[str]:
    tests = [found.figures for found in run.summary.analyses if "controls_fdr" in found.figures]
    alike = defaultdict(list)
    for method, found in run.analyses:
        if "adjusted_for" in found.figures:
            alike[_design(run, method, found.figures)].append(method.in_words())
    for design, tests_of_it in alike.items():
        subject = joined(tests_of_it) if len(alike) > 1 else "testing"
        yield f"{subject[0].upper()}{subject[1:]} {design}."
    if levels := dict.fromkeys(f"{entry['alpha']:g}" for entry in tests if entry["controls_fdr"]):
        yield f"Features were called at a Benjamini-Hochberg false discovery rate of {joined(levels, 'or')}."


def _design(run: Run, method: Method, figures: dict[str, Any]) -> str:
    """What a test was really given, which is not what the model was."""
    clauses = [f"used {_tested_values(run, method)}"]
    if figures["paired"]:
        clauses.append(f"made paired comparisons within each {run.roles.group or 'group'}")
    if figures["units"] < figures["samples"]:
        clauses.append(f"pooled the {figures['samples']:,} samples into {figures['units']:,} units")
    if figures["adjusted_for"]:
        clauses.append(f"adjusted for {joined(figures['adjusted_for'])} in each model")
    if figures["corrected"]:
        clauses.append("corrected the p-values by shuffled labels")
    return ", and ".join(clauses)


def _tested_values(run: Run, method: Method) -> str:
    if method.takes_scales == ("counts",):
        return "the raw counts of the features that passed the filters, with library sizes as offsets"
    steps = [step.options[0] for step in run.results.workflow.model_steps]
    preparing = [one for one in steps if isinstance(one, Normalizer | BatchAdjuster)]
    skipped = [one for one in preparing if one.skipped_by_tests or one.reads_batch]
    censored = run.data.has_missing and run.levels and run.data.assay and run.data.assay.has_detection_limit
    absences = " (but with the detection limit where a class clearly lacks a feature)" * bool(censored)
    if len(skipped) == len(preparing):
        return f"the values as they were read{absences}"
    without = f" without {joined((one.in_words() for one in skipped), 'or')}" if skipped else ""
    return f"the prepared values{without}{absences}"


def _validation(run: Run) -> Iterator[str]:
    summary, wanted = run.summary, run.results.workflow.validation
    if (table := run.tables.get("predictions")) is None:
        if "features" in run.tables:
            yield "A feature's stability is how often both of two disjoint halves of the study selected it."
        return
    # A small class can allow fewer folds than the workflow asks for.
    scheme = {
        "batch": "leave-one-batch-out",
        "leave-one-out": "leave-one-group-out" if run.data.group else "leave-one-out",
    }.get(str(wanted.folds), f"{table['fold'].max()}-fold")
    repeats = f"{wanted.distinct_repeats} repeats of " * (wanted.distinct_repeats > 1)
    grouped = f", keeping the samples of each {run.roles.group} together" * bool(run.roles.group)
    yield (
        f"Performance was estimated by {repeats}{scheme} cross-validation{grouped}, with every step of the "
        "model fitted on the training samples alone."
    )
    lead = summary.measures[0]
    if run.roles.covariates:
        yield (
            f"The covariates ({joined(run.roles.covariates)}) entered every model without penalty, and the "
            "features were first made orthogonal to them in each training set."
        )
    if len(summary.candidates) > 1 and wanted.choose == "average":
        yield "The candidate models were averaged, with weights from their likelihood in inner folds."
    elif len(summary.candidates) > 1:
        yield f"Alternative methods and settings were chosen in inner folds, by {lead.title.lower()}."
    elif summary.candidates[0].settings:
        yield "The predictor's open settings were tuned in inner folds."
    interval = f"95% interval on an effective sample size, {summary.score.span()}"
    yield f"{lead.title} was {summary.score.value:.2f} ({interval})."
    if (p := summary.permutation_p) is not None:
        yield (
            f"{f'The gain over the covariates, {summary.gain},' if summary.gain else 'It'} was compared with "
            f"{counted(len(summary.permutation_scores), 'rerun')} "
            f"of the whole procedure with the labels permuted{' within batches' * bool(run.data.batch)} "
            f"(p = {p:.3g})."
        )
    size = counted(summary.signature_size or 0, "feature")
    yield f"The final model was refitted on all samples, and uses {size}."


def provenance(run: Run) -> Iterator[Element]:
    """Files go by their names alone: the page is for sending, and a path can say whose machine it is."""
    summary = run.summary
    versions = {name: version for name, version in summary.versions.items() if isinstance(version, str)}
    rows = [
        *(
            [
                role.capitalize().replace("Gmt", "Gene sets"),
                f"{Path(file.path).name} (SHA-256 {file.sha256[:16]}…)",
            ]
            for role, file in summary.inputs.items()
        ),
        ["Steps", " → ".join(map(str, run.results.workflow.steps))],
        ["Seed", str(run.results.workflow.seed)],
        ["Versions", ", ".join(f"{name} {version}" for name, version in versions.items())],
    ]
    yield Listing("Record", "summary.json has every setting.", [], rows)
