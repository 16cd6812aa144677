"""The profiles of the feature clusters."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from widefold import Vector, counted
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Text
from widefold_plugins.report.run import Run

MOST_DRAWN = 12
MOST_NAMED = 4


def profiles(run: Run) -> Iterator[Element]:
    for found in run.summary.analyses:
        if not found.table or not (entry := found.figures).get("clusters"):
            continue
        largest = sorted(entry["clusters"], key=lambda cluster: -cluster["size"])[:MOST_DRAWN]
        which = f"the {MOST_DRAWN} largest" if len(entry["clusters"]) > MOST_DRAWN else "each"
        yield Text(
            f"{found.headline} The plots give the fitted profile of {which} over the conditions, all on "
            f"one scale. {found.table}.csv has each feature's cluster."
        )
        values, table = np.array([cluster["profile"] for cluster in largest]), run.tables[found.table]
        margin = 0.08 * (np.ptp(values) or 1)
        y = plots.axis("Profile", range=[values.min() - margin, values.max() + margin], zeroline=True)
        for cluster, profile in zip(largest, values, strict=True):
            members = run.labels(table["feature"][table["cluster"] == cluster["cluster"]][:MOST_NAMED])
            unbroken = cluster["model_class"].replace(" ", "\N{NO-BREAK SPACE}")
            yield Figure(
                f"Cluster {cluster['cluster']}: {counted(cluster['size'], 'feature')}",
                f"Among them: {', '.join(members)}. Model class {unbroken}.",
                plots.plot(*_courses(entry["condition_levels"], profile), y),
                height=230,
            )


def _courses(conditions: list[list[str]], profile: Vector) -> tuple[list[plots.Json], plots.Json]:
    """The variable with most levels runs along x; the rest make lines."""
    parts = [list(levels) for levels in conditions]
    variables = [list(dict.fromkeys(levels)) for levels in zip(*parts, strict=True)]
    along = max(range(len(variables)), key=lambda at: len(variables[at]))
    courses = defaultdict(list)
    for levels, value in zip(parts, profile, strict=True):
        place = variables[along].index(levels.pop(along))
        courses[", ".join(levels)].append((place, value))
    traces: list[plots.Json] = []
    # Sparse profiles often coincide, so later lines are dashed and their markers smaller.
    for (name, points), marker in zip(courses.items(), plots.markers(), strict=False):
        size, dash = (6, "dash") if traces else (11, "solid")
        style: plots.Json = {
            "mode": "lines+markers",
            "marker": marker | {"size": size},
            "name": plots.label(name),
        }
        x, y = np.transpose(sorted(points))
        traces.append(plots.line(x, y, marker["color"], dash, **style))
    return traces, plots.named_ticks(variables[along])
