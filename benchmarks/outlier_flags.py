"""The percentage of ordinary samples that each PCA flags, in training and among new ones.

python benchmarks/outlier_flags.py
"""

import numpy as np

from harness import data_of
from pca_designs import clean
from widefold.plugins.manager import Plugins

METHODS = ("classical", "spherical", "ranks", "pursuit", "robpca", "vl1")
STUDIES, NEW = 40, 100
DESIGNS = [
    # samples, features, the groups' shares, components
    (100, 2_000, (1,), 2),
    (20, 2_000, (1,), 2),
    (10, 500, (1,), 2),
    (200, 10, (1,), 2),
    (40, 1_000, (0.8, 0.2), 4),
    (100, 1_000, (0.5, 0.3, 0.2), 3),
]


def flagged(method, x, n):
    train = data_of(x[:n])
    state = method.fit(train)
    old, new = method.project(state, train, True), method.project(state, data_of(x[n:]), False)
    return old.outlier.mean(), new.outlier.mean()


def main():
    print("| samples x features | groups | components |", " | ".join(METHODS), "|")
    print("|---" * (len(METHODS) + 3) + "|")
    for n, p, groups, components in DESIGNS:
        methods = [Plugins().method(f"pca.{name}")(components=components) for name in METHODS]
        studies = (clean(seed, n + NEW, p, groups) for seed in range(STUDIES))
        rates = 100 * np.mean([[flagged(method, x, n) for method in methods] for x in studies], axis=0)
        cells = [f"{n} x {p:,}", ":".join(f"{100 * share:.0f}" for share in groups), str(components)]
        print("|", " | ".join(cells + [f"{old:.1f} / {new:.1f}" for old, new in rates]), "|", flush=True)


if __name__ == "__main__":
    main()
