import numpy as np
import pandas as pd
import pytest

import widefold
from support import ROOT, data_of, read_csv, shifted, workflow_of, write_matrix, write_sheet, write_study
from widefold import InputError
from widefold_plugins.batch.combat import ComBat
from widefold_plugins.batch.dwd import DwdShift
from widefold_plugins.batch.mean import MeanShift

each_kind = pytest.mark.parametrize("kind", [MeanShift, DwdShift, ComBat])
SIGNATURE = ("screen.f", {"use": "size.top", "k": 5}, "classify.dwd")


def three_batches(shift=0):
    batch = np.repeat(list("abc"), [20, 10, 12])
    return shifted(n=42, shift=shift)[0] + 3 * (batch == "b")[:, None] - 2 * (batch == "c")[:, None], batch


def adjusted(method, x, batch):
    data = data_of(x, batch=batch)
    return method.apply(method.fit(data), data)


@pytest.fixture(scope="module")
def bladder():
    folder = ROOT / "workflows/data/bladder"
    x = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col=0).to_numpy().T
    return x, pd.read_csv(folder / "samples.csv")["batch"]


@pytest.mark.parametrize(
    ("settings", "from_sva"),
    [
        ({}, [10.08626, 10.90904, 3.61137, 3.61972]),
        ({"reference": "2"}, [10.17463, 10.753, 3.71623, 3.74964]),
        ({"mean_only": True}, [10.05758, 10.77415, 3.52313, 3.58876]),
        ({"mean_only": True, "reference": "2"}, [10.11306, 10.753, 3.56902, 3.67007]),
    ],
)
def test_combat_agrees_with_sva_on_bladder(bladder, settings, from_sva):
    cells = [0, 20, 40, 56], [0, 100, 10_000, 22_282]
    assert adjusted(ComBat(**settings), *bladder)[cells] == pytest.approx(from_sva, abs=2e-4)


def test_combat_evens_out_the_spread():
    x, batch = three_batches()
    x[batch == "b"] *= 4
    out = adjusted(ComBat(), x, batch)
    assert out[batch == "b"].std(axis=0).mean() == pytest.approx(
        out[batch == "a"].std(axis=0).mean(), rel=0.1
    )


def test_combat_passes_on_a_feature_that_is_constant_in_a_batch():
    x, batch = three_batches()
    x[batch == "b", 0] = 0.1
    assert (adjusted(ComBat(), x, batch)[:, 0] == x[:, 0]).all()
    assert "1 of the features" in ComBat().notes(ComBat().fit(data_of(x, batch=batch)))[0]


def test_mean_shift_moves_every_batch_to_the_grand_mean():
    x, batch = three_batches()
    for name in "abc":
        assert adjusted(MeanShift(), x, batch)[batch == name].mean(axis=0) == pytest.approx(x.mean(axis=0))


@pytest.mark.parametrize(
    ("p", "size", "gap", "share", "by_mean", "by_dwd"),
    [
        (2, 200, 8, 0.5, 0, 0),
        (2, 200, 8, 0.8, 4.8, 1.6),
        (2, 200, 8, 0.9, 6.4, 2.8),
        (2000, 50, 40, 0.8, 24, 10.9),
        (2000, 50, 8, 0.8, 4.8, 4.4),
    ],
)
def test_bias_under_unbalanced_subtypes(p, size, gap, share, by_mean, by_dwd):
    most = round(share * size)
    subtype, batch = np.repeat([0, 1, 0, 1], [most, size - most, size - most, most]), np.repeat([0, 1], size)

    def shifts_along_subtypes(seed):
        x = np.random.default_rng(seed).normal(size=(2 * size, p))
        x[:, :2] += gap * np.column_stack([subtype, batch])
        return [(x - adjusted(kind(reference="0"), x, batch))[-1, 0] for kind in (MeanShift, DwdShift)]

    bias = np.mean([shifts_along_subtypes(seed) for seed in range(10)], axis=0)
    assert bias == pytest.approx([by_mean, by_dwd], abs=0.2)


@each_kind
def test_the_reference_stays_exactly_as_it_is(kind):
    x, batch = three_batches()
    out = adjusted(kind(reference="b"), x, batch)
    assert (out[batch == "b"] == x[batch == "b"]).all()
    assert out.mean() == pytest.approx(3, abs=0.1)


@each_kind
@pytest.mark.parametrize("width", [1, 2, 200])
def test_constant_features_stay_constant(kind, width):
    x, batch = three_batches()
    x[:, 0] = 0.1
    out = adjusted(kind(), x[:, :width], batch)
    assert np.isfinite(out).all()
    assert np.ptp(out[:, 0]) == 0


