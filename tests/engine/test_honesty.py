"""On noise the truth is chance. Each test sets a trap that a careless analysis falls into."""

import numpy as np
import pytest

import widefold
from support import shifted, workflow_of, write_study

SIZES = {"use": "size.top", "tune": {"k": [2, 5, 10, 20, 50]}}
SIGNATURE = ("normalize.standardize", "screen.f", SIZES, "classify.dwd")
HALVES = np.arange(40) % 2
# Four in five samples of each batch belong to one class.
BATCH, TRACKING_BATCH = np.repeat(["a", "b"], 20), np.repeat([0, 1, 0, 1], [16, 4, 4, 16])


def noise(seed, n=40, p=300):
    return np.random.default_rng(seed).normal(size=(n, p))


def summaries(folder, count, make, *steps, **validate):
    for seed in range(count):
        x, columns = make(seed)
        workflow = workflow_of(write_study(folder, x, **columns), *steps, seed=seed, **validate)
        yield widefold.run(workflow, jobs=1).summary


def mean_score(found):
    return np.mean([summary["metrics"]["balanced_accuracy"] for summary in found])


def plain(seed):
    return noise(seed), {"y": HALVES}


def batched(seed):
    return noise(seed) + 2 * (BATCH == "a")[:, None] * noise(seed + 1000, 1), {
        "y": TRACKING_BATCH,
        "batch": BATCH,
    }


def grouped(seed):
    group = np.arange(40) // 2
    return noise(seed)[group] + 0.3 * noise(seed + 1000), {"y": group % 2, "group": group}


def copied(seed):
    return noise(seed)[np.arange(40) // 2], {"y": np.arange(40) // 2 % 2}


def test_screening_and_tuning_stay_inside_the_folds(tmp_path):
    found = list(summaries(tmp_path, 60, plain, *SIGNATURE, repeats=2))
    assert mean_score(found) == pytest.approx(0.5, abs=0.03)
    intervals = [summary["intervals"]["balanced_accuracy"] for summary in found]
    assert np.mean([low <= 0.5 <= high for low, high in intervals]) >= 0.9
    spread = np.std([summary["metrics"]["balanced_accuracy"] for summary in found])
    assert np.mean([high - low for low, high in intervals]) < 1.5 * (2 * 1.96 * spread)


@pytest.mark.parametrize("make", [grouped, copied])
def test_related_samples_stay_in_one_fold(tmp_path, make):
    assert mean_score(summaries(tmp_path, 40, make, *SIGNATURE)) == pytest.approx(0.5, abs=0.05)


def test_batches_are_adjusted_inside_the_folds(tmp_path):
    found = list(summaries(tmp_path, 40, batched, "batch.mean", *SIGNATURE))
    assert mean_score(found) == pytest.approx(0.5, abs=0.05)
    assert found[0]["baselines"]["batch_only"]["accuracy"] == pytest.approx(0.8)
    assert any("associated" in warning for warning in found[0]["warnings"])


@pytest.mark.parametrize("make", [plain, batched, grouped])
def test_permutation_p_is_calibrated(tmp_path, make):
    found = summaries(tmp_path, 100, make, *SIGNATURE, permutations=19)
    p = np.array([summary["permutation_p"] for summary in found])
    assert (p <= 0.05).mean() <= 0.1
    assert 0.44 < p.mean() < 0.72


def test_diproperm_never_sees_the_screened_features(tmp_path):
    test = {"use": "test.diproperm", "permutations": 19}
    p = [summary["analyses"][0]["p"] for summary in summaries(tmp_path, 40, plain, *SIGNATURE, test)]
    assert np.mean(np.less_equal(p, 0.05)) <= 0.15


def test_a_batch_that_determines_the_class_is_refused(tmp_path):
    data = write_study(tmp_path, noise(0), y=BATCH == "a", batch=BATCH)
    with pytest.raises(widefold.InputError, match="batch determines class"):
        widefold.run(workflow_of(data, *SIGNATURE))


def test_a_real_signal_is_found(tmp_path):
    x, y = shifted(n=60, class_count=3, shift=2.5)
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), *SIGNATURE, permutations=49))
    assert results.summary["metrics"]["accuracy"] > 0.9
    assert results.summary["permutation_p"] == 0.02
    assert set(results.tables["features"]["feature"][:10]) == {f"f{j}" for j in range(10)}
