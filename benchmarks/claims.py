"""How often a run's claims are true, with the workflow that `init` writes. Prints a Markdown table.

python benchmarks/claims.py [--studies 1000] [PART ...]

The parts are null, artefacts, covariates, coverage and seeds. Features are correlated, as real ones are.
"""

import argparse
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

import widefold
from harness import data_of, write_study
from widefold.numerics import auc
from widefold.scaffold.workflow import write_workflow

FEATURES, FACTORS, MARKED, NEW_SAMPLES = 300, 5, 15, 2000
Random = np.random.Generator
Simulated = tuple[np.ndarray, dict[str, Any]]
Rows = Iterator[tuple[str, str, str]]


def noise(random: Random, count: int) -> np.ndarray:
    loadings = random.normal(scale=0.3, size=(FACTORS, FEATURES))
    return 8 + random.normal(size=(count, FEATURES)) + random.normal(size=(count, FACTORS)) @ loadings


def plain(*sizes: int, shift: float = 0) -> Callable[[Random], Simulated]:
    """New samples of the same population follow the study's own."""

    def simulate(random: Random) -> Simulated:
        y = np.append(np.repeat([0, 1], sizes), np.arange(NEW_SAMPLES * bool(shift)) % 2)
        x = noise(random, len(y))
        x[:, :MARKED] += shift * y[:, None] * (-1) ** np.arange(MARKED)
        return x, {"y": y[: sum(sizes)]}

    return simulate


def grouped(random: Random) -> Simulated:
    group = np.arange(40) // 2
    return (noise(random, 20)[group] + noise(random, 40)) / 2, {"y": group % 2, "group": group}


