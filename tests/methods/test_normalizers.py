import numpy as np
import pytest

from support import data_of, shifted
from widefold import InputError
from widefold_plugins.normalize.log import Log
from widefold_plugins.normalize.quantile import Quantile
from widefold_plugins.normalize.standardize import Standardize


def through(method, train, new=None):
    return method.apply(method.fit(data_of(train)), data_of(train if new is None else new))


def test_log():
    assert through(Log(), np.array([[0, 1, 7]])) == pytest.approx(np.array([[0, 1, 3]]))
    assert through(Log(floor=10, offset=0, base=10), np.array([[-5, 100]])) == pytest.approx(
        np.array([[1, 2]])
    )


def test_log_of_a_negative_names_the_cell():
    with pytest.raises(InputError, match=r"'s1', feature 'f0' is -0\.5"):
        through(Log(), np.array([[1, 2], [-0.5, 3]]))


def test_standardize_uses_the_training_samples():
    x, new = shifted()[0], shifted(seed=1)[0]
    assert through(Standardize(), x, new) == pytest.approx((new - x.mean(axis=0)) / x.std(axis=0))


def test_standardize_keeps_a_constant_at_zero():
    x = shifted(n=37)[0]
    x[:, 3] = 0.1
    assert not through(Standardize(), x, x + 1)[:, 3].any()


def test_quantile_agrees_with_limma():
    x = np.array([[5, 2, 3, 4], [4, 1, 4, 2], [3, 4, 6, 8]])
    limma = np.array([[17 / 3, 2, 3, 14 / 3], [31 / 6, 2, 31 / 6, 3], [2, 3, 14 / 3, 17 / 3]])
    assert through(Quantile(), x) == pytest.approx(limma)
    assert through(Quantile(), x, x[1:2] * 100) == pytest.approx(limma[1:2])
