"""The profiles of the feature clusters."""

from collections.abc import Iterator

import numpy as np

from widefold_plugins.report import plots
from widefold_plugins.report.blocks import Block, Figure, Text
from widefold_plugins.report.run import Run
from widefold_plugins.report.words import counted

MOST_DRAWN = 12


def profiles(run: Run) -> Iterator[Block]:
    for entry in run.summary["analyses"]:
        if not entry.get("clusters"):
            continue
        largest = sorted(entry["clusters"], key=lambda cluster: -cluster["size"])[:MOST_DRAWN]
        which = (
            f"the {MOST_DRAWN} largest clusters" if len(entry["clusters"]) > MOST_DRAWN else "each cluster"
        )
        yield Text(
            f"{entry['headline']} The plots give the fitted profile of {which} over the conditions, on one "
            f"scale. {entry['table']}.csv has each feature's cluster."
        )
        values = np.array([cluster["profile"] for cluster in largest])
        margin = 0.08 * (np.ptp(values) or 1)
        x = plots.named_ticks(entry["conditions"])
        y = plots.axis("Profile", range=[values.min() - margin, values.max() + margin], zeroline=True)
        for cluster, profile in zip(largest, values, strict=True):
            trace = plots.line(np.arange(len(profile)), profile, mode="lines+markers", hoverinfo="y")
            title = f"Cluster {cluster['cluster']}: {counted(cluster['size'], 'feature')}"
            pattern = f"Model class {cluster['model_class']}" if cluster.get("model_class") else ""
            yield Figure(title, pattern, plots.plot([trace], x, y), height=220)