def replicated(random: Random) -> Simulated:
    specimen = np.arange(40) // 2
    x = (noise(random, 10)[specimen // 2] + noise(random, 20)[specimen]) / 2
    return x + random.normal(0, 0.2, x.shape), {"y": specimen % 2, "group": specimen // 2}


def batched(random: Random) -> Simulated:
    batch, y = np.arange(40) // 20, np.repeat([0, 1, 0, 1], [16, 4, 4, 16])
    return noise(random, 40) + random.normal(size=(2, FEATURES))[batch], {"y": y, "batch": batch}


def thinned(ratio: float) -> Callable[[Random], Simulated]:
    def simulate(random: Random) -> Simulated:
        y = np.arange(60) % 2
        depths = np.where(y, 1, ratio) * np.exp(random.normal(0, 0.4, 60))
        means = np.exp(random.normal(0.5, 1.5, FEATURES) + (noise(random, 60) - 8) / 4)
        return random.poisson(depths[:, None] * means), {"y": y}

    return simulate


def copied(random: Random) -> Simulated:
    x, y = noise(random, 30), np.arange(30) % 2
    return np.vstack([x, x[:20] + random.normal(0, 0.3, (20, FEATURES))]), {"y": np.append(y, y[:20])}


def with_age(kind: str, encoded: float) -> Callable[[Random], Simulated]:
    def simulate(random: Random) -> Simulated:
        x, age = noise(random, 100), random.normal(size=100)
        x[:, :MARKED] += encoded * age[:, None]
        times, ends = random.exponential(np.exp(-0.8 * age)), random.exponential(2, 100)
        return x, {"age": age} | {
            "classes": {"y": random.random(100) < expit(1.5 * age)},
            "numeric": {"y": age + random.normal(size=100)},
            "survival": {"y": np.minimum(times, ends), "event": times <= ends},
        }[kind]

    return simulate


def initial_workflow(x: np.ndarray, sheet: dict[str, Any]) -> dict[str, Any]:
    """Without the steps that have no part in the model."""
    with tempfile.TemporaryDirectory() as folder:
        section = write_study(Path(folder), x[: len(sheet["y"])], **sheet)
        files = {role: Path(section.pop(role)) for role in ("matrix", "samples")}
        section |= {"covariates": ["age"]} if "age" in sheet else {}
        section |= {"event": "event"} if "event" in sheet else {}
        write_workflow(out := Path(folder, "workflow.toml"), section | files)
        workflow = tomllib.loads(out.read_text())
    return workflow | {
        "step": [step for step in workflow["step"] if not step["use"].startswith(("test", "pca"))]
    }


def runs(
    simulate: Callable[[Random], Simulated], count: int, permutations: int
) -> Iterator[tuple[widefold.Results, np.ndarray]]:
    """Each study's results, and its new samples."""
    workflow = initial_workflow(*simulate(np.random.default_rng(count)))
    workflow["validate"]["permutations"] = permutations
    for seed in range(count):
        x, sheet = simulate(np.random.default_rng(seed))
        study, new = np.split(x, [len(sheet["y"])])
        yield widefold.run(workflow | {"seed": seed}, matrix=study, samples=sheet, jobs=1), new


def share(found: list[bool]) -> str:
    return f"{np.mean(found):.1%} of {len(found):,}"


def null(count: int) -> Rows:
    designs = {
        "14 + 26": plain(14, 26),
        "6 + 6": plain(6, 6),
        "groups": grouped,
        "replicates": replicated,
        "uneven batches": batched,
    }
    for number, (name, simulate) in enumerate(designs.items()):
        found = [
            results.typed_summary for results, _ in runs(simulate, count if number == 0 else count // 5, 19)
        ]
        yield f"no signal, {name}", "p is at most 0.05; the verdict is supported", _claims(found)


def _claims(found: list[widefold.Summary]) -> str:
    supported = np.mean([one.verdict.supported for one in found])
    return f"{share([one.permutation_p <= 0.05 for one in found])}; {supported:.1%}"


def artefacts(count: int) -> Rows:
    for name, simulate in {
        "half the depth": thinned(0.5),
        "a tenth of the depth": thinned(0.1),
        "near copies": copied,
    }.items():
        found = [results.typed_summary for results, _ in runs(simulate, count // 10, 19)]
        yield f"{name} alone", "p is at most 0.05; the verdict is supported", _claims(found)


def covariates(count: int) -> Rows:
    for kind in ("classes", "numeric", "survival"):
        found = [results.typed_summary for results, _ in runs(with_age(kind, 1), count * 3 // 20, 19)]
        yield (
            f"features encode the covariate, {kind}",
            "p is at most 0.05; the verdict is supported",
            _claims(found),
        )
        gains = [results.typed_summary.gain.value for results, _ in runs(with_age(kind, 0), count // 20, 0)]
        yield f"features are noise beside a covariate, {kind}", "mean gain", f"{np.mean(gains):.3f}"


def coverage(count: int) -> Rows:
    for sizes in ((10, 10), (25, 25), (50, 50), (10, 50)):
        for shift in (1e-9, 0.7, 1.2):
            covered, truths = [], []
            for results, new in runs(plain(*sizes, shift=shift), count // 10, 0):
                table, member = results.model.apply(data_of(new)), np.arange(len(new)) % 2 == 1
                truth = {
                    "auc": auc(member, table["p_1"]),
                    "balanced_accuracy": np.mean((table["predicted"] == "1") == member),
                }
                intervals = results.summary["intervals"]
                covered.append(
                    [intervals[name][0] <= value <= intervals[name][1] for name, value in truth.items()]
                )
                truths.append(truth["auc"])
            of_auc, of_accuracy = np.transpose(covered)
            yield (
                f"{sizes[0]} + {sizes[1]}, true AUC {np.mean(truths):.2f}",
                "the intervals cover AUC; balanced accuracy",
                f"{share(of_auc)}; {of_accuracy.mean():.1%}",
            )


def seeds(count: int) -> Rows:
    spreads = []
    for study in range(max(count // 100, 1)):
        x, sheet = plain(14, 26, shift=0.8)(np.random.default_rng(study))
        workflow = initial_workflow(x, sheet)
        found = (widefold.run(workflow | {"seed": seed}, matrix=x[:40], samples=sheet) for seed in range(8))
        spreads.append(np.std([results.summary["permutation_p"] for results in found]))
    yield "weak signal, 14 + 26", "standard deviation of p over seeds", f"{np.mean(spreads):.3f}"


def main() -> None:
    parts = {part.__name__: part for part in (null, artefacts, covariates, coverage, seeds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--studies", type=int, default=1000)
    arguments = parser.parse_args()
    print("| study | claim | found |\n|---|---|---|")
    for name in arguments.parts:
        for row in parts[name](arguments.studies):
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
