from typing import Any, Literal

import numpy as np
from pydantic import Field

from widefold import Clustering, Data, Findings, InputError, Mask, Table
from widefold_plugins.solvers.linear.model_classes import class_names
from widefold_plugins.solvers.linear.options import Designed
from widefold_plugins.solvers.mixture.mixture import Fitted, Points
from widefold_plugins.solvers.mixture.profiles import Likeness, Profiles
from widefold_plugins.solvers.mixture.searches import SELECTIONS, lowest_bic
from widefold_plugins.solvers.mixture.starts import full_fit

MOST_CLUSTERS = 200
LEAST_AGREEMENT = 0.75
PATIENCE = 3
"""How many more clusters than the best so far are tried."""


class RateDistortionClusters(Designed, Clustering):
    """Clusters features by their course over a design, with a sparse profile each.

    It fits a normal mixture to the features' coefficients. Every cluster pays one price for each
    coefficient that its profile uses, and BIC chooses both the price and the number of clusters.
    Put a test before it, so that only features that change are clustered. The clusters describe the
    data and test nothing. The formulas are reconstructed from a talk, not taken from the paper.
    """

    name = "cluster.rate_distortion"
    title = "rate-distortion clustering"
    citation = "Jörnsten (2009), Journal of Computational and Graphical Statistics 18:613"
    selects = True

    clusters: int | None = Field(None, ge=1, le=MOST_CLUSTERS)
    """How many clusters; by default BIC chooses."""
    most_clusters: int = Field(12, ge=1, le=MOST_CLUSTERS)
    """The most that BIC may choose."""
    search: Literal["hull", "backward", "cem"] = "hull"
    """How profiles are made sparse: by one price for all clusters ("hull"), by dropping a coefficient
    at a time, which is slower, or by classification EM, which is faster and ignores overlap."""
    features: Literal["called", "all"] = "called"
    """Cluster the features that the last per-feature test called, if there is one, or all."""
    by: Likeness = "changes"
    """What makes features alike: their "changes" about their own means, the "pattern" of those changes
    whatever their size, or their "values", mean included."""
    starts: int = Field(2, ge=1, le=1000)
    """EM runs for each number of clusters, each from the best of ten k-means runs."""

    def cluster(self, data: Data, called: Mask | None) -> Findings:
        experiment = self.experiment_for(data)
        data, design = experiment.data, experiment.design
        only_called = called is not None and self.features == "called"
        wanted = np.flatnonzero(called) if called is not None and only_called else np.arange(data.x.shape[1])
        profiles = Profiles.of(data, design, wanted, self.by)
        coefficients, notes = design.coefficients(design.tested), experiment.notes()
        if left_out := len(wanted) - len(profiles.features):
            notes.append(f"Features left out for being constant or lacking a condition: {left_out:,}.")
        summary: dict[str, Any] = {
            "conditions": list(map(", ".join, profiles.conditions)),
            "condition_levels": profiles.conditions,
            "coefficients": coefficients,
        }
        which = f"{len(profiles.features):,} {'called ' * only_called}features"
        if len(profiles.features) <= 2 * len(profiles.values):
            return Findings(f"{which} are too few to cluster.", summary | {"clusters": []}, notes=notes)

        points = Points(profiles.values)
        fits = self._fits(points, profiles, len(coefficients), data.seed)
        best = lowest_bic(fits.values())
        table, clusters = _described(best, points, profiles, len(coefficients))
        used = int(best.free[:, -len(coefficients) :].sum())
        headline = (
            f"{which} fall into {len(clusters)} cluster{'s' * (len(clusters) > 1)}. "
            f"The profiles use {used} of {len(clusters) * len(coefficients)} coefficients."
        )
        bic = [{"clusters": count, "bic": fit.bic} for count, fit in fits.items()]
        summary |= {"clusters": clusters, "bic": bic, "em_iterations": points.iterations}
        table["feature"] = data.features[table["feature"]]
        return Findings(headline, summary, table, notes=notes + self._notes(best, clusters))

    def _fits(self, points: Points, profiles: Profiles, count: int, seed: int) -> dict[int, Fitted]:
        """Numbers of clusters are compared after selection, which makes each cluster cheaper."""
        fits: dict[int, Fitted] = {}
        shapes, best = profiles.shapes(), 0
        for clusters in [self.clusters] if self.clusters else range(1, self.most_clusters + 1):
            if fits and clusters > best + PATIENCE:
                break
            if full := full_fit(points, shapes, clusters, self.starts, seed):
                fits[clusters] = SELECTIONS[self.search](points, full, count)
                best = len(lowest_bic(fits.values()).free)
        if not fits:
            raise InputError(
                f"{points.count:,} features do not give {self.clusters} clusters of at least "
                f"{2 * points.size} each. Ask for fewer, or leave `clusters` out."
            )
        return fits

    def _notes(self, best: Fitted, clusters: list[dict[str, Any]]) -> list[str]:
        notes = [] if best.converged else ["EM stopped at its limit of iterations, short of converging."]
        if self.clusters is None and len(best.free) == self.most_clusters > 1:
            notes.append(f"BIC is lowest at the limit of {self.most_clusters}. `most_clusters` raises it.")
        diffuse = [
            c["cluster"] for c in clusters if any(np.diff(c["profile"])) and c["agreement"] < LEAST_AGREEMENT
        ]
        if diffuse:
            notes.append(
                f"In cluster {', '.join(map(str, diffuse))}, over a quarter of the features run against the "
                "profile. Such a cluster gathers features that vary along one axis, in either direction."
            )
        return notes


def _described(
    fit: Fitted, points: Points, profiles: Profiles, count: int
) -> tuple[Table, list[dict[str, Any]]]:
    """Clusters are numbered from the largest, and their features listed from the most certain."""
    labels, probabilities = points.assign(fit.mixture)
    sizes = np.bincount(labels, minlength=len(fit.free))
    by_size = np.argsort(-sizes, kind="stable")
    means, numbers = fit.mixture.means[by_size], np.argsort(by_size)[labels] + 1
    classes, courses = class_names(means.T[-count:]), means @ profiles.to_conditions.T + profiles.offset
    agreement = profiles.agreement(means, numbers - 1).tolist()
    clusters = [
        {
            "cluster": at + 1,
            "size": size,
            "profile": courses[at].tolist(),
            "model_class": classes[at],
            "agreement": agreement[at],
        }
        for at, size in enumerate(sizes[by_size].tolist())
    ]
    order = np.lexsort((-probabilities, numbers))
    columns = {"feature": profiles.features, "cluster": numbers, "probability": probabilities}
    return {name: column[order] for name, column in columns.items()}, clusters
