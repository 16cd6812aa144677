import numpy as np
import pytest

from support import data_of
from widefold_plugins.pca.median import geometric_median
from widefold_plugins.pca.spherical import Spherical

ROWS = np.array(
    [
        [-3, -2, -1, 0, 1, 2, 3, 4],
        [-2, -1.5, -0.2, 0.1, 0.9, 1.2, 2.4, -5],
        [0.5, -0.5, 0.3, -0.4, 0.2, -0.1, 0.6, 1.5],
    ]
).T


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
    state = Spherical().fit(data_of(ROWS))
    assert state["centre"] == pytest.approx([0.117721, 0.021472, -0.071839], abs=1e-6)
    assert state["loadings"][0] == pytest.approx([0.853861, 0.516958, 0.060629], abs=1e-6)


def test_spherical_resists_and_flags_gross_outliers():
    x = np.random.default_rng(0).normal(size=(100, 2000))
    x[10:, 0] *= 20
    x[:10] *= 5
    state = Spherical().fit(data_of(x))
    assert np.degrees(np.arccos(state["loadings"][0, 0])) < 18
    assert Spherical().project(state, data_of(x), trained_on=True).outlier[:10].all()
