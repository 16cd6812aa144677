"""How time and memory grow with features, permutations, repeats and threads.

python benchmarks/scaling.py
"""

import tempfile
from pathlib import Path

import numpy as np

from harness import correlated, process, write_study

STEPS = [
    {"use": "normalize.standardize"},
    {"use": "screen.mv"},
    {"use": "size.top", "tune": {"k": [10, 20, 50, 100, 200]}},
    {"use": "classify.dwd"},
]


def measure(n: int, p: int, screen: str, *settings: tuple[int, int, int]) -> None:
    """Each setting is the repeats, permutations and threads."""
    x, y = correlated(n, p)
    with tempfile.TemporaryDirectory() as folder:
        data = write_study(Path(folder), x[:, :2], y=y) | {"matrix": f"{folder}/matrix.npy"}
        np.save(data["matrix"], x)
        megabytes = x.nbytes / 2**20
        del x
        for repeats, permutations, jobs in settings:
            steps = [STEPS[0], {"use": screen}, *STEPS[2:]]
            workflow = {
                "data": data,
                "step": steps,
                "validate": {"repeats": repeats, "permutations": permutations},
            }
            seconds, peak = process(workflow, "--jobs", str(jobs))
            cells = [
                f"{n} x {p:,}",
                screen,
                repeats,
                f"{permutations:,}",
                jobs,
                f"{seconds:.1f}",
                f"{peak:,.0f}",
            ]
            print("|", " | ".join(map(str, cells)), f"| {peak / megabytes:.1f} |", flush=True)


if __name__ == "__main__":
    print(
        "| matrix | screen | repeats | permutations | threads | s | peak MB | x matrix |\n" + "|---" * 8 + "|"
    )
    measure(200, 100_000, "screen.mv", (1, 0, 2))
    measure(200, 1_000_000, "screen.mv", (1, 0, 2))
    measure(100, 20_000, "screen.f", (5, 0, 2), (50, 0, 2), (1, 999, 2), (1, 9_999, 2), (1, 9_999, 1))
