"""A run's results as pandas data frames, and as a notebook shows them."""

from html import escape
from typing import Any

import pandas as pd

from widefold.numerics.arrays import Table

ROWS_SHOWN = 10


def as_frame(table: Table) -> pd.DataFrame:
    frame = pd.DataFrame(table)
    if {"selected", "order"} <= table.keys():
        frame["order"] = frame["order"].where(frame["selected"]).astype("Int64")
    return frame


def metrics_frame(summary: dict[str, Any]) -> pd.DataFrame:
    metrics, intervals = summary["metrics"], summary.get("intervals", {})
    rows = {name: [value, *intervals[name]] for name, value in metrics.items() if isinstance(value, float)}
    for name, recall in metrics.get("recall", {}).items():
        rows[f"recall of {name}"] = [recall, *intervals["recall"][name]]
    for name, baseline in summary.get("baselines", {}).items():
        rows[f"balanced_accuracy of {name}"] = [baseline["balanced_accuracy"], None, None]
    if summary["permutation_p"] is not None:
        rows["permutation_p"] = [summary["permutation_p"], None, None]
    return pd.DataFrame(list(rows.values()), list(rows), ["value", "low", "high"], float)


def notebook_display(summary: dict[str, Any], tables: dict[str, Table]) -> str:
    size = "{samples:,} samples, {features:,} features".format(**summary["data"])
    parts = [_paragraph(summary["name"], size)]
    if summary["metrics"]:
        parts += [_paragraph("metrics", "on held-out samples, with 95% intervals")]
        parts += [metrics_frame(summary).to_html(float_format=_short, na_rep="")]
    if "features" in tables:
        top = as_frame({name: column[:ROWS_SHOWN] for name, column in tables["features"].items()})
        parts += [_paragraph("features", f"{summary['signature_size']:,} are selected; the best ranked are")]
        parts += [top.to_html(float_format=_short, na_rep="", index=False)]
    parts += [_paragraph(found["method"], found["headline"]) for found in summary["analyses"]]
    parts += [_paragraph("Warning", note) for note in summary["warnings"]]
    parts += [_paragraph("Tables", ", ".join(tables))] if tables else []
    return "\n".join(parts)


def _paragraph(title: str, text: str) -> str:
    return f"<p><b>{escape(title)}</b>: {escape(text)}</p>"


def _short(value: float) -> str:
    return f"{value:.3g}"
