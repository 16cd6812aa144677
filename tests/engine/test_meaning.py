"""Each number of a run means what the manual says: it is checked against a computation of its own."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import widefold
from support import data_of, shifted, workflow_of
from widefold_plugins.classify.dwd import Dwd
from widefold_plugins.screen.f import AnovaF

X, Y = shifted(n=45, shift=0.9)
FIVE = {"use": "size.top", "k": 5}
SIGNATURE = ("screen.f", FIVE, "classify.dwd")


def run(*steps, x=X, y=Y, data=None, columns=None, plugins=(), **validate):
    workflow = workflow_of({"response": "y"} | (data or {}), *steps, **validate)
    return widefold.run(workflow, matrix=x, samples={"y": y} | (columns or {}), jobs=1, plugins=plugins)


def margins(train, test):
    """How far DWD on these training rows puts each test row on the side of class 1."""
    scores = Dwd().apply(Dwd().fit(data_of(X[train], Y[train])), data_of(X[test]))
    return scores[:, 1] - scores[:, 0]


def platt_slope(margin, y, repeats=1):
    size = np.bincount(y)[y] / repeats
    target, own = (size + 1) / (size + 2), np.where(y, margin, -margin)

    def loss(slope):
        return -(
            (target * special.log_expit(slope * own) + (1 - target) * special.log_expit(-slope * own)) / size
        ).sum()

    return optimize.minimize_scalar(
        loss, bounds=(2e-3 / (margin**2).mean() ** 0.5, 1e3), options={"xatol": 1e-9}
    ).x


def test_a_folds_probabilities_are_calibrated_on_its_inner_folds_alone():
    table = run("classify.dwd").tables["predictions"]
    fold = table["fold"]
    for outer in set(fold):
        inner = np.empty(len(Y))
        for other in set(fold) - {outer}:
            inner[fold == other] = margins((fold != outer) & (fold != other), fold == other)
        slope = platt_slope(inner[fold != outer], Y[fold != outer])
        expected = special.expit(slope * margins(fold != outer, fold == outer) + special.logit(Y.mean()))
        assert table["p_1"][fold == outer] == pytest.approx(expected, abs=1e-3)


def test_tests_take_the_first_option_whatever_tuning_chose():
    x = np.exp(4 * shifted(n=45, shift=1.5)[0])
    either = {"either": [{"use": "normalize.filter"}, {"use": "normalize.log", "offset": 0}]}
    results = run(either, *SIGNATURE, "test.f", x=x, data={"assay": "proportions"})
    assert results.summary["model"][0]["use"] == "normalize.log"
    tests = results.tests.set_index("feature").loc[map(str, range(200))]
    assert tests["p"].to_numpy() == pytest.approx(stats.ttest_ind(x[Y == 0], x[Y == 1]).pvalue)


def test_tests_read_values_that_are_neither_standardized_nor_winsorized():
    x = 5 * X
    x[0] += 40
    tests = run("normalize.winsorize", "normalize.standardize", "test.f", x=x).tests
    effects = tests.set_index("feature").loc[map(str, range(200)), "effect_response[1]"]
    assert effects.to_numpy() == pytest.approx(x[Y == 1].mean(axis=0) - x[Y == 0].mean(axis=0))


def test_diproperm_reads_the_adjusted_matrix():
    batch = np.repeat([0, 1, 0, 1], [16, 7, 6, 16])
    y = np.repeat([0, 1], [23, 22])
    x = X + 3 * batch[:, None]
    test = {"use": "test.diproperm", "direction": "mean_difference", "permutations": 19}
    results = run("batch.mean", test, x=x, y=y, data={"batch": "site"}, columns={"site": batch})
    adjusted = x - np.array([x[batch == code].mean(axis=0) for code in (0, 1)])[batch]
    gap = np.linalg.norm(adjusted[y == 1].mean(axis=0) - adjusted[y == 0].mean(axis=0))
    assert results.summary["analyses"][0]["statistic"] == pytest.approx(gap)


def test_the_permutation_p_is_that_of_the_mean_over_the_repeats():
    summary = run(*SIGNATURE, x=shifted(n=45, shift=0)[0], repeats=8, permutations=99).summary
    null, repeats = np.array(summary["permutation_scores"]), summary["repeat_scores"]
    p = [(1 + (null >= score - 1e-12).sum()) / 100 for score in (repeats[0], max(repeats), np.mean(repeats))]
    assert len(set(p)) == 3
    assert summary["permutation_p"] == pytest.approx(p[2])


def test_one_vs_rest_sets_the_named_class_against_the_others():
    x, y = shifted(n=45, class_count=3, shift=3)
    results = run(*SIGNATURE, x=x, y=np.array(["a", "b", "c"])[y], data={"one_vs_rest": "c"})
    assert results.summary["data"]["classes"] == {"c": 15, "rest": 30}
    assert results.predictions["truth"].tolist() == np.where(y == 2, "c", "rest").tolist()
    assert results.predict(x[:3])["predicted"].tolist() == ["rest", "rest", "c"]


def test_keep_applies_to_every_column_that_it_names():
    site, sex = np.arange(45) % 5, np.arange(45) // 30
    keep = {"site": [0, 1, 4], "sex": 0}
    results = run("screen.f", data={"keep": keep}, columns={"site": site, "sex": sex})
    assert np.array_equal(results.data.x, X[np.isin(site, keep["site"]) & (sex == 0)])


def clopper_pearson(share, count):
    """The shares under which the observed one lies in a tail of 2.5%."""
    hits, misses = share * count, (1 - share) * count
    return [stats.beta.ppf(0.025, hits, misses + 1), stats.beta.ppf(0.975, hits + 1, misses) if misses else 1]


@pytest.mark.parametrize(("group_size", "independent"), [(1, 48), (4, 12)])
def test_intervals_are_clopper_pearsons_on_the_number_of_groups(group_size, independent):
    x, _ = shifted(n=48, shift=0)
    group = np.arange(48) // group_size
    x[:, :5] += 0.9 * (group % 2)[:, None]
    summary = run(*SIGNATURE, x=x, y=group % 2, data={"group": "id"}, columns={"id": group}).summary
    for name, information in {"accuracy": 1, "balanced_accuracy": 1, "auc": 0.55}.items():
        expected = clopper_pearson(summary["metrics"][name], independent / 1.5 * information)
        assert summary["intervals"][name] == pytest.approx(expected, abs=1e-6), name
    recall = summary["metrics"]["recall"]["1"]
    assert summary["intervals"]["recall"]["1"] == pytest.approx(
        clopper_pearson(recall, independent / 3), abs=1e-6
    )


def test_each_alternative_reports_what_it_scores_alone():
    entries = [{"use": "size.top", "tune": {"k": [1, 3]}}, {"use": "size.hard", "multiplier": 10}]
    alternatives = run("screen.f", {"either": entries}, "classify.dwd").summary["alternatives"]
    alone = [run("screen.f", entry, "classify.dwd").summary for entry in entries]
    assert alone[0]["metrics"]["auc"] != alone[1]["metrics"]["auc"]
    for alternative, expected in zip(alternatives, alone, strict=True):
        assert alternative["metrics"]["auc"] == pytest.approx(expected["metrics"]["auc"])
        assert alternative["metrics"]["log_loss"] == pytest.approx(expected["metrics"]["log_loss"], rel=1e-4)


def test_stability_is_how_often_a_disjoint_half_selects_the_feature_too():
    x, y = shifted(n=45, shift=1.3, marked=12, seed=2)
    results = run("screen.f", {"use": "size.top", "tune": {"k": [1, 16]}}, "classify.dwd", x=x, y=y)
    assert results.summary["signature_size"] == 16
    halves = [results.data.response.halves(number) for number in range(10)]
    scores = np.array(
        [[AnovaF().score(data_of(x[half == side], y[half == side])) for side in (0, 1)] for half in halves]
    )
    selected = (-scores).argsort().argsort() < 16
    twice = 2 * selected.all(axis=1).sum(axis=0)
    expected = twice / np.maximum(selected.sum(axis=(0, 1)), np.minimum(twice + 2, 20))
    assert results.features.set_index("feature")["stability"][
        list(map(str, range(200)))
    ].tolist() == pytest.approx(expected)


def test_dropped_outliers_train_no_later_step_but_are_scored():
    largest = []

    class Witness(widefold.Normalizer):
        name = "normalize.witness"

        def fit(self, data):
            largest.append(data.x.max())
            return {}

        def apply(self, state, data):
            return data.x

    class Offer:
        @widefold.hook
        def widefold_methods(self):
            return [Witness]

    x = X.copy()
    x[7] += 100
    pca = {"use": "pca.spherical", "drop_outliers": True}
    results = run(pca, "normalize.witness", *SIGNATURE, x=x, plugins=[Offer()], permutations=2)
    assert len(largest) > 15
    assert max(largest) < 50
    assert len(results.predictions) == 45