@each_kind
def test_a_sample_alone_is_adjusted_as_in_company(kind):
    x, batch = three_batches()
    state = kind().fit(data_of(x, batch=batch))
    together = kind().apply(state, data_of(x, batch=batch))
    assert kind().apply(state, data_of(x[-1:], batch=batch[-1:])) == pytest.approx(together[-1:])


@each_kind
def test_an_unseen_batch(kind):
    x, batch = three_batches()
    state, new = kind().fit(data_of(x[:30], batch=batch[:30])), data_of(x[30:], batch=batch[30:])
    with pytest.raises(InputError, match="'c' is new"):
        kind().apply(state, new)
    assert (kind(unseen="leave").apply(state, new) == new.x).all()
    target = kind().apply(state, data_of(x[:30], batch=batch[:30])).mean()
    assert kind(unseen="adjust").apply(state, new).mean() == pytest.approx(target, abs=0.1)
    with pytest.raises(InputError, match="'c' has one sample"):
        kind(unseen="adjust").apply(state, new.rows(np.array([0])))


@each_kind
def test_a_batch_of_one_is_refused_by_name(kind):
    with pytest.raises(InputError, match="'lone' has one sample"):
        kind().check(data_of(np.eye(4), batch=["a", "a", "a", "lone"]))


@each_kind
@pytest.mark.parametrize("folds", ["batch", "leave-one-out", 3])
def test_folds_that_lack_the_reference(tmp_path, caplog, kind, folds):
    x, batch = three_batches(shift=4)
    batch[:2] = "d"
    step = {"use": kind.name, "reference": "d"}
    workflow = workflow_of(
        write_study(tmp_path, x, y=np.arange(42) % 2, batch=batch), step, *SIGNATURE, folds=folds
    )
    assert widefold.run(workflow, jobs=1).summary["metrics"]["accuracy"] > 0.9
    assert "new batch" not in caplog.text


@pytest.mark.parametrize(("size", "warns"), [(9, True), (10, False)])
def test_a_small_new_batch_warns(tmp_path, caplog, size, warns):
    x, batch = three_batches()
    widefold.run(workflow_of(write_study(tmp_path, x, batch=batch), "batch.combat"), out=tmp_path / "run")
    files = (
        write_matrix(tmp_path / "new.tsv", x[:size]),
        write_sheet(tmp_path / "new.csv", batch=["z"] * size),
    )
    widefold.load_model(tmp_path / "run/model.widefold").predict(*files, unseen="adjust")
    assert ("the new batch 'z' is adjusted from only" in caplog.text) == warns


def r_squared(x, design):
    design = np.column_stack([np.ones(len(x)), design])
    return (design @ np.linalg.lstsq(design, x)[0]).var(axis=0).sum() / x.var(axis=0).sum()


@pytest.mark.parametrize("response", [None, "classes", "numeric"])
def test_shares_of_variance(tmp_path, response):
    (x, batch), y = three_batches(shift=3), np.arange(42) % 3
    data = write_study(tmp_path, x, batch=batch, **({"y": y} if response else {}))
    data["response_type"] = response or "classes"
    results = widefold.run(workflow_of(data, {"use": "batch.dwd", "save": True}), jobs=1)
    for when, matrix in {"before": x, "after": results.adjusted.x}.items():
        by_class = response and r_squared(matrix, y if response == "numeric" else pd.get_dummies(y))
        expected = {"batch": r_squared(matrix, pd.get_dummies(batch)), "class": by_class}
        assert results.summary["batch"]["variance"][when] == pytest.approx(expected)


@pytest.mark.parametrize(("wild", "warning"), [(1, "one training sample is left"), (2, "Every sample of")])
def test_dropped_outliers_stay_in_the_files(tmp_path, wild, warning):
    x, batch = shifted(n=42, shift=0)[0], np.repeat(list("cab"), [2, 20, 20])
    x[:wild] *= 5
    steps = {"use": "pca.spherical", "drop_outliers": True}, {"use": "batch.combat", "save": True}
    results = widefold.run(workflow_of(write_study(tmp_path, x, batch=batch), *steps), out=tmp_path / "run")
    flags = [row["outlier"] for row in read_csv(tmp_path / "run/pca.csv")]
    assert (len(flags), flags[:wild]) == (42, ["true"] * wild)
    assert pd.read_csv(tmp_path / "run/adjusted.tsv.gz", sep="\t", index_col=0).shape == (200, 42)
    assert any(warning in note for note in results.warnings)
