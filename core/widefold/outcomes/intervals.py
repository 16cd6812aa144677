"""95% intervals for cross-validated scores, which reflect the number of samples and not of repeats."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from widefold.numerics.arrays import Indices, Matrix, Vector
from widefold.numerics.concordance import Concordance
from widefold.outcomes.measure import Estimate, Interval, Measure, Performance, Predictions
from widefold.samples.units import Units

Z_95 = 1.959964
RESAMPLES = 200


def share_interval(share: float, count: float) -> Interval:
    """Clopper and Pearson's."""
    hits, misses = share * count, (1 - share) * count
    low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0
    return float(low), float(betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1)


def concordance_interval(share: float, found: Concordance, units: Units) -> Interval:
    return share_interval(share, found.information * units.effective_size() / len(units.groups))


def around_mean_loss(losses: Vector, units: Units) -> Interval:
    """From each sample's loss. It is normal on the log scale, since losses are skewed."""
    mean = float(losses.mean())
    reach = np.exp(Z_95 * losses.std(ddof=1) / (mean or 1) / np.sqrt(units.effective_size()))
    return float(mean / reach), float(mean * reach)


def mean_loss(name: str, title: str, losses: Callable[[Predictions], Matrix]) -> Measure:
    """The measure that averages each sample's loss."""

    def interval(_: float, repeats: Predictions, units: Units) -> Interval:
        return around_mean_loss(losses(repeats).mean(axis=0), units)

    return Measure(name, title, -1, lambda predictions: losses(predictions).mean(axis=-1), interval)


def difference(measure: Measure, first: Predictions, second: Predictions, units: Units) -> Estimate:
    """How much better the first is than the second, with the spread of that over resampled groups."""

    def of(rows: Indices) -> float:
        ours, theirs = (
            measure.of_study(
                replace(one, truth=one.truth[:, rows], scores=one.scores[:, rows], folds=one.folds[..., rows])
            )
            for one in (first, second)
        )
        return measure.direction * (ours - theirs)

    with np.errstate(divide="ignore", invalid="ignore"):
        resampled = np.array([of(rows) for rows in units.resamples(RESAMPLES)])
    value = of(np.arange(len(units.groups)))
    reach = Z_95 * float(resampled[np.isfinite(resampled)].std()) * units.inflation**0.5
    return Estimate(value, value - reach, value + reach)


def resampled(figures: Callable[[Indices], dict[str, float]], units: Units) -> Performance:
    """Figures of the samples, with their middle 95% over resampled groups. Undefined ones are left out."""
    with np.errstate(all="ignore"):
        metrics = {n: v for n, v in figures(np.arange(len(units.groups))).items() if np.isfinite(v)}
        draws = [figures(rows) for rows in units.resamples(RESAMPLES)]
    spreads = {name: [draw[name] for draw in draws if np.isfinite(draw[name])] for name in metrics}
    intervals = {name: np.quantile(of, [0.025, 0.975]).tolist() for name, of in spreads.items() if of}
    return Performance(metrics=metrics, intervals=intervals)
