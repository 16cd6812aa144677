"""A run's results in plain words."""

import textwrap
from typing import Any

import numpy as np

from widefold.errors import listed
from widefold.results.results import Results

FEATURES_SHOWN = 10
OUTLIERS_SHOWN = 5
WIDTH = 100


def verdict(results: Results) -> str:
    summary = results.summary
    sections = [
        [_study(summary)],
        _scores(summary) if summary["metrics"] else [],
        _alternatives(summary),
        _signature(results),
        [textwrap.fill(line, WIDTH) for line in (*_batch_variance(summary), *_outliers(results))],
        [textwrap.fill(f"{found['method']}: {found['headline']}", WIDTH) for found in summary["analyses"]],
        [textwrap.fill(f"Warning: {note}", WIDTH, subsequent_indent="  ") for note in results.warnings],
        [
            f"Finished in {summary['seconds']['total']:.1f} s. The results are in {results.folder}",
            "Start with report.html there.",
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _study(summary: dict[str, Any]) -> str:
    data = summary["data"]
    classes = ", ".join(f"{_printable(name)}: {size:,}" for name, size in data["classes"].items())
    parts = [
        f"{data['samples']:,} samples" + (f" ({classes})" if classes else ""),
        f"{data['features']:,} features",
    ]
    parts += [f"{data[name]:,} {name}" for name in ("batches", "groups") if data[name]]
    return f"{_printable(summary['name'])}: {', '.join(parts)}"


def _with_interval(measured: dict[str, Any], metric: str) -> str:
    low, high = measured["intervals"][metric]
    return f"{measured['metrics'][metric]:.2f}  (95% interval {low:.2f} to {high:.2f})"


def _scores(summary: dict[str, Any]) -> list[str]:
    baselines = summary["baselines"]
    rows = {
        "Balanced accuracy": _with_interval(summary, "balanced_accuracy"),
        "  by guessing": f"{baselines['majority']['balanced_accuracy']:.2f}",
    }
    if "batch_only" in baselines:
        rows["  from the batch alone"] = f"{baselines['batch_only']['balanced_accuracy']:.2f}"
    rows |= {"Accuracy": _with_interval(summary, "accuracy"), "AUC": _with_interval(summary, "auc")}
    if (p := summary["permutation_p"]) is not None:
        count = len(summary["permutation_scores"])
        as_good = round(p * (count + 1)) - 1
        rows["Permutation p"] = f"{p:.3g}  ({as_good:,} of {count:,} runs on shuffled labels did as well)"
    return [
        "On samples that no step was fitted to:",
        *(f"  {name:<24}{value}" for name, value in rows.items()),
    ]


def _alternatives(summary: dict[str, Any]) -> list[str]:
    entries = summary.get("alternatives", [])
    width = max((len(entry["name"]) for entry in entries), default=0) + 2
    rows = [f"  {entry['name']:<{width}}{_with_interval(entry, 'balanced_accuracy')}" for entry in entries]
    return ["Balanced accuracy of each alternative alone, on the same folds:", *rows] if rows else []


def _signature(results: Results) -> list[str]:
    summary, table = results.summary, results.tables.get("features")
    final = [
        setting for entry in summary.get("candidates", []) if entry["final"] for setting in entry["settings"]
    ]
    lines = [f"Chosen for the final model: {', '.join(final)}"] if final else []
    if table is None:
        return lines
    selected = np.flatnonzero(table["selected"])
    # A classifier that chooses among the screened features has an order of its own.
    rows = selected[table["order"][selected].astype(int).argsort()[:FEATURES_SHOWN]]
    names = [_printable(name) for name in table["feature"][rows]]
    size = summary["signature_size"]
    lines.append(f"The signature has {size:,} feature{'s' * (size != 1)}.")
    if names:
        width = max(*map(len, names), len("Top features")) + 2
        lines.append(f"  {'Top features':<{width}}Stability (share of folds that chose it)")
        lines += [
            f"  {name:<{width}}{share:.0%}"
            for name, share in zip(names, table["stability"][rows], strict=True)
        ]
    return lines


def _batch_variance(summary: dict[str, Any]) -> list[str]:
    if not (shares := (summary["batch"] or {}).get("variance")):
        return []
    before, after = shares["before"]["batch"], shares["after"]["batch"]
    return [f"Batch accounts for {before:.0%} of the variance before adjustment, and {after:.0%} after."]


def _outliers(results: Results) -> list[str]:
    if (table := results.tables.get("pca")) is None:
        return []
    flagged = table["sample"][table["outlier"]]
    return [
        f"PCA flags {len(flagged)} as outlying: {listed(flagged, OUTLIERS_SHOWN)}"
        if flagged.size
        else "PCA flags no outliers."
    ]
