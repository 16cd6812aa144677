import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.metrics import adjusted_rand_score

import widefold
from designed import CLUSTER_COEFFICIENTS, NESTED, column, eight_clusters, layout, step_columns
from support import ROOT, data_of, read_csv
from widefold import InputError
from widefold_plugins.cluster.rate_distortion import RateDistortionClusters
from widefold_plugins.solvers.mixture.mixture import Mixture, Points

DATA, TRUTH = eight_clusters()


def test_an_em_iteration_is_the_textbook_one():
    x = np.random.default_rng(0).normal(size=(9000, 3)) @ np.tri(3)
    points = Points(x.T)
    mixture = Mixture.maximising(points.partitioned((x[:, 0] > 1) * 1, 2), np.ones((2, 3), bool))
    parts = zip(mixture.shares, mixture.means, mixture.covariances, strict=True)
    joint = np.array([share * stats.multivariate_normal.pdf(x, *rest) for share, *rest in parts])
    moments, likelihood = points.expect(mixture)
    weights = joint[1] / joint.sum(axis=0)
    assert likelihood == pytest.approx(np.log(joint.sum(axis=0)).sum())
    assert moments.means[1] == pytest.approx(np.average(x, axis=0, weights=weights))
    assert moments.scatters[1] == pytest.approx(np.cov(x.T, aweights=weights, bias=True), rel=1e-4)


def test_a_sparse_mean_maximises_the_likelihood():
    x = np.random.default_rng(1).normal(0.5, size=(200, 3)) @ np.tri(3)
    mixture = Mixture.maximising(
        Points(x.T).partitioned(np.zeros(200, int), 1), np.array([[True, False, True]])
    )

    def volume(free):
        errors = x - np.insert(free, 1, 0)
        return np.linalg.slogdet(errors.T @ errors)[1]

    assert mixture.means[0] == pytest.approx(np.insert(optimize.minimize(volume, [0, 0]).x, 1, 0), abs=1e-4)


@pytest.mark.parametrize(("search", "clusters"), [("hull", None), ("backward", 8), ("cem", 8)])
def test_recovers_eight_sparse_profiles(search, clusters):
    found = RateDistortionClusters(**NESTED, by="values", search=search, clusters=clusters).cluster(
        DATA, None
    )
    labels = column(found, "cluster")
    assert adjusted_rand_score(TRUTH, labels) > 0.97
    assert found.summary["conditions"] == ["A, 0", "A, 1", "A, 2", "B, 0", "B, 1", "B, 2"]
    wrong_classes = 0
    for cluster in found.summary["clusters"]:
        level, *steps = CLUSTER_COEFFICIENTS[np.bincount(TRUTH[labels == cluster["cluster"]]).argmax()]
        assert cluster["profile"] == pytest.approx(level + step_columns(layout(1)) @ steps, abs=0.25)
        wrong_classes += cluster["model_class"] != f"({' '.join('0+-'[sign] for sign in np.sign(steps))})"
    assert wrong_classes <= 1


def test_units_offsets_and_batches_change_nothing():
    rng, batch, method = (
        np.random.default_rng(2),
        np.arange(12) % 2,
        RateDistortionClusters(**NESTED, clusters=8),
    )
    moved = 1e-4 * (DATA.x + rng.normal(size=(2, 1000))[batch] * 5)
    other = method.cluster(data_of(moved, batch=batch, sheet=DATA.sheet), None)
    assert (column(other, "cluster") == column(method.cluster(DATA, None), "cluster")).all()


def test_clusters_only_called_genes_that_have_a_profile():
    x = DATA.x.copy()
    x[:, 0], x[:2, 1], x[0, 2] = 1, np.nan, np.nan
    found = RateDistortionClusters(**NESTED, clusters=2).cluster(
        data_of(x, sheet=DATA.sheet), np.arange(1000) < 300
    )
    assert set(found.table["feature"]) == set(DATA.features[2:300])
    assert "lacking a condition: 2" in found.notes[0]


def test_too_few_genes():
    assert RateDistortionClusters(**NESTED).cluster(DATA, np.zeros(1000, bool)).summary["clusters"] == []
    with pytest.raises(InputError, match="Ask for fewer"):
        RateDistortionClusters(**NESTED, clusters=9).cluster(DATA, np.arange(1000) < 50)


def test_from_counts_to_the_planted_courses(tmp_path):
    widefold.run(ROOT / "workflows/time-course.toml", out=tmp_path)
    called = {row["feature"] for row in read_csv(tmp_path / "tests.csv") if row["model_class"]}
    rows = read_csv(tmp_path / "clusters.csv")
    assert {row["feature"] for row in rows} == called
    planted = [(row["feature"][:3], row["cluster"]) for row in rows if not row["feature"].startswith("flat")]
    assert len(planted) > 330
    assert adjusted_rand_score(*zip(*planted, strict=True)) > 0.9
