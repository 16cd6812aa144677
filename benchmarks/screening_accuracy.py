"""How well the screens find the true features in simulations, and the error rates of size.permutation.

    python benchmarks/screening_accuracy.py [RUNS]

The minimum model size is the length of the shortest top list that holds every true feature.
RUNS is 100 by default; the error rates take three times as many.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import lfilter

from harness import data_of
from widefold import Ranking, Screen
from widefold.plugins.manager import Plugins

Random = np.random.Generator
Design = Callable[[Random], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Draws a matrix, a response and the columns of the true features."""

SIX = np.array([0, 9, 14, 19, 24, 29])
PLUGINS = Plugins()


def method(name: str, **parameters: Any) -> Any:
    return PLUGINS.method(name)(**parameters)


def chained(rng: Random, n: int, p: int) -> np.ndarray:
    """Gaussian features with correlation 0.5 ** |i - j|."""
    shocks = rng.normal(size=(n, p))
    shocks[:, 1:] *= np.sqrt(0.75)
    return lfilter([1], [1, -0.5], shocks)


def index_model(p: int, sigma: float, rng: Random) -> tuple[np.ndarray, ...]:
    x = chained(rng, 1000, p)
    top, bottom = x[:, SIX[:4]] @ [1, 1, 1.5, 1.2], x[:, SIX[4:]] @ [1, 1.2]
    return x, top / (0.5 + (bottom + 1) ** 2) + sigma * rng.normal(size=1000), SIX


def heteroscedastic(rng: Random) -> tuple[np.ndarray, ...]:
    x = chained(rng, 1000, 200)
    return x, rng.normal(size=1000) / (1 + x[:, SIX] @ [1.2, 1, 1, 1.5, 1, 1]), SIX


def cubed_sum(rng: Random) -> tuple[np.ndarray, ...]:
    x = chained(rng, 200, 2000)
    return x, (x[:, :5].sum(axis=1) + rng.normal(size=200)) ** 3, np.arange(5)


def sum_of_squares(rng: Random) -> tuple[np.ndarray, ...]:
    x = chained(rng, 200, 2000)
    return x, (x[:, :3] ** 2).sum(axis=1) + rng.normal(size=200), np.arange(3)


