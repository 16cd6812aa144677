"""Times a validated workflow with permutations against scikit-learn's fastest equivalent.

    python benchmarks/validated_workflow.py

widefold's time is the whole process, from the text file to the written folder. scikit-learn gets
the array in memory; a few permutations are timed on one core, scaled up, and divided by the cores.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from harness import correlated, process, write_study
from widefold.validation.threads import usable_cores

SIZES = [10, 20, 50, 100, 200]
PERMUTATIONS, TIMED_PERMUTATIONS = 999, 3


def scikit_learn_seconds(x: np.ndarray, y: np.ndarray) -> float:
    pipeline = make_pipeline(SelectKBest(), StandardScaler(), SVC(kernel="linear"))
    search = GridSearchCV(pipeline, {"selectkbest__k": SIZES}, cv=4)
    with threadpool_limits(1):
        started = time.perf_counter()
        permutation_test_score(search, x, y, cv=5, n_permutations=TIMED_PERMUTATIONS)
    return (time.perf_counter() - started) / (TIMED_PERMUTATIONS + 1) * (PERMUTATIONS + 1) / usable_cores()


def main() -> None:
    x, y = correlated(100, 20_000)
    with tempfile.TemporaryDirectory() as folder:
        steps = [{"use": name} for name in ("normalize.standardize", "screen.f", "size.top", "classify.dwd")]
        steps[2]["tune"] = {"k": SIZES}
        workflow = {
            "data": write_study(Path(folder), x.round(4), y=y),
            "step": steps,
            "validate": {"repeats": 1, "permutations": PERMUTATIONS},
        }
        seconds, megabytes = min(process(workflow) for _ in range(3))
    peer = scikit_learn_seconds(x, y)
    print(f"widefold {seconds:.2f} s, {megabytes:.0f} MB; scikit-learn {peer:.0f} s; {peer / seconds:.0f}x")


if __name__ == "__main__":
    main()
