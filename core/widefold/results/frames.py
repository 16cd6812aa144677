"""A run's results as pandas data frames, and as a notebook shows them."""

from html import escape

import pandas as pd

from widefold.numerics.arrays import Table
from widefold.results.summary import Summary

ROWS_SHOWN = 10


def as_frame(table: Table) -> pd.DataFrame:
    frame = pd.DataFrame(table)
    if {"selected", "order"} <= table.keys():
        frame["order"] = frame["order"].where(frame["selected"]).astype("Int64")
    return frame


def metrics_frame(summary: Summary) -> pd.DataFrame:
    rows: dict[str, list[float | None]] = {
        name: list(figures) for name, figures in summary.estimates().items()
    }
    for name, baseline in summary.baselines.items():
        lead = summary.measures[0].name
        rows[f"{lead} of {name}"] = [baseline[lead], None, None]
    if gain := summary.gain:
        rows["gain"] = [gain.value, gain.low, gain.high]
    if summary.permutation_p is not None:
        rows["permutation_p"] = [summary.permutation_p, None, None]
    return pd.DataFrame(list(rows.values()), list(rows), ["value", "low", "high"], float)


def notebook_display(summary: Summary, tables: dict[str, Table]) -> str:
    parts = [_paragraph(summary.name, str(summary.data))]
    if summary.verdict:
        parts += [_paragraph("verdict", f"{summary.verdict.headline} {summary.verdict.explanation}")]
        parts += [_paragraph("metrics", "on held-out samples, with 95% intervals")]
        parts += [metrics_frame(summary).to_html(float_format=_short, na_rep="")]
    if "features" in tables:
        top = as_frame({name: column[:ROWS_SHOWN] for name, column in tables["features"].items()})
        parts += [_paragraph("features", f"{summary.signature_size:,} are selected; the best ranked are")]
        parts += [top.to_html(float_format=_short, na_rep="", index=False)]
    parts += [_paragraph(found.method, found.headline) for found in summary.analyses]
    parts += [_paragraph("Warning", note) for note in summary.warnings]
    parts += [_paragraph("Tables", ", ".join(tables))] if tables else []
    return "\n".join(parts)


def _paragraph(title: str, text: str) -> str:
    return f"<p><b>{escape(title)}</b>: {escape(text)}</p>"


def _short(value: float) -> str:
    return f"{value:.3g}"