def classes(
    sizes: Sequence[int], marks: str, shift: float, rng: Random, heavy: bool = False
) -> tuple[np.ndarray, ...]:
    """Each class shifts "one" feature of its own, or "half" of the classes shift each of ten."""
    y, count = np.arange(len(sizes)).repeat(sizes), len(sizes)
    x = rng.standard_t(2, (len(y), 2000)) if heavy else rng.normal(size=(len(y), 2000))
    halves = np.column_stack([rng.permutation(count) < count // 2 for _ in range(10)])
    marked = np.eye(count) if marks == "one" else halves
    # Tied scores rank by column, so true features in the first columns would flatter a coarse score.
    true = rng.choice(2000, marked.shape[1], replace=False)
    x[:, true] += shift * marked[y]
    return x, y, true


def factors(rng: Random, n: int, p: int) -> np.ndarray:
    return rng.normal(size=(n, 5)) @ rng.normal(scale=0.5, size=(5, p))


def hidden_factors(rng: Random) -> tuple[np.ndarray, ...]:
    x, y, true = classes([50, 50], "half", 1.2, rng)
    return (x + factors(rng, 100, 2000)) * rng.lognormal(sigma=0.5, size=2000), y, true


def four_classes(noise: str, shift: float, rng: Random) -> tuple[np.ndarray, ...]:
    y, x = np.arange(80) % 4, rng.normal(size=(80, 1000))
    if noise == "shared factors":
        x = (x + factors(rng, 80, 1000)) / 1.5
    x[:, :20] += shift * (y[:, None] == np.arange(20) % 4)
    if noise == "sparse counts":
        x = rng.poisson(np.exp(x + rng.normal(-1, 1.5, 1000)))
    return x, y, np.arange(20 if shift else 0)


NUMERIC: dict[str, Design] = {
    "index, noise 0.5, 1,000 x 200": partial(index_model, 200, 0.5),
    "index, noise 1, 1,000 x 200": partial(index_model, 200, 1),
    "index, noise 1, 1,000 x 2,000": partial(index_model, 2000, 1),
    "spread alone, 1,000 x 200": heteroscedastic,
    "cubed sum, 200 x 2,000": cubed_sum,
    "sum of squares, 200 x 2,000": sum_of_squares,
}
CLASSES: dict[str, Design] = {
    "10 x 8, one, shift 3, t(2)": partial(classes, [8] * 10, "one", 3, heavy=True),
    "10 x 8, one, shift 2": partial(classes, [8] * 10, "one", 2),
    "10 x 20, one, shift 3, t(2)": partial(classes, [20] * 10, "one", 3, heavy=True),
    "2 x 20, one, shift 1.2": partial(classes, [20] * 2, "one", 1.2),
    "10 x 8, half, shift 1.2": partial(classes, [8] * 10, "half", 1.2),
    "3, 3, 4, 10, 20, 40, one, shift 3": partial(classes, [3, 3, 4, 10, 20, 40], "one", 3),
    "3, 25, 25, 27, half, shift 1.5": partial(classes, [3, 25, 25, 27], "half", 1.5),
    "2 x 50, half, shift 1.2, hidden factors": hidden_factors,
}


def rankings(design: Design, screens: Iterable[Screen], runs: int) -> Iterator[tuple[list[Ranking], Any]]:
    """For each run, every screen's ranking of the same data, and the true features."""
    for run in range(runs):
        x, y, true = design(np.random.default_rng(run))
        data = data_of(x, y, seed=run)
        scorers = [screen.prepare(data.showing()) for screen in screens]
        yield [Ranking(score(data.response), data.varying, data.response, score) for score in scorers], true


def errors(ranking: Ranking, rule: Any, true: np.ndarray) -> tuple[int, int]:
    """False positives and false negatives."""
    kept = ranking.top(int(np.max(rule.sizes(ranking))))[0]
    return len(np.setdiff1d(kept, true)), len(np.setdiff1d(true, kept))


def minimum_model_size(ranking: Ranking, true: np.ndarray) -> int:
    return int(np.flatnonzero(np.isin(ranking.top(ranking.usable_count)[0], true))[-1]) + 1


def print_table(title: str, header: Iterable[str], rows: Mapping[str, Iterable[str]]) -> None:
    columns = ["design", *header]
    print(f"\n{title}\n\n|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for name, cells in rows.items():
        print("|", " | ".join([name, *cells]), "|", flush=True)


def compare(designs: Mapping[str, Design], screens: Mapping[str, Screen], runs: int) -> None:
    rules = [method("size.hard"), method("size.bic")]
    sizes, mistakes = {}, {}
    for name, design in designs.items():
        found = [
            [
                (minimum_model_size(r, true), *(e for rule in rules for e in errors(r, rule, true)))
                for r in row
            ]
            for row, true in rankings(design, screens.values(), runs)
        ]
        medians, means = np.median(found, axis=0), np.mean(found, axis=0)
        sizes[name] = [f"{m:.0f} ({mean:.1f})" for m, mean in zip(medians[:, 0], means[:, 0], strict=True)]
        mistakes[name] = means[:, 1:].reshape(len(screens), len(rules), 2)
    print_table("Minimum model size: median (mean)", screens, sizes)
    for at, rule in enumerate(rules):
        rows = {name: [f"{fp:.1f} / {fn:.2f}" for fp, fn in means[:, at]] for name, means in mistakes.items()}
        print_table(f"False positives / false negatives under {rule.name}", screens, rows)


def error_rates(runs: int) -> None:
    screens = [method("screen.mv"), method("screen.wls")]
    rules = [method("size.permutation", control=control, permutations=19) for control in ("fwer", "fdr")]
    rows = {}
    for noise in ("independent", "shared factors", "sparse counts"):
        null, signal = (
            np.array([
                [errors(ranking, rule, true) for ranking in row for rule in rules]
                for row, true in rankings(partial(four_classes, noise, shift), screens, runs)
            ]).T
            for shift in (0, 1.5)
        )  # fmt: skip
        false, found = signal[0], 20 - signal[1]
        rates = np.mean([null[0] > 0, false / np.maximum(false + found, 1), found], axis=2).T
        rows[noise] = [f"{any_kept:.2f}, {fdr:.3f}, {power:.1f}" for any_kept, fdr, power in rates]
    print_table(
        "size.permutation: share of noise runs that keep anything, false discovery rate, found of 20",
        [f"{screen.name}, {rule.control} {rule.rate}" for screen in screens for rule in rules],
        rows,
    )


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 100

    def named(names: str) -> dict[str, Screen]:
        return {name: method(f"screen.{name}") for name in names.split()}

    wls = named("wls") | {"wls, unscaled": method("screen.wls", scaled=False)}
    emv = {f"emv {alpha}": method("screen.emv", alpha=alpha) for alpha in (2, 3, 4)}
    compare(NUMERIC, named("sis sirs dc kolmogorov") | wls, runs)
    compare(CLASSES, named("mv") | emv | named("kolmogorov dc f psis whitened") | wls, runs)
    error_rates(3 * runs)


if __name__ == "__main__":
    main()
