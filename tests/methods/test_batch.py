import numpy as np
import pytest

from support import data_of, shifted
from widefold import InputError
from widefold_plugins.batch.dwd import DwdShift
from widefold_plugins.batch.mean import MeanShift

KINDS = [MeanShift, DwdShift]


def three_batches():
    batch = np.repeat(list("abc"), [20, 10, 12])
    return shifted(n=42, shift=0)[0] + 3 * (batch == "b")[:, None] - 2 * (batch == "c")[:, None], batch


def test_mean_shift_moves_every_batch_to_the_grand_mean():
    x, batch = three_batches()
    data = data_of(x, batch=batch)
    adjusted = MeanShift().apply(MeanShift().fit(data), data)
    for name in "abc":
        assert adjusted[batch == name].mean(axis=0) == pytest.approx(x.mean(axis=0))


@pytest.mark.parametrize(("kind", "bias"), [(MeanShift, 4.8), (DwdShift, 1.6)])
def test_bias_under_unbalanced_subtypes(kind, bias):
    def shift_along_subtypes(seed):
        subtype, batch = np.repeat([0, 1, 0, 1], [160, 40, 40, 160]), np.repeat([0, 1], 200)
        x = np.random.default_rng(seed).normal(size=(400, 2)) + 8 * np.column_stack([subtype, batch])
        data, method = data_of(x, batch=batch), kind(reference="0")
        return (x - method.apply(method.fit(data), data))[-1, 0]

    assert np.mean([shift_along_subtypes(seed) for seed in range(10)]) == pytest.approx(bias, abs=0.2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_alone_is_adjusted_as_in_company(kind):
    x, batch = three_batches()
    state = kind().fit(data_of(x, batch=batch))
    together = kind().apply(state, data_of(x, batch=batch))
    assert kind().apply(state, data_of(x[-1:], batch=batch[-1:])) == pytest.approx(together[-1:])


@pytest.mark.parametrize("kind", KINDS)
def test_an_unseen_batch(kind):
    x, batch = three_batches()
    state, new = kind().fit(data_of(x[:30], batch=batch[:30])), data_of(x[30:], batch=batch[30:])
    with pytest.raises(InputError, match="'c' is new"):
        kind().apply(state, new)
    assert (kind(unseen="leave").apply(state, new) == new.x).all()
    target = kind().apply(state, data_of(x[:30], batch=batch[:30])).mean()
    assert kind(unseen="adjust").apply(state, new).mean() == pytest.approx(target, abs=0.1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_batch_of_one_is_refused_by_name(kind):
    with pytest.raises(InputError, match="'lone' has one sample"):
        kind().check(data_of(np.eye(4), batch=["a", "a", "a", "lone"]))
