import numpy as np
from pydantic import Field

from widefold import Data, Findings, Labels, Matrix, SignificanceTest, Vector
from widefold_plugins.dwd.pairs import Settings, class_pairs, fit_pairs
from widefold_plugins.moments import column_means, reciprocal

AT_ONCE = 256
TIE = 1e-12


class DiProPerm(SignificanceTest):
    """Tests whether the classes differ at all, over all features at once.

    It projects the samples on the DWD direction, measures the gap between the class means, and
    refits both for every permutation. The null hypothesis is equal distributions, so a difference in
    spread alone can be significant. It reads all features, never a screened subset.
    """

    name = "test.diproperm"
    citation = "Wei, Lee, Wichers and Marron (2016), Journal of Computational and Graphical Statistics 25:549"
    responses = ("classes",)
    reads_adjusted = True

    permutations: int = Field(999, ge=19, le=1_000_000)
    """How many relabellings, each within batches and respecting groups."""

    def test(self, data: Data) -> Findings:
        centred = data.x - column_means(data.x)
        gram = centred @ centred.T
        observed = float(_separation(gram, data.response)[0])
        blocks = [
            (min(AT_ONCE, self.permutations - first), first) for first in range(0, self.permutations, AT_ONCE)
        ]
        null = np.concatenate([_separation(gram, data.response.permuted(*block)) for block in blocks])
        p = float((1 + np.count_nonzero(null >= observed * (1 - TIE))) / (1 + len(null)))
        z = float((observed - null.mean()) / null.std(ddof=1)) if np.ptp(null) > TIE * observed else 0.0
        verdict = "The classes differ" if p <= 0.05 else "No difference between the classes is shown"
        return Findings(f"{verdict} (p = {p:.3g}, z = {z:.1f}).", {"statistic": observed, "p": p, "z": z})


def _separation(gram: Matrix, labels: Labels) -> Vector:
    """The gap between projected class means; for more classes, its root mean square over the pairs."""
    coefficients = fit_pairs(gram, labels.values, len(labels.classes), Settings()).coefficients
    projections = coefficients @ gram
    projections *= reciprocal(np.sqrt((projections * coefficients).sum(axis=2).clip(0)))[..., None]
    member = labels.one_hot()
    averaging = member / member.sum(axis=2, keepdims=True)
    earlier, later = np.transpose(class_pairs(len(labels.classes)))
    gaps = (projections * (averaging[:, later] - averaging[:, earlier])).sum(axis=2)
    return np.sqrt((gaps**2).mean(axis=1))
