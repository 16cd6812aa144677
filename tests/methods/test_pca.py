import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.stats import median_abs_deviation, rankdata

import widefold
from pca_designs import TIMES, clean, curves, degrees, gross, largest_share, relatives
from support import ROOT, data_of, shifted, workflow_of, write_study
from widefold import InputError
from widefold_plugins.pca.classical import Classical
from widefold_plugins.pca.l1 import L1
from widefold_plugins.pca.pursuit import ProjectionPursuit
from widefold_plugins.pca.ranks import SpatialRanks
from widefold_plugins.pca.robpca import Robpca
from widefold_plugins.pca.spherical import Spherical
from widefold_plugins.pca.vl1 import VisualL1
from widefold_plugins.solvers.pca.descent import l1_axes
from widefold_plugins.solvers.pca.deviations import least_deviations
from widefold_plugins.solvers.pca.median import geometric_median

each_kind = pytest.mark.parametrize(
    "kind", [Classical, Spherical, SpatialRanks, ProjectionPursuit, Robpca, VisualL1, L1]
)
ROWS = np.array(
    [
        [-3, -2, -1, 0, 1, 2, 3, 4],
        [-2, -1.5, -0.2, 0.1, 0.9, 1.2, 2.4, -5],
        [0.5, -0.5, 0.3, -0.4, 0.2, -0.1, 0.6, 1.5],
    ]
).T


def loadings(method, x):
    return method.fit(data_of(x))["loadings"]


def projected(method, x, new=None):
    return method.project(method.fit(data_of(x)), data_of(x if new is None else new), trained_on=new is None)


def agree(ours, theirs):
    """The largest angle between corresponding rows."""
    return max(map(degrees, ours, np.asarray(theirs)))


@pytest.mark.parametrize(
    ("points", "median"),
    [
        ([(0, 0), (4, 0), (3, 3), (0, 1)], (0.8, 0.8)),
        ([(0, 0), (1, 0), (0, 1)], [(3 - 3**0.5) / 6] * 2),
        ([(0, 0), (0, 0), (1, 0.1), (-1, 0.1)], (0, 0)),
    ],
)
def test_geometric_median(points, median):
    assert geometric_median(np.array(points, float)) == pytest.approx(median, abs=1e-7)


def test_spherical_exact_case():
    state = Spherical(components=3).fit(data_of(ROWS))
    assert state["centre"] == pytest.approx([0.117721, 0.021472, -0.071839], abs=1e-6)
    assert state["loadings"][0] == pytest.approx([0.853861, 0.516958, 0.060629], abs=1e-6)
    assert state["sphere_eigenvalues"] == pytest.approx([0.705991, 0.195125, 0.098884], abs=1e-6)


def test_spherical_agrees_with_rrcov_on_bladder():
    x = pd.read_csv(ROOT / "workflows/data/bladder/matrix.tsv.gz", sep="\t", index_col=0).to_numpy().T
    theirs = [
        [29.256, 2.913, 1.953, 17.602],
        [34.269, 15.806, 9.538, 0.243],
        [114.469, 21.331, 1.247, 26.544],
    ]
    ours = projected(Spherical(components=4, order="mad"), x).scores[[0, 20, 56]]
    assert np.abs(ours) == pytest.approx(np.array(theirs), abs=0.03)


@pytest.mark.parametrize("shape", [(20, 1500), (40, 6), (12, 12)])
def test_sample_space_gives_the_direct_formulas(shape):
    x = np.random.default_rng(0).normal(size=shape)
    x[1], x[:, 2] = x[0], 7
    offsets, pairs = x - geometric_median(x), x[:, None] - x
    radii = np.linalg.norm(offsets, axis=1, keepdims=True)
    decomposed = {
        Classical(): x - x.mean(axis=0),
        Spherical(): offsets / radii,
        SpatialRanks(form="radii"): offsets / radii * rankdata(radii)[:, None],
        SpatialRanks(): (pairs / np.linalg.norm(pairs, axis=2, keepdims=True).clip(1e-9)).sum(axis=1),
    }
    for method, matrix in decomposed.items():
        assert agree(loadings(method, x), np.linalg.svd(matrix, full_matrices=False)[2]) < 1e-4


