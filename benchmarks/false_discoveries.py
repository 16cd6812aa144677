"""The false discovery rate and power of the per-feature tests, on simulated experiments.

    python benchmarks/false_discoveries.py [DATA_SETS] [SCENARIO ...]

A data set has 5,000 genes, of which 1,000 change. Under the complete null there are 500 genes and ten
times as many data sets, and the false discovery rate is the share of them with any call. The p-values
are the textbook's, without calibration.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from harness import data_of  # isort: skip  (it puts the tests' helpers on the path)
from designed import NESTED, column, gene_sds, layout, sparse_effects, step_columns, time_course
from widefold import Data
from widefold_plugins.test.f import FTest
from widefold_plugins.test.moderated import Moderated
from widefold_plugins.test.rate_distortion import RateDistortionTest
from widefold_plugins.test.stepwise import Stepwise

GENES, CHANGED, LEVELS = 5000, 1000, (0.01, 0.05, 0.1)
PLAIN = {"combined": False, "moderated": False}
TESTS = {
    "F": (FTest, {}),
    "moderated F": (Moderated, {}),
    "rate-distortion": (RateDistortionTest, {}),
    "not combined": (RateDistortionTest, {"combined": False}),
    "nor moderated": (RateDistortionTest, PLAIN),
    "the same, forward": (RateDistortionTest, PLAIN | {"search": "forward"}),
    "the same, backward": (RateDistortionTest, PLAIN | {"search": "backward"}),
    "bootstrap": (RateDistortionTest, {"null": "bootstrap"}),
    "stepwise": (Stepwise, {}),
    "stepwise, uncorrected": (Stepwise, {"corrected": False}),
    "stepwise, backward": (Stepwise, {"search": "backward"}),
}
MAIN = ("moderated F", "rate-distortion")


@dataclass(frozen=True)
class Scenario:
    study: Callable[[int], Data]
    design: dict[str, Any] = field(default_factory=lambda: NESTED)
    tests: tuple[str, ...] = MAIN
    changed: int = CHANGED
    times: float = 1


def course(seed: int, **settings: Any) -> Data:
    x, sheet, _ = time_course(seed, **settings)
    return data_of(x, sheet=sheet, seed=seed)


def dense(seed: int) -> Data:
    """Effects as large as the sparse ones, in random directions."""
    rng, sheet = np.random.default_rng(seed), layout()
    basis, triangle = np.linalg.qr(step_columns(sheet) - step_columns(sheet).mean(axis=0))
    lengths = np.linalg.norm(triangle @ sparse_effects(rng, 5, GENES, CHANGED), axis=0)
    directions = rng.normal(size=(5, GENES))
    signal = basis @ directions * lengths / np.linalg.norm(directions, axis=0)
    return data_of((signal + rng.normal(size=signal.shape)) * gene_sds(rng, GENES), sheet=sheet, seed=seed)


def heavy_tailed(seed: int) -> Data:
    rng, sheet = np.random.default_rng(seed), layout()
    signal = step_columns(sheet) @ sparse_effects(rng, 5, GENES, CHANGED)
    noise = rng.standard_t(4, signal.shape) / np.sqrt(2)
    return data_of((signal + noise) * gene_sds(rng, GENES), sheet=sheet, seed=seed)


def batched(seed: int) -> Data:
    """Two thirds of one line, and one third of the other, are in the second batch."""
    x, sheet, _ = time_course(seed)
    batch = np.arange(18) % 3 < np.where(sheet["line"] == "A", 1, 2)
    shifts = np.random.default_rng([seed, 1]).normal(size=GENES)
    return data_of(x + np.outer(batch, shifts), batch=batch, sheet=sheet, seed=seed)


def gapped(seed: int) -> Data:
    """A fifth of the genes miss a sample or two."""
    x, sheet, _ = time_course(seed)
    x[np.random.default_rng([seed, 1]).integers(18, size=(2, GENES // 5)), np.arange(0, GENES, 5)] = np.nan
    return data_of(x, sheet=sheet, seed=seed)


def subjects(seed: int, sheet: dict[str, Any], subject: np.ndarray, columns: np.ndarray) -> Data:
    """Each gene has its own correlation within subjects, from 0 to 0.9."""
    rng = np.random.default_rng(seed)
    correlation = rng.uniform(0, 0.9, GENES)
    shared = rng.normal(size=(subject.max() + 1, GENES))[subject] * np.sqrt(correlation)
    noise = shared + rng.normal(size=shared.shape) * np.sqrt(1 - correlation)
    signal = columns @ sparse_effects(rng, columns.shape[1], GENES, CHANGED)
    return data_of((signal + noise) * gene_sds(rng, GENES), group=subject, sheet=sheet, seed=seed)


def repeated(seed: int, changing: slice = slice(None), lost: tuple[int, ...] = ()) -> Data:
    """Four subjects of each line, each at every time. The null genes differ in nothing."""
    sheet = {name: np.delete(values, lost) for name, values in layout(4).items()}
    subject = np.delete(np.arange(24) % 4 + 4 * (np.arange(24) // 12), lost)
    return subjects(seed, sheet, subject, step_columns(sheet)[:, changing])


def uneven_groups(seed: int, few: int, many: int) -> Data:
    """Four subjects with `few` samples each, against twelve with `many`."""
    subject = np.repeat(np.arange(16), [few] * 4 + [many] * 12)
    return subjects(seed, {"line": subject >= 4}, subject, (subject >= 4)[:, None] * 1.0)


SCENARIOS = {
    "step": Scenario(course, tests=tuple(name for name in TESTS if name != "bootstrap")),
    "bootstrap": Scenario(course, tests=("bootstrap",), times=0.3),
    "treatment": Scenario(course, {"design": "line * time"}, (*MAIN, "not combined")),
    "polynomial": Scenario(
        course, {"design": "line * time", "coding": "polynomial"}, (*MAIN, "not combined")
    ),
    "dense": Scenario(dense, tests=(*MAIN, "not combined")),
    "null": Scenario(
        lambda seed: course(seed, genes=500, changed=0),
        tests=(*MAIN, "stepwise", "stepwise, backward"),
        changed=0,
        times=10,
    ),
    "heavy-tails": Scenario(heavy_tailed),
    "unbalanced": Scenario(lambda seed: course(seed, sheet=layout([6, 2, 3, 1, 4, 2]))),
    "batch": Scenario(batched),
    "missing": Scenario(gapped, times=0.3),
    "within": Scenario(lambda seed: repeated(seed, slice(1, None)), NESTED | {"terms": "line:time"}),
    "between": Scenario(lambda seed: repeated(seed, slice(1)), NESTED | {"terms": "line"}),
    "both": Scenario(repeated),
    "drop-outs": Scenario(lambda seed: repeated(seed, lost=(8, 9, 23))),
    "few-small-groups": Scenario(lambda seed: uneven_groups(seed, 1, 4), {"design": "line"}, MAIN[:1]),
    "few-large-groups": Scenario(lambda seed: uneven_groups(seed, 4, 1), {"design": "line"}, MAIN[:1]),
    "20-coefficients": Scenario(lambda seed: course(seed, sheet=layout(3, 3, 7), sizes=(0.75, 2)), times=0.5),
}


def calls(name: str, scenario: Scenario, data: Data) -> np.ndarray:
    """Levels by genes."""
    method, settings = TESTS[name]
    settings = scenario.design | settings | {"calibrate": False}
    found = method(**settings, alpha=LEVELS[0]).test(data)
    if found.summary["controls_fdr"]:
        return column(found, "q") <= np.array(LEVELS)[:, None]
    later = [method(**settings, alpha=level).test(data).called for level in LEVELS[1:]]
    return np.array([found.called, *later])


def percent(shares: np.ndarray) -> str:
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def main() -> None:
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 100)
    print("| scenario | test | FDR at 1 / 5 / 10% | power |\n|---|---|---|---|")
    for title in [word for word in sys.argv[1:] if not word.isdigit()] or SCENARIOS:
        scenario = SCENARIOS[title]
        studies = map(scenario.study, range(max(round(count * scenario.times), 1)))
        called = np.array([[calls(name, scenario, data) for name in scenario.tests] for data in studies])
        true, false = called[..., : scenario.changed].sum(axis=3), called[..., scenario.changed :].sum(axis=3)
        rates, found = (false / (true + false).clip(1)).mean(axis=0), true.mean(axis=0)
        for name, rate, hits in zip(scenario.tests, rates, found, strict=True):
            power = percent(hits / scenario.changed) if scenario.changed else ""
            print(f"| {title} | {name} | {percent(rate)} | {power} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
