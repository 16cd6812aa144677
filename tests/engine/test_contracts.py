"""What a plugin can add without any change to the engine."""

from types import SimpleNamespace

import numpy as np
import pytest

import widefold
from support import data_of, shifted, workflow_of, write_study
from widefold.scaffold import workflow as scaffold
from widefold.testing import check_method

X, Y = shifted()


def offering(*methods):
    class Offer:
        @widefold.hook
        def widefold_methods(self):
            return methods

    return [Offer()]


def run(*steps, methods=(), y=Y, data=None, out=None, **validate):
    workflow = workflow_of({"response": "y"} | (data or {}), *steps, **validate)
    return widefold.run(workflow, matrix=X, samples={"y": y}, plugins=offering(*methods), jobs=1, out=out)


class Neighbours(widefold.Predictor):
    """The mean response of the nearest samples."""

    name = "guess.neighbours"
    stage = widefold.Stage("guess", 40, "The response was guessed by")
    responses = ("numeric",)

    calibrate: bool = False
    """Off."""
    count: int | None = None
    """How many."""

    def path(self):
        return [self.model_copy(update={"count": count}) for count in (20, 4, 1)]

    def fit(self, data):
        return {"x": data.x, "y": data.y}

    def apply(self, state, data):
        nearest = np.square(data.x[:, None] - state["x"]).sum(axis=2).argsort(axis=1)[:, : self.count]
        return state["y"][nearest].mean(axis=1, keepdims=True)


def test_a_predictor_of_a_new_stage_is_tuned_along_its_path_and_saved(tmp_path):
    check_method(Neighbours())
    y = X[:, 0] + np.random.default_rng(1).normal(0, 0.5, len(X))
    steps = "screen.sis", {"use": "size.top", "k": 1}, "guess.neighbours"
    results = run(
        *steps, methods=[Neighbours], y=y, data={"response_type": "numeric"}, out=tmp_path, permutations=19
    )
    errors = results.predictions["predicted"] - y
    assert results.summary["metrics"]["r2"] == pytest.approx(1 - np.mean(errors**2) / y.var())
    assert results.summary["verdict"]["supported"]
    assert results.summary["model"][-1]["count"] == 4
    loaded = widefold.load_model(tmp_path, widefold.Plugins(offering(Neighbours)))
    nearest = np.abs(X[:, 0] - X[0, 0]).argsort()[:4]
    assert loaded.predict(X)["predicted"][0] == pytest.approx(y[nearest].mean())


def test_a_method_upgrades_what_an_earlier_version_stored(tmp_path):
    class Old(widefold.Normalizer):
        name = "normalize.shift"

        def fit(self, data):
            return {"mean": data.x.mean(axis=0)}

        def apply(self, state, data):
            return data.x - state["mean"]

    class Unable(Old):
        version = 2

        def apply(self, state, data):
            return data.x + state["offset"]

    class New(Unable):
        @classmethod
        def upgraded(cls, version, parameters, state):
            return parameters, {"offset": -state["mean"]}

    before = run("normalize.shift", "classify.lda", methods=[Old], out=tmp_path).model.predict(X)
    after = widefold.load_model(tmp_path, widefold.Plugins(offering(New))).predict(X)
    assert np.array_equal(before["p_1"], after["p_1"])
    with pytest.raises(widefold.InputError, match=r"version 1 of normalize\.shift"):
        widefold.load_model(tmp_path, widefold.Plugins(offering(Unable)))


def test_a_stacked_classifier_needs_only_its_one_method_more():
    class Centroids(widefold.StackedClassifier):
        """The nearest class mean."""

        name = "classify.centroids"

        def fit(self, data):
            return {"means": np.array([data.x[data.y == k].mean(axis=0) for k in range(len(data.classes))])}

        def apply(self, state, data):
            return -np.square(data.x[:, None] - state["means"]).sum(axis=2)

        def score_signatures(self, fold, labels, signatures):
            scores = np.zeros((*signatures.sizes.shape, len(fold.held_out.x), len(labels.classes)))
            for vector, signature in np.argwhere(signatures.sizes):
                part = fold.columns(signatures.columns(vector, signature))
                state = self.fit(part.train.with_labels(labels[vector : vector + 1]))
                scores[vector, signature] = self.apply(state, part.held_out)
            return scores

    check_method(Centroids())
    sizes = {"use": "size.top", "tune": {"k": [5, "all"]}}
    results = run("screen.f", sizes, "classify.centroids", methods=[Centroids], permutations=19)
    assert results.summary["verdict"]["supported"]


def test_a_test_can_add_a_table_of_its_own(tmp_path):
    class Sums(widefold.SignificanceTest):
        name = "test.sums"

        def test(self, data):
            return widefold.Findings("Summed.", other_tables={"sums": {"sum": data.x.sum(axis=1)}})

    results = run("test.sums", methods=[Sums], out=tmp_path)
    assert results.frame("sums")["sum"].tolist() == X.sum(axis=1).tolist()
    assert len((tmp_path / "sums.csv").read_text().splitlines()) == 41


def test_a_plugin_can_offer_the_recipe(tmp_path, monkeypatch):
    recipe = SimpleNamespace(
        widefold_recipe=widefold.hook(lambda: [widefold.Suggestion("Ours.", {"use": "classify.dwd"})])
    )
    monkeypatch.setattr(scaffold, "Plugins", lambda: widefold.Plugins([recipe]))
    write_study(tmp_path, X, y=Y)
    files = {"matrix": tmp_path / "matrix.tsv", "samples": tmp_path / "samples.csv"}
    scaffold.write_workflow(tmp_path / "first.toml", files | {"response": "y"})
    assert [step.method.name for step in widefold.run(tmp_path / "first.toml").model.steps] == [
        "classify.dwd"
    ]


def test_a_storage_hands_out_only_the_blocks_that_are_asked_for():
    class Bytes(widefold.Storage):
        shape, largest = (40, 20_000), 0

        def block(self, rows, columns):
            block = codes[rows][:, columns].astype(float)
            self.largest = max(self.largest, block.size)
            return block

    codes = np.random.default_rng(0).integers(0, 3, Bytes.shape, np.int8)
    codes[:, 7] = 1
    dense = data_of(codes)
    data = widefold.Data(storage := Bytes(), dense.samples, dense.features)
    assert np.flatnonzero(~data.varying).tolist() == [7]
    assert np.array_equal(np.hstack([block for _, block in data.blocks()]), codes)
    assert storage.largest < codes.size / 4
    assert data.x.dtype == np.float64
    assert np.array_equal(data.x, codes)