def test_robpca_is_close_to_rrcov():
    first = [0.3726, 0.3648, 0.3581, 0.3213, 0.3281, 0.2872, 0.293, 0.2824, 0.2695, 0.2614]
    second = [0.429, 0.3623, 0.2498, 0.1392, 0.0076, -0.0567, -0.2874, -0.3005, -0.4083, -0.51]
    assert agree(loadings(Robpca(), curves(0)), [first, second]) < 1


def test_robpca_ignores_and_flags_a_tight_cluster():
    x = clean(0, 100, 500)
    x[:20] = 0.1 * x[:20] + 3
    assert np.linalg.norm(loadings(Robpca(), x)[:, :2], axis=1).min() > 0.95
    assert projected(Robpca(), x).outlier[:20].all()


def test_pursuit_reaches_the_scales_of_pcapp():
    reached = median_abs_deviation(projected(ProjectionPursuit(), curves(0)).scores, scale="normal")
    assert (reached >= [14.759, 5.893]).all()


def test_l1_exact_case():
    expected = [[0.862860, 0.500459, 0.070814], [-0.479943, 0.855185, -0.195740]]
    assert loadings(VisualL1(centre="coordinate"), ROWS) == pytest.approx(np.array(expected), abs=1e-6)


def test_full_rank_l1_agrees_with_pcal1():
    x = np.random.default_rng(0).normal(size=(30, 200)) * np.r_[20, 15, 10, np.ones(197)]
    theirs = [[0.751199, 0.62754, -0.066398], [-0.619162, 0.753668, 0.084907]]
    ours = loadings(VisualL1(centre="coordinate", dimensions="all"), x)
    assert ours[:, :3] == pytest.approx(np.array(theirs), abs=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_least_deviations_agrees_with_highs(seed):
    rng = np.random.default_rng(seed)
    rows = rng.standard_t(2, (2 + 3 * seed, 30)) if seed % 2 else rng.integers(-1, 2, (2 + seed, 30)) * 1.0
    best = -linprog(-rows[0], A_eq=rows[1:], b_eq=np.zeros(len(rows) - 1), bounds=(-1, 1)).fun
    assert least_deviations(rows[1:], rows[0], np.inf)[1] == pytest.approx(best, rel=1e-9)
    assert least_deviations(rows[1:], rows[0], 0.9 * best)[1] == np.inf


def test_bounds_do_not_change_the_best_hyperplane():
    for seed in range(5):
        vectors, lengths, _ = np.linalg.svd(shifted(30, 100, seed=seed)[0], full_matrices=False)
        points = (vectors * lengths)[:, :16]
        assert (
            degrees(l1_axes(points, orthogonal=True)[:, -1], l1_axes(points, orthogonal=False)[:, -1]) < 1e-4
        )


def test_l1_scores_resist_a_wild_cell():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 2)) @ rng.normal(size=(2, 200)) + rng.normal(scale=0.1, size=(30, 200))
    new = np.array([x[0], x[0] + 1000 * (np.arange(200) == 3)])
    assert np.ptp(projected(L1(), x, new).scores, axis=0).max() < 0.1
    assert np.ptp(projected(VisualL1(), x, new).scores, axis=0).max() > 10


@pytest.mark.parametrize(
    ("method", "flat", "tilt"),
    [
        (Classical(), 11.1, 73.5),
        (Spherical(), 5.2, 9.2),
        (SpatialRanks(form="radii"), 3.6, 9.7),
        (SpatialRanks(), 3.7, 6.9),
        (VisualL1(), 4.0, 8.0),
        (Robpca(), 3.6, 7.3),  # rrcov's, on these same draws
    ],
    ids=str,
)
def test_curves_with_an_outlier(method, flat, tilt):
    fits = [loadings(method, curves(seed)) for seed in range(40)]
    angles = [(degrees(first, np.ones(10)), degrees(second, TIMES - 5)) for first, second in fits]
    assert np.median(angles, axis=0) == pytest.approx([flat, tilt], rel=0.2)
    assert projected(method, curves(0)).outlier[-1]


def test_relatives_take_spherical_components_but_not_l1_ones():
    x, population, related = relatives(0)
    spherical, visual = (projected(kind(components=4), x).scores for kind in (Spherical, VisualL1))
    assert largest_share(spherical, related) > 0.9
    assert largest_share(visual, related) < 0.1
    assert abs(np.corrcoef(visual[:, 0], population)[0, 1]) > 0.95


