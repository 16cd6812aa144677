"""Simulated studies on which the PCA methods differ."""

import numpy as np

TIMES = np.arange(10) + 0.5


def curves(seed):
    """Parabolas that vary in height and tilt, and last one of another shape."""
    rng = np.random.default_rng(seed)
    height, tilt = rng.normal(size=(2, 50, 1))
    x = (TIMES - 6) ** 2 + 4 * height + 0.5 * tilt * (TIMES - 5) + rng.normal(size=(50, 10))
    return np.vstack([x, 15 * (np.sin(np.pi * TIMES) + 1)])


def relatives(seed, p=20_000, drift=0.01):
    """Genotypes of two populations of 50. In three pairs, one copies half the markers of the other."""
    rng, population = np.random.default_rng(seed), np.repeat([0, 1], 50)
    ancestral, weight = rng.uniform(0.1, 0.9, p), (1 - drift) / drift
    x = rng.binomial(2, rng.beta(ancestral * weight, (1 - ancestral) * weight, (2, p))[population])
    related = np.array([0, 1, 2, 3, 50, 51])
    for first, second in related.reshape(3, 2):
        x[second] = np.where(rng.random(p) < 0.5, x[first], x[second])
    return x.astype(float), population, related


def gross(seed, outliers):
    """The first feature has the signal, and the first rows are loud noise."""
    x = np.random.default_rng(seed).normal(size=(100, 2000))
    x[outliers:, 0] *= 20
    x[:outliers] *= 5
    return x


def clean(seed, n, p, groups=(1,)):
    """Two strong directions in noise. `groups` are the shares of clusters that lie 10 SD apart."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    x[:, :2] *= (20, 10)
    group = rng.choice(len(groups), n, p=groups)
    x[:, 0] += 200 * (group == 1)
    x[:, 1] += 100 * (group == 2)
    return x


def degrees(a, b):
    """The angle between two lines."""
    return np.degrees(np.arccos(min(abs(a @ b) / np.linalg.norm(a) / np.linalg.norm(b), 1)))


def largest_share(scores, rows):
    """The most that these rows hold of any one component's sum of squares."""
    squares = (scores - scores.mean(axis=0)) ** 2
    return (squares[rows].sum(axis=0) / squares.sum(axis=0)).max()
