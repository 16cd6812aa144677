"""Times each method beside its peers, and prints a Markdown table.

    python benchmarks/methods.py [PREFIX ...] [--workflows]

Prefixes such as `screen` or `pca.l1` choose methods. `--workflows` adds the time of a workflow of
that one step, files included, through the Python API and through the command line.
"""

import importlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

import widefold
from harness import Case, best_seconds, process, write_study
from widefold import Data
from widefold.plugins.manager import Plugins

SLOWEST_IN_WORKFLOW = 0.5
"""Seconds for one fit. Slower ones are not also timed in a workflow."""


def cases(prefixes: list[str]) -> Iterator[Case]:
    for path in sorted(Path(__file__).with_name("cases").glob("*.py")):
        if not prefixes or any(prefix.partition(".")[0] == path.stem for prefix in prefixes):
            found = importlib.import_module(f"cases.{path.stem}").CASES
            yield from (case for case in found if case.step["use"].startswith(tuple(prefixes) or ""))


def through_workflow(case: Case, data: Data) -> list[float]:
    columns = dict(data.sheet)
    if data.labels:
        columns |= dict(zip(("y", "event"), data.y.reshape(len(data.y), -1).T, strict=False))
    if data.batch:
        columns["batch"] = data.batch.names()
    with tempfile.TemporaryDirectory() as folder:
        section = write_study(Path(folder), data.x, **columns or {"note": ["none"] * len(data.x)})
        section |= {"response_type": data.labels.outcome.type} if data.labels else {}
        section |= {"event": "event"} if "event" in columns else {}
        before = [{"use": "screen.f"}] if case.step["use"].startswith("size") else []
        workflow = {
            "data": section,
            "step": [*before, case.step],
            "validate": {"repeats": 1, "permutations": 0},
        }
        # Two runs, since the first may compile kernels.
        return [best_seconds(lambda: widefold.run(workflow), 2, enough=3), process(workflow)[0]]


def row(case: Case, n: int, p: int, workflows: bool) -> list[str]:
    data = case.study(n, p)
    method = Plugins().method(case.step["use"])(**{k: v for k, v in case.step.items() if k != "use"})
    # As in a run. Peers keep every core.
    with threadpool_limits(1):
        case.ours(method, data)
        ours = best_seconds(lambda: case.ours(method, data))
    cells = [f"{method.name} {case.label}".strip(), f"{n:,} x {p:,}", f"{ours * 1000:,.1f}", "none", "", ""]
    if timed := {name: peer(data) for name, peer in case.peers.items()}:
        fastest = min(timed, key=timed.__getitem__)
        cells[3:] = [fastest, f"{timed[fastest] * 1000:,.1f}", f"{timed[fastest] / ours:,.1f}x"]
    if workflows:
        quick = ours < SLOWEST_IN_WORKFLOW
        cells += [f"{seconds:.2f}" for seconds in through_workflow(case, data)] if quick else ["", ""]
    return cells


def main() -> None:
    workflows = "--workflows" in sys.argv
    header = ["method", "samples x features", "ms", "fastest peer", "peer's ms", "ratio"]
    header += ["API, s", "CLI, s"] if workflows else []
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for case in cases([word for word in sys.argv[1:] if not word.startswith("-")]):
        for n, p in case.shapes:
            print("|", " | ".join(row(case, n, p, workflows)), "|", flush=True)


if __name__ == "__main__":
    main()