@pytest.mark.parametrize(
    ("kind", "survives"), [(Classical, 0), (Spherical, 25), (SpatialRanks, 25), (Robpca, 25), (VisualL1, 10)]
)
@pytest.mark.parametrize("outliers", [10, 25])
def test_gross_outliers(kind, survives, outliers):
    x = gross(0, outliers)
    angle = np.degrees(np.arccos(abs(loadings(kind(), x)[0, 0])))
    assert angle < 18 if outliers <= survives else angle > 70
    flags = projected(kind(), x).outlier
    assert flags[:outliers].all()
    assert flags[outliers:].sum() <= 4


@pytest.mark.parametrize("kind", [Spherical, SpatialRanks, Robpca])
def test_one_absurd_value_costs_no_precision(kind):
    x = gross(0, 0)
    x[0, 5] = 1e12
    assert loadings(kind(), x)[0, 0] > 0.96
    assert projected(kind(), x).outlier[0]


@pytest.mark.parametrize("kind", [Classical, Spherical])
@pytest.mark.parametrize(
    ("n", "p", "groups"), [(60, 1000, (1,)), (20, 1000, (1,)), (100, 10, (1,)), (60, 500, (0.75, 0.25))]
)
def test_few_ordinary_samples_are_flagged(kind, n, p, groups):
    studies = [clean(seed, 2 * n, p, groups) for seed in range(25)]
    assert 0.005 < np.mean([projected(kind(), x[:n]).outlier for x in studies]) < 0.04
    assert np.mean([projected(kind(), x[:n], x[n:]).outlier for x in studies]) < 0.04


def test_training_distances_are_those_of_held_out_samples():
    x = clean(0, 30, 1000)

    def held_out(row):
        others = np.delete(x, row, axis=0)
        offset, axes = x[row] - others.mean(axis=0), loadings(Classical(), others)
        return np.linalg.norm(offset - axes.T @ (axes @ offset))

    ratios = projected(Classical(), x).orthogonal_distance / [held_out(row) for row in range(30)]
    assert ratios == pytest.approx(ratios.mean(), rel=0.01)


@each_kind
def test_new_outliers_are_flagged(kind):
    x, new = clean(0, 60, 500), np.random.default_rng(1).normal(size=(3, 500))
    # Pursuit misses more of the signal, so its ordinary samples lie at more varied distances.
    new[1] *= 2 if kind is ProjectionPursuit else 1.3
    new[2, 0] = 150
    assert projected(kind(), x, new).outlier.tolist() == [False, True, True]


@each_kind
def test_odd_training_sets(kind):
    rng = np.random.default_rng(0)
    mostly_copies = rng.normal(size=(9, 30))
    mostly_copies[:6] = mostly_copies[0]
    for x in [rng.normal(size=(3, 30)), rng.binomial(2, 0.2, (15, 3)), mostly_copies, ROWS[:, :2] + 1e9]:
        assert loadings(kind(), x) @ loadings(kind(), x).T == pytest.approx(np.eye(2), abs=1e-6)
        assert all(np.isfinite(values).all() for values in vars(projected(kind(), x)).values())
    with pytest.raises(InputError, match="span only 3 dimensions"):
        kind(components=4).fit(data_of(mostly_copies))


@pytest.mark.parametrize(("shape", "most"), [((50, 20_000), 1), ((20_000, 50), 4)])
def test_working_memory(shape, most):
    data = data_of(np.random.default_rng(0).normal(size=shape))
    Spherical().fit(data_of(ROWS))
    tracemalloc.start()
    Spherical().project(Spherical().fit(data), data, trained_on=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < most * data.x.nbytes


def test_scores_feed_a_classifier_and_outliers_are_still_scored(tmp_path):
    x, y = shifted(n=40, marked=30)
    x[0] *= 10
    step = {"use": "pca.spherical", "output": "scores", "drop_outliers": True, "tune": {"components": [1, 3]}}
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), step, "classify.dwd"), jobs=1)
    assert results.summary["metrics"]["accuracy"] > 0.9
    assert results.tables["pca"]["outlier"][0]
    assert len(results.tables["pca"]["sample"]) == len(results.tables["predictions"]["sample"]) == 40
