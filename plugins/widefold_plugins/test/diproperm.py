from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from widefold import Classes, Data, Findings, Labels, Matrix, SignificanceTest, Vector
from widefold.numerics import CACHE_CELLS, centred_gram, column_means, permutation_p, reciprocal, runs_within
from widefold_plugins.solvers.dwd.pairs import Settings, class_pairs, fit_pairs
from widefold_plugins.solvers.separation import STATISTICS
from widefold_plugins.test.mean_distance import products_between_samples, studentised_distance

TIE = 1e-12
LEVEL = 0.05
BALANCED_SHARE, FEWEST_BALANCED = 0.1, 10


class DiProPerm(SignificanceTest):
    """Tests whether the classes differ at all, over all features at once.

    It projects the samples on a direction that separates the classes, measures the gap, and refits
    both for every permutation. The null hypothesis is equal distributions, so a difference in spread
    alone can be significant; `p_means` allows for that, and the headline goes by both. It reads all
    features, never a screened subset. To compare studies use the effect size: z stops growing when a
    difference is strong.
    """

    name = "test.diproperm"
    title = "the direction-projection-permutation test"
    citation = "Wei, Lee, Wichers and Marron (2016), Journal of Computational and Graphical Statistics 25:549"
    responses = ("classes",)
    reads_adjusted = True

    direction: Literal["dwd", "mean_difference"] = "dwd"
    """What the samples are projected on. The mean difference is much faster."""
    statistic: Literal["mean_difference", "t", "median_difference", "auc"] = "mean_difference"
    """The gap between the projected classes; for more classes, its root mean square over the pairs.
    "auc" has no power when any labelling can be separated, as is usual with many features."""
    permutations: int = Field(999, ge=19, le=1_000_000)
    """How many relabellings, each within batches and respecting groups."""

    def test(self, data: Data) -> Findings:
        gram, labels = centred_gram(data.x, column_means(data.x)), data.response
        found = self._permutation_test(gram, labels)
        headline = _headline(found)
        if len(labels.classes) > 2:
            found["pairs"] = pairs = self._pair_tests(gram, labels)
            differing = sum(max(pair["adjusted_p"], pair["p_means"]) <= LEVEL for pair in pairs)
            headline += f" Of {len(pairs)} pairs, {differing} differ after Holm's correction."
        notes = []
        if found.pop("tied_share") > LEVEL:
            notes.append(
                f"Over {LEVEL:.0%} of the relabellings tie with the observed statistic, so the test cannot "
                "be significant. There are too few relabellings, or the statistic is at its limit."
            )
        return Findings(headline, found, notes=notes)

    def _pair_tests(self, gram: Matrix, labels: Labels) -> list[dict[str, Any]]:
        """Each on its own samples: shuffling in a third class would test another hypothesis."""
        pairs = []
        for earlier, later in class_pairs(len(labels.classes)):
            rows = np.flatnonzero(np.isin(labels.values[0], (earlier, later)))
            classes, part = (labels.classes[earlier], labels.classes[later]), labels.rows(rows)
            found = self._permutation_test(
                gram[np.ix_(rows, rows)],
                replace(part, values=part.values == later, outcome=Classes(names=classes)),
            )
            del found["tied_share"]
            pairs.append({"classes": list(classes), **found})
        adjusted = 0.0
        for rank, pair in enumerate(sorted(pairs, key=lambda pair: pair["p"])):
            pair["adjusted_p"] = adjusted = min(max(adjusted, (len(pairs) - rank) * pair["p"]), 1.0)
        return pairs

    def _permutation_test(self, gram: Matrix, labels: Labels) -> dict[str, Any]:
        observed = float(self._separation(gram, labels)[0])
        null, null_of_means, imbalance = np.empty((3, self.permutations))
        products = products_between_samples(gram)
        projections_each = len(gram) * len(class_pairs(len(labels.classes)))
        for numbers in runs_within(CACHE_CELLS, self.permutations, projections_each):
            permuted = labels.permuted(numbers.stop - numbers.start, numbers.start)
            null[numbers], imbalance[numbers] = self._separation(gram, permuted), _imbalance(labels, permuted)
            null_of_means[numbers] = studentised_distance(products, permuted.one_hot())
        # Relabellings that mix the classes evenly carry none of the real difference. They give no
        # valid p-value, but they are the right yardstick for its size.
        limit = np.sort(imbalance)[max(int(BALANCED_SHARE * len(null)), FEWEST_BALANCED) - 1]
        return {
            "statistic": observed,
            "p": permutation_p(observed, null),
            "p_means": permutation_p(studentised_distance(products, labels.one_hot())[0], null_of_means),
            "z": _standardised(observed, null),
            "effect_size": _standardised(observed, null[imbalance <= limit * (1 + TIE)])
            * _overlap_factor(labels),
            "tied_share": np.isclose(null, observed, rtol=TIE, atol=0).mean(),
        }

    def _separation(self, gram: Matrix, labels: Labels) -> Vector:
        member, pairs = labels.one_hot(), class_pairs(len(labels.classes))
        lower, upper = (member[:, side].reshape(-1, len(gram)) for side in np.transpose(pairs))
        if self.direction == "dwd":
            fits = fit_pairs(gram, labels.values, len(labels.classes), Settings())
            coefficients = fits.coefficients.reshape(-1, len(gram))
        else:
            coefficients = upper / upper.sum(axis=1, keepdims=True) - lower / lower.sum(axis=1, keepdims=True)
        projections = coefficients @ gram
        projections *= reciprocal(np.sqrt((projections * coefficients).sum(axis=1).clip(0)))[:, None]
        gaps = STATISTICS[self.statistic](projections, lower, upper).clip(0).reshape(len(labels), -1)
        return np.sqrt((gaps**2).mean(axis=1))


def _headline(found: dict[str, Any]) -> str:
    figures = f"(p = {found['p']:.3g}, z = {found['z']:.1f})"
    if found["p"] > LEVEL:
        return f"No difference between the classes is shown {figures}."
    if found["p_means"] > LEVEL:
        return (
            f"No difference between the classes' means is shown (p = {found['p_means']:.3g}). Their "
            f"distributions are unequal {figures}, which unequal spread alone can cause."
        )
    return f"The classes differ {figures}."


def _imbalance(labels: Labels, relabellings: Labels) -> Vector:
    """The chi-square of each relabelling against the true classes."""
    counts = relabellings.one_hot() @ labels.one_hot()[0].T.astype(float)
    expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=2, keepdims=True) / labels.values.shape[1]
    return ((counts - expected) ** 2 / expected).sum(axis=(1, 2))


def _standardised(observed: float, null: Vector) -> float:
    return float((observed - null.mean()) / null.std(ddof=1)) if np.ptp(null) > TIE * observed else 0.0


def _overlap_factor(labels: Labels) -> float:
    """Relabellings overlap, so their spread is too small. This makes z the population difference
    criterion of Yang and others (arXiv 2101.00362), which is defined for two classes."""
    sizes = np.bincount(labels.values[0])
    room = 4 * sizes.prod() - 2 * sizes.sum() if len(sizes) == 2 else 0
    return float(np.sqrt(1 - sizes.sum() / room)) if room > sizes.sum() else 1.0
