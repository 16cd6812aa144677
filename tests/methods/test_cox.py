import numpy as np
import pytest

import widefold
from support import data_of, read_csv, write_study
from widefold import InputError
from widefold.scaffold.workflow import write_workflow
from widefold_plugins.test.cox import CoxTest


def cohort(n=60, p=30, seed=0):
    """Tied times that follow age and the first feature. The third feature has gaps."""
    random = np.random.default_rng(seed)
    age, x = random.normal(60, 8, n).round(), random.normal(8, 2, (n, p))
    x[:, 1] += age / 5
    times = np.ceil(6 * random.exponential(np.exp(-(age - 60) / 10 - (x[:, 0] - 8) / 2)))
    x[::7, 2] = np.nan
    return x, np.column_stack([times, random.random(n) < 0.7]), age


def by_feature(found, *headings):
    order = np.argsort([int(name[1:]) for name in found.table["feature"]])
    return np.column_stack([found.table[heading][order] for heading in headings])


# From survival 3.5: coxph's hazard ratio and its lower limit, and its score test from the covariates' fit.
ADJUSTED = {
    "f0": [1.517196645, 1.282131844, 24.96295012, 5.844265088e-07],
    "f1": [0.9591472108, 0.8218582124, 0.2802808707, 0.5965171832],
    "f2": [0.9500936821, 0.8152874365, 0.4306819658, 0.5116545076],
}
STRATIFIED = [2.435517774, 16.79395617]


def test_init_writes_it_and_it_agrees_with_survival(tmp_path):
    x, y, age = cohort()
    columns = {"y": y[:, 0], "dead": y[:, 1].astype(int), "age": age, "batch": np.arange(60) % 3}
    data = write_study(tmp_path, x, **columns) | {"event": "dead", "covariates": ["age"]}
    assert write_workflow(tmp_path / "w.toml", data).steps[-1].settings == {"use": "test.cox"}
    workflow = {
        "data": data | {"response_type": "survival"},
        "step": [{"use": "test.cox", "calibrate": False}],
    }
    widefold.run(workflow, out=tmp_path / "out")
    rows = {row["feature"]: row for row in read_csv(tmp_path / "out" / "tests.csv")}
    for feature, expected in ADJUSTED.items():
        ours = [float(rows[feature][name]) for name in ("hazard_ratio", "hazard_ratio_low", "statistic", "p")]
        assert ours == pytest.approx(expected, rel=1e-7)
        assert float(rows[feature]["effect_response"]) == pytest.approx(np.log(expected[0]), rel=1e-6)


def test_groups_whose_times_differ_are_strata():
    x, y, _ = cohort()
    # No two of a group share a time, so none are replicates.
    group = y[:, 0].argsort(kind="stable").argsort() % 20
    found = CoxTest(calibrate=False).test(data_of(x, y, group=group))
    assert by_feature(found, "hazard_ratio", "statistic")[0] == pytest.approx(STRATIFIED, rel=1e-7)


def test_replicates_count_once():
    x, y, _ = cohort()
    noise = np.random.default_rng(1).normal(size=x.shape)
    twice = data_of(np.vstack([x + noise, x - noise]), np.vstack([y, y]), group=np.tile(np.arange(60), 2))
    ours, once = (by_feature(CoxTest().test(data), "p", "hazard_ratio") for data in (twice, data_of(x, y)))
    assert ours == pytest.approx(once)


def test_a_feature_that_orders_the_deaths_comes_first_and_a_constant_one_last():
    x, y, _ = cohort()
    y[:, 0] = np.arange(60)
    x[:, 5], x[:, 6] = -y[:, 0], 0.1
    table = CoxTest().test(data_of(x, y)).table
    assert (table["feature"][0], table["hazard_ratio"][0]) == ("f5", np.inf)
    assert table["p"][0] < 1e-10
    assert (table["feature"][-1], table["p"][-1]) == ("f6", 1)


def test_shuffles_correct_for_skewed_features():
    y = cohort()[1]
    y[::2, 1] = 0
    data = data_of(np.random.default_rng(2).lognormal(0, 1.5, (60, 4000)), y)
    textbook, calibrated = (CoxTest(calibrate=on).test(data) for on in (False, True))
    assert textbook.summary["called"] > 5
    assert calibrated.summary["called"] == 0
    assert np.mean(calibrated.table["p"] < 0.01) == pytest.approx(0.01, abs=0.005)


def test_a_design_is_refused():
    with pytest.raises(InputError, match="covariates"):
        CoxTest(design="age").check(data_of(*cohort()[:2]))
