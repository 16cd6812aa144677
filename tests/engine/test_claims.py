"""The verdict claims what the features show, and nothing that an artefact explains."""

import numpy as np
import pytest
from scipy import special

import widefold
from support import data_of, shifted, workflow_of
from widefold_plugins.classify.lda import Lda
from widefold_plugins.screen.f import AnovaF

SIGNATURE = ("normalize.standardize", "screen.f", {"use": "size.top", "k": 20}, "classify.lda")


def run(x, *before, data=None, permutations=19, **columns):
    roles = {"response": "y"} | {role: role for role in ("batch", "group") if role in columns}
    workflow = workflow_of(roles | (data or {}), *before, *SIGNATURE, repeats=2, permutations=permutations)
    return widefold.run(workflow, matrix=x, samples=columns, jobs=1)


def test_depth_alone_is_no_finding():
    random, y = np.random.default_rng(0), np.arange(60) % 2
    depth = np.where(y, 1, 0.2) * random.uniform(0.7, 1.3, 60)
    counts = random.poisson(depth[:, None] * np.exp(random.normal(1, 1.5, 1000)))
    summary = run(counts, "normalize.cpm", y=y).summary
    assert summary["permutation_p"] == 0.05
    assert summary["baselines"]["technical"]["balanced_accuracy"] == 1
    assert not summary["verdict"]["supported"]
    assert "depth" in [found["column"] for found in summary["audit"]]


def test_a_strong_effect_within_unevenly_mixed_batches_is_a_finding():
    y, batch = np.repeat([0, 1, 0, 1], [24, 6, 6, 24]), np.arange(60) // 30
    x = shifted(n=60, shift=0)[0] + batch[:, None] * np.linspace(-2, 2, 200)
    x[:, :10] += 1.6 * y[:, None]
    summary = run(x, "batch.mean", y=y, batch=batch).summary
    assert (
        summary["intervals"]["balanced_accuracy"][0] < summary["baselines"]["batch_only"]["balanced_accuracy"]
    )
    assert summary["beyond"]["batch_only"]["matched"]["value"] > 0.95
    assert summary["verdict"]["supported"]


def test_a_signal_that_each_batch_has_in_its_own_features_fails_on_a_new_batch():
    (x, y), batch = shifted(n=90, shift=0), np.arange(90) // 30
    for code in range(3):
        x[batch == code, 5 * code : 5 * code + 5] += 4 * y[batch == code, None]
    summary = run(x, y=y, batch=batch, permutations=0).summary
    assert summary["metrics"]["balanced_accuracy"] > 0.9
    assert summary["new_batch"]["metrics"]["balanced_accuracy"] < 0.65


@pytest.mark.parametrize("noise", [0.01, 0.7])
def test_near_copies_are_named_and_stay_in_one_fold(noise):
    x, y = shifted(p=1000, shift=0)
    again = x[:20] + noise * np.random.default_rng(1).normal(size=(20, 1000))
    results = run(np.vstack([x, again]), y=np.append(y, y[:20]), permutations=0)
    folds = results.tables["predictions"]["fold"].reshape(2, 60)
    assert np.array_equal(folds[:, :20], folds[:, 40:])
    assert "near copies" in results.warnings[0]


@pytest.mark.parametrize(("n", "class_count"), [(10, 2), (12, 4), (60, 2)])
def test_tight_classes_are_not_taken_for_copies(n, class_count):
    x, y = shifted(n=n, p=1000, class_count=class_count, shift=5, marked=200)
    assert len(set(run(x, y=y, permutations=0).data.response.units.groups)) == n


def test_probabilities_are_at_the_stated_prevalence_and_classes_weigh_the_same():
    x, y = shifted(n=100, shift=0)[0], np.where(np.arange(100) < 25, "case", "control")
    x[:25, :5] += 0.8
    usual, rare = (
        run(x, y=y, data={"reference": "Control"} | stated, permutations=0)
        for stated in ({}, {"prevalence": 0.02})
    )
    odds = [
        (results.predictions["p_case"] / results.predictions["p_control"]).to_numpy()
        for results in (usual, rare)
    ]
    assert odds[1] == pytest.approx(odds[0] * (0.02 / 0.98) / (25 / 75))
    assert usual.predictions["p_case"].mean() == pytest.approx(0.25, abs=0.06)
    assert usual.predictions["predicted"].equals(rare.predictions["predicted"])
    assert usual.summary["baselines"]["majority"]["brier"] == pytest.approx(0.25 * 0.75)
    assert "“case” from “control”" in usual.summary["verdict"]["headline"]


def test_noise_has_no_stable_features():
    tops = [
        run(shifted(p=1000, shift=0, seed=seed)[0], y=np.arange(40) % 2, permutations=0).features[
            "stability"
        ][:20]
        for seed in range(5)
    ]
    assert np.mean(tops) < 0.08


@pytest.mark.parametrize(("marked", "fewest", "most"), [(5, 0, 3), (200, 20, 40)])
def test_random_signatures_do_as_well_only_where_most_features_carry_the_signal(marked, fewest, most):
    x, y = shifted(n=60, marked=marked, shift=2)
    drawn = run(x, y=y, permutations=0).typed_summary.random_signatures
    assert (drawn.features, len(drawn.scores)) == (20, 40)
    assert fewest <= drawn.as_good <= most


def test_an_average_is_the_weighted_sum_of_its_members_and_keeps_to_a_limit():
    x, y = shifted(n=60, p=400, marked=100, shift=0.45)
    sizes = {"use": "size.top", "tune": {"k": [5, 10, 20, 100, "all"]}}
    workflow = workflow_of(
        {"response": "y"}, "screen.f", sizes, "classify.lda", choose="average", max_features=20, repeats=2
    )
    results = widefold.run(workflow, matrix=x, samples={"y": y}, jobs=1)
    assert results.summary["signature_size"] <= 20
    assert results.summary["unlimited"]["difference"]["value"] > 0.03
    steps, data = results.model.steps, data_of(x, y)
    assert len(steps) > 3
    margins = 0
    for sizing, member in zip(steps[1::3], steps[2::3], strict=True):
        part = data.columns(np.argsort(-AnovaF().score(data))[: sizing.method.k])
        margins += member.weight * np.diff(Lda().apply(Lda().fit(part), part))[:, 0]
    assert special.logit(results.model.predict(x)["p_1"]) == pytest.approx(
        results.model.calibration["slope"] * margins
    )
