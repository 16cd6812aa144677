"""Times the reading of a 200 x 100,000 CSV, and of its transpose, against numpy, pandas and polars.

    python benchmarks/reading.py

Each reader runs in a process of its own, may use every core, and ends with a float64 array. Imports
are not timed. Memory is the rise in the process's peak, as a multiple of the array's size.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

SAMPLES, FEATURES = 200, 100_000
RUNS, ENOUGH_SECONDS = 3, 3.0
READERS = {
    "widefold": ("from widefold import read_text_matrix", "read_text_matrix(path).checked().values"),
    "numpy.loadtxt": ("", "np.loadtxt(path, delimiter=',', skiprows=1, usecols=range(1, columns + 1))"),
    "pandas": ("import pandas", "pandas.read_csv(path, index_col=0, low_memory=columns < 1000).to_numpy()"),
    "polars": ("import polars", "polars.read_csv(path, infer_schema_length=2).drop('id').to_numpy()"),
}
SCRIPT = """
import pathlib, re, time, numpy as np
{setup}
path, columns = pathlib.Path({path!r}), {columns}
peak = lambda: 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before, started, cpu = peak(), time.perf_counter(), time.process_time()
x = {job}
print([time.perf_counter() - started, time.process_time() - cpu, (peak() - before) / x.nbytes])
assert x.size == {cells} and x.dtype == np.float64
"""


def write(path: Path, x: np.ndarray) -> None:
    row_format = ",%.4f" * x.shape[1] + "\n"
    with path.open("w") as file:
        file.write(",".join(["id", *(f"c{column}" for column in range(x.shape[1]))]) + "\n")
        file.writelines(f"r{number}" + row_format % tuple(row.tolist()) for number, row in enumerate(x))


def measure(reader: str, path: Path, columns: int) -> list[float]:
    """The seconds, processor seconds and memory of the fastest run."""
    setup, job = READERS[reader]
    script = SCRIPT.format(setup=setup, job=job, path=str(path), columns=columns, cells=SAMPLES * FEATURES)
    runs: list[list[float]] = []
    while len(runs) < RUNS and sum(run[0] for run in runs) < ENOUGH_SECONDS:
        runs.append(json.loads(subprocess.check_output([sys.executable, "-c", script])))
    return min(runs)


def main() -> None:
    x = np.random.default_rng(0).normal(size=(SAMPLES, FEATURES)) * 3 + 5
    with tempfile.TemporaryDirectory() as folder:
        for turned in (x, x.T):
            write(path := Path(folder, "matrix.csv"), turned)
            found = {reader: measure(reader, path, turned.shape[1]) for reader in READERS}
            print(f"{turned.shape[0]:,} x {turned.shape[1]:,}")
            for reader, (seconds, cpu, memory) in found.items():
                ratio = seconds / found["widefold"][0]
                print(f"  {reader:<15}{seconds:6.2f} s {ratio:6.1f}x  CPU {cpu:6.2f} s  memory {memory:.2f}")


if __name__ == "__main__":
    main()
