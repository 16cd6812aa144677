"""The opening of the report: what the run shows, in plain words."""

from collections.abc import Iterator
from typing import Any

from widefold import Mask
from widefold_plugins.report.elements import Element, Note, Text, Tile
from widefold_plugins.report.run import Run
from widefold_plugins.report.titles import heading_of
from widefold_plugins.report.words import counted, joined, span

LEVEL = 0.05
BASELINES = {"majority": "guessing", "batch_only": "the batch alone"}
STABLE = 0.5
LEADERS = 3


def study(run: Run) -> str:
    data = run.summary["data"]
    classes = ", ".join(f"{name}: {size:,}" for name, size in data["classes"].items())
    nouns = {"features": "feature", "batches": "batch", "groups": "group"}
    return joined(
        [
            counted(data["samples"], "sample") + (f" ({classes})" if classes else ""),
            *(counted(data[key], noun) for key, noun in nouns.items() if data[key]),
        ]
    )


def conclusion(run: Run) -> Iterator[Element]:
    if not run.summary["metrics"]:
        return
    summary = run.summary
    baselines = {name: scores["balanced_accuracy"] for name, scores in summary["baselines"].items()}
    low, high = summary["intervals"]["balanced_accuracy"]
    clear = low > max(baselines.values())
    yield _headline(_contrast(run), clear, summary["permutation_p"])
    rivals = f"{baselines['majority']:.0%} by guessing"
    if "batch_only" in baselines:
        rivals += f" and {baselines['batch_only']:.0%} from knowing the batch alone"
    doubt = (
        ""
        if clear
        else f", so it may be no better than {BASELINES[max(baselines, key=baselines.__getitem__)]}"
    )
    score = summary["metrics"]["balanced_accuracy"]
    yield Text(
        f"On samples that it had not seen, it recognized {score:.0%} of each "
        f"class on average, against {rivals}. Given the size of the study, the true figure may lie anywhere "
        f"from {low:.0%} to {high:.0%}{doubt}. {_shuffles(summary)}"
    )


def _headline(contrast: str, clear: bool, p: float | None) -> Text:
    """A plain claim needs both the permutation test and an interval clear of every baseline."""
    if p is None and clear:
        return Text(f"The model appears to tell {contrast}.", "doubtful")
    if p is None or p > LEVEL:
        return Text(f"This study does not show that the model tells {contrast}.", "doubtful")
    if clear:
        return Text(f"The model tells {contrast}.", "supported")
    return Text(f"There is only weak evidence that the model tells {contrast}.", "doubtful")


def _contrast(run: Run) -> str:
    if run.roles.one_vs_rest:
        return f"“{run.roles.one_vs_rest}” from the other samples"
    if len(run.classes) == 2:
        return f"“{run.classes[1]}” from “{run.classes[0]}”"
    # One class that stands apart is enough to beat guessing, so this claims no more.
    return f"the {len(run.classes)} classes of “{run.roles.response}” apart better than chance"


def _shuffles(summary: dict[str, Any]) -> str:
    if not (count := len(summary["permutation_scores"])):
        return "No permutation test was run."
    as_good = round(summary["permutation_p"] * (count + 1)) - 1
    too_few = " So few runs cannot rule out luck: ask for more permutations." * (1 / (count + 1) > LEVEL)
    return f"Of {counted(count, 'run')} on shuffled labels, {as_good or 'none'} did as well.{too_few}"


def scores(run: Run) -> Iterator[Element]:
    summary = run.summary
    if not summary["metrics"]:
        return
    for metric, name in {
        "balanced_accuracy": "Balanced accuracy",
        "accuracy": "Accuracy",
        "auc": "AUC",
    }.items():
        interval = f"95% interval {span(summary['intervals'][metric])}"
        yield Tile(name, f"{summary['metrics'][metric]:.2f}", interval)
    if (p := summary["permutation_p"]) is not None:
        yield Tile(
            "Permutation p", f"{p:.3g}", f"from {counted(len(summary['permutation_scores']), 'shuffle')}"
        )


def other_findings(run: Run) -> Iterator[Element]:
    if (size := run.summary["signature_size"]) is not None:
        yield Text(_signature(run, size))
        if size and not run.summary["metrics"] and run.summary["model"][-1]["use"] != "size.permutation":
            yield Text("A screen ranks features even in pure noise, so the list is not in itself evidence.")
    for found in run.summary["analyses"]:
        yield Text(f"{heading_of(found['method'])}: {found['headline']}")
    if shares := (run.summary["batch"] or {}).get("variance"):
        before, after = shares["before"]["batch"], shares["after"]["batch"]
        yield Text(
            f"Batch accounts for {before:.0%} of the variance before adjustment, and {after:.0%} after."
        )
    if (table := run.tables.get("pca")) is not None:
        yield Text(_outliers(run, table["outlier"]))


def _signature(run: Run, size: int) -> str:
    if not run.signature.size:
        return f"The final model uses {counted(size, 'feature')}." if size else "No feature is selected."
    table = run.tables["features"]
    leaders = joined(table["feature"][run.signature[:LEADERS]])
    stable = int((table["stability"][run.signature] >= STABLE).sum())
    caution = " Expect another study to choose a largely different list." if stable < size / 2 else ""
    return (
        f"The signature has {counted(size, 'feature')}{', led by' if size > LEADERS else ':'} {leaders}. "
        f"Of these, {'all' if stable == size else stable or 'none'} recurred in at least half of the "
        f"cross-validation folds.{caution}"
    )


def _outliers(run: Run, flagged: Mask) -> str:
    if not flagged.any():
        return "PCA flags no sample as outlying."
    names = run.data.samples[flagged]
    which = f": {joined(names)}" if len(names) <= LEADERS else ""
    sentence = f"PCA flags {counted(len(names), 'sample')} as outlying{which}."
    if mostly := [
        f"“{name}”" for code, name in enumerate(run.classes) if flagged[run.data.y == code].mean() > 0.5
    ]:
        sentence += f" They include most of {joined(mostly)}, so that may be biology, not a fault."
    return sentence


def warnings(run: Run) -> Iterator[Element]:
    return map(Note, run.results.warnings)
