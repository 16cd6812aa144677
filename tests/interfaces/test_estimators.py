import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import widefold
from support import names, shifted, workflow_of
from widefold import InputError, estimator

X, Y = shifted()
BATCH = np.arange(len(X)) // 20
STEPS = ["normalize.standardize", "screen.f", {"use": "size.top", "tune": {"k": [2, 5, 50]}}, "classify.dwd"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "use",
    [
        "normalize.standardize",
        "pca.spherical",
        "screen.f",
        "size.top",
        "classify.dwd",
        workflow_of({}, *STEPS),
    ],
    ids=lambda use: use if isinstance(use, str) else "workflow",
)
def test_scikit_learns_own_checks_pass(use):
    check_estimator(estimator(use))


def test_they_agree_with_scikit_learns_own():
    assert np.allclose(estimator("normalize.standardize").fit_transform(X), StandardScaler().fit_transform(X))
    ours, theirs = estimator("screen.f", k=7).fit(X, Y), SelectKBest(f_classif, k=7).fit(X, Y)
    assert np.allclose(ours.scores_, theirs.scores_)
    assert np.array_equal(ours.transform(X), theirs.transform(X))


def test_a_workflow_gives_the_model_that_a_run_does():
    group, new = np.arange(len(X)) // 2, shifted(seed=1)[0]
    roles = {"response": "y", "batch": "site", "group": "patient"}
    workflow = workflow_of(roles, "batch.mean", *STEPS, "test.diproperm", repeats=2, seed=3)
    results = widefold.run(workflow, matrix=X, samples={"y": Y, "site": BATCH, "patient": group})
    fitted = estimator(workflow).fit(X, Y, batch=BATCH, group=group)
    expected = results.predict(new, {"site": BATCH})
    assert np.allclose(fitted.predict_proba(new, batch=BATCH), expected[["p_0", "p_1"]])
    with pytest.warns(UserWarning, match="Pass group="):
        estimator(workflow).fit(X, Y, batch=BATCH)


def test_probabilities_are_calibrated():
    noise, new = shifted(shift=0)[0], shifted(shift=0, seed=1)[0]
    assert estimator("classify.dwd").fit(noise, Y).predict_proba(new).max() < 0.75
    clear, new = shifted(shift=4)[0], shifted(shift=4, seed=1)[0]
    assert estimator("classify.dwd").fit(clear, Y).predict_proba(new)[np.arange(len(Y)), Y].mean() > 0.9


def test_a_pipeline_is_searched_with_batches_routed_to_it():
    steps = estimator("batch.mean"), estimator("screen.emv", alpha=2), estimator("classify.dwd")
    search = GridSearchCV(make_pipeline(*steps), {"selectoradapter__k": np.array([1, 5])}, cv=3)
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(X + 5 * BATCH[:, None], Y, batch=BATCH)
    assert search.best_params_ == {"selectoradapter__k": 5}
    assert search.best_score_ > 0.9
    assert "alpha=2" in repr(search.best_estimator_)


@pytest.mark.parametrize("chained", [False, True])
def test_a_batch_column_goes_where_scikit_learn_routes_nothing(chained):
    steps, site = ["batch.mean", "screen.f", "classify.dwd"], np.arange(len(X)) // 2 % 2
    model = make_pipeline(*map(estimator, steps)) if chained else estimator(steps)
    x, folds = X + 5 * site[:, None], KFold(2)
    frame = pd.DataFrame(x, columns=names("gene", x.shape[1])).assign(Batch=site)
    with sklearn.config_context(enable_metadata_routing=True):
        # As the column does, the batch is to reach only the first step.
        for _, later in model.steps[1:] if chained else ():
            later.set_fit_request(batch=False)
        expected = [
            clone(model).fit(x[train], Y[train], batch=site[train]).predict_proba(x[test], batch=site[test])
            for train, test in folds.split(x)
        ]
    assert np.allclose(
        cross_val_predict(model, frame, Y, cv=folds, method="predict_proba"), np.vstack(expected)
    )
    search = GridSearchCV(model, {}, scoring="roc_auc", cv=folds, error_score="raise").fit(frame, Y)
    assert (search.predict(frame) == Y).mean() > 0.9
    assert search.n_features_in_ == x.shape[1]


def test_covariates_and_groups_are_taken_from_their_columns():
    age, patient = X[:, 0] + X[:, 9], np.arange(len(X)) // 2
    roles = {"response_type": "numeric", "covariates": ["age"], "group": "patient"}
    model, y = estimator(workflow_of(roles, "regress.ridge")), 2 * age + X[:, 1]
    frame = pd.DataFrame(X, columns=names("gene", X.shape[1])).assign(age=age, patient=patient)
    apart = clone(model).fit(X, y, group=patient, covariates={"age": age})
    assert np.allclose(model.fit(frame, y).predict(frame), apart.predict(X, covariates={"age": age}))


def test_no_private_name_of_scikit_learn_is_imported():
    for file in Path(widefold.__file__).parent.glob("estimators/*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sklearn"):
                parts = [*node.module.split("."), *(alias.name for alias in node.names)]
                assert not [part for part in parts if part.startswith("_")]


def test_a_workflows_parameters_replace_its_tuning():
    changed = clone(estimator(STEPS)).set_params(size_top__k=3)
    assert len(changed.fit(X, Y).signature_) == 3
    assert cross_val_score(changed, X, Y, cv=2).mean() > 0.8
    with pytest.raises(InputError, match="Did you mean 'size_top__k'"):
        estimator(STEPS, size__k=3)


def test_names_pass_through():
    frame = pd.DataFrame(X, columns=names("gene", X.shape[1]))
    chain = estimator(["normalize.standardize", "screen.f", {"use": "size.top", "k": 5}])
    assert set(chain.set_output(transform="pandas").fit_transform(frame, Y)) == set(names("gene", 5))
    assert list(estimator("pca.spherical").fit(frame).get_feature_names_out()) == ["PC1", "PC2"]


def test_a_response_with_fractions_is_a_number():
    selector = estimator("screen.sis", k=1).fit(X, X[:, 77] + 0.1 * X[:, 78])
    assert selector.get_support(indices=True) == [77]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: estimator("test.diproperm"), "cannot be an estimator"),
        (lambda: estimator(["test.diproperm"]), "cannot be an estimator"),
        (lambda: estimator("screen.emv", alpah=2), "Did you mean 'alpha'"),
        (lambda: estimator("batch.mean").fit(X), "Pass batch="),
        (lambda: estimator("batch.mean").fit(X, batch=BATCH).transform(X), "a column 'batch'"),
        (lambda: estimator("batch.mean").fit(X, batch=BATCH[1:]), "one value for each"),
    ],
)
def test_what_cannot_be_done_is_said(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
