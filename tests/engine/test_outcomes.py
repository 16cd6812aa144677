"""Numbers, survival and covariates, through whole runs."""

import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import widefold
from support import workflow_of
from widefold import InputError

ROLES = {
    "classes": {},
    "numeric": {"response_type": "numeric"},
    "survival": {"response_type": "survival", "event": "status"},
}
SIZES = {"use": "size.top", "tune": {"k": [2, 10, "all"]}}
PREDICTORS = {
    "classes": "classify.lda",
    "numeric": "regress.ridge",
    "survival": {"use": "regress.ridge", "one_step": True, "calibrate": True},
}
each_outcome = pytest.mark.parametrize("kind", ROLES)


def cohort(kind, seed=0, n=120, from_age=0.0, from_genes=0.0, encoded=0.0):
    random = np.random.default_rng(seed)
    x, age = random.normal(size=(n, 60)), random.normal(size=n)
    score = from_age * age + from_genes * x[:, 0]
    x[:, 10:30] += encoded * age[:, None]
    times, ends = random.exponential(np.exp(-score)), random.exponential(3, n)
    y = {
        "classes": random.random(n) < special.expit(2 * score - 1),
        "numeric": 100 + 10 * (score + random.normal(size=n)),
        "survival": np.minimum(times, ends),
    }[kind]
    return x, {"y": y, "status": times <= ends, "age": 60 + 10 * age, "sex": random.choice(["f", "m", ""], n)}


def run(kind, x, sheet, out=None, data=None, **validate):
    workflow = workflow_of(
        {"response": "y"} | ROLES[kind] | (data or {}), "screen.sis", SIZES, PREDICTORS[kind], **validate
    )
    return widefold.run(workflow, matrix=x, samples=sheet, jobs=1, out=out)


@each_outcome
@pytest.mark.parametrize("choose", ["best", "average"])
def test_a_gain_over_covariates_is_found_and_the_saved_model_has_it(kind, choose, tmp_path):
    x, sheet = cohort(kind, n=200, from_age=0.7, from_genes=1.2)
    results = run(kind, x, sheet, tmp_path, {"covariates": ["age", "sex"]}, choose=choose, permutations=19)
    summary, gain = results.summary, results.summary["gain"]
    assert gain["value"] == pytest.approx(
        summary["metrics"][gain["measure"]] - summary["baselines"]["covariates"][gain["measure"]]
    )
    assert summary["verdict"]["headline"] == "Measuring the features adds to age and sex."
    assert results.features["feature"][0] == "0"
    model, column = (
        widefold.load_model(tmp_path),
        {"classes": "p_True", "numeric": "predicted", "survival": "risk"}[kind],
    )
    saved = model.predict(x, sheet)[column]
    assert np.array_equal(saved, results.model.predict(x, sheet)[column])
    assert np.corrcoef(saved, results.predictions[column])[0, 1] > 0.9
    with pytest.raises(InputError, match="needs each sample's 'age', 'sex'"):
        model.predict(x)


@each_outcome
def test_features_that_only_encode_a_covariate_add_nothing_and_cost_little(kind):
    found = [
        run(
            kind, *cohort(kind, seed, from_age=1, encoded=1), data={"covariates": "age"}, permutations=19
        ).summary
        for seed in range(20)
    ]
    assert sum(summary["permutation_p"] <= 0.05 for summary in found) <= 3
    assert abs(np.mean([summary["gain"]["value"] for summary in found])) < 0.015


def test_the_covariates_baseline_is_least_squares_on_the_same_folds():
    x, sheet = cohort("numeric", from_age=1)
    results, age, y = run("numeric", x, sheet, data={"covariates": "age"}), sheet["age"][:, None], sheet["y"]
    errors = [
        LinearRegression().fit(age[~held], y[~held]).predict(age[held]) - y[held]
        for held in results.tables["predictions"]["fold"] == np.arange(1, 6)[:, None]
    ]
    assert results.summary["baselines"]["covariates"]["mae"] == pytest.approx(
        np.abs(np.concatenate(errors)).mean(), rel=1e-4
    )


@pytest.mark.parametrize(
    ("kind", "measure", "low", "high"), [("numeric", "r2", -0.3, 0), ("survival", "c_index", 0.47, 0.53)]
)
def test_noise_scores_no_better_than_chance(kind, measure, low, high):
    assert (
        low
        < np.mean([run(kind, *cohort(kind, seed)).summary["metrics"][measure] for seed in range(20)])
        < high
    )


def test_survival_probabilities_hold_for_new_patients():
    model = run("survival", *cohort("survival", n=400, from_genes=1), data={"horizons": [0.5]}).model
    x, _ = cohort("survival", seed=1, n=500)
    table = model.predict(x)
    assert list(table)[:3] == ["sample", "risk", "survival_0.5"]
    assert np.abs(table["survival_0.5"] - np.exp(-0.5 * np.exp(x[:, 0]))).mean() < 0.05


@pytest.mark.parametrize(
    "codes",
    [(0, 1), ("Alive", "Dead"), ("0:LIVING", "1:DECEASED"), ("no", "yes"), ("disease free", "Relapsed")],
)
def test_a_status_is_read_however_it_is_coded(codes):
    x, sheet = cohort("survival", n=30)
    results = run("survival", x, sheet | {"status": np.array(codes)[1 * sheet["status"]]})
    assert results.predictions["event"].tolist() == sheet["status"].tolist()


@pytest.mark.parametrize(
    ("columns", "data", "cause"),
    [
        ({"status": [1, 2] * 15}, {}, "not clear which is the event.*event_value"),
        ({"censored": [0, 1] * 15}, {"event": "censored"}, "not clear which is the event"),
        ({"status": [0] * 30}, {}, "no events"),
        ({"y": np.arange(30) - 0.5}, {}, "negative for '0'"),
        ({}, {"horizons": [1e6]}, "outside the follow-up"),
        ({}, {"event": None}, "--event"),
        ({}, {"covariates": ["status"]}, "cannot be a covariate"),
        ({}, {"reference": "a"}, "belongs to response_type"),
    ],
)
def test_faulty_survival_data_is_refused(columns, data, cause):
    x, sheet = cohort("survival", n=30)
    with pytest.raises(InputError, match=cause):
        run("survival", x, sheet | columns, data=data)


def test_the_estimators_take_numbers_times_and_covariates():
    x, sheet = cohort("survival", from_genes=1)
    structured = np.rec.fromarrays([sheet["status"], sheet["y"]])
    assert cross_val_score(widefold.estimator("regress.lasso"), x, structured).mean() > 0.6
    x, sheet = cohort("numeric", from_age=1, from_genes=1)
    clinical = {"age": sheet["age"]}
    fitted = widefold.estimator("regress.lasso").fit(x, sheet["y"], covariates=clinical)
    assert fitted.score(x, sheet["y"], covariates=clinical) > 0.55
