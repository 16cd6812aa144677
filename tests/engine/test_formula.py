"""coefficients.csv is the model, and a threshold does what it was set for."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import widefold
from support import data_of, names, workflow_of

SIZES = "screen.whitened", {"use": "size.top", "tune": {"k": [3, 10, "all"]}}
PREPARED = "normalize.winsorize", "normalize.standardize"


def cohort(kind, n, seed):
    random = np.random.default_rng(seed)
    signal, age = random.normal(size=n), random.normal(60, 10, n)
    x = random.standard_t(5, (n, 30)) * np.linspace(1, 3, 30) + 40
    x[:, :6] += 2 * signal[:, None] + age[:, None] / 20
    noisy, plate = signal + (age - 60) / 20 + random.normal(0, 0.5, n), np.arange(n) % 2
    y = {"two": 1 * (noisy > 0.4), "three": np.digitize(noisy, [-0.5, 0.5]), "numeric": noisy}
    sheet = {"sample": names(f"s{seed}-", n), "y": y.get(kind, np.exp(-noisy)), "age": age, "plate": plate}
    sheet |= {"sex": random.choice(["f", "m"], n), "event": 1 * (random.random(n) < 0.7)}
    return pd.DataFrame(x + plate[:, None], sheet["sample"], names("f", 30)), pd.DataFrame(sheet)


def run(kind, x, sheet, *steps, choose="best", out=None, **data):
    data |= {"response": "y", "response_type": kind if kind in ("numeric", "survival") else "classes"}
    data |= {"event": "event"} if kind == "survival" else {}
    return widefold.run(workflow_of(data, *steps, choose=choose), matrix=x, samples=sheet, out=out, jobs=1)


def by_hand(rule, x, sheet):
    given = x.assign(
        age=sheet["age"].to_numpy(), **{f"sex[{s}]": 1.0 * (sheet["sex"] == s).to_numpy() for s in "fm"}
    )
    intercept, terms = rule["weight"].iloc[0], rule[1:].set_index("feature")
    values = given[terms.index].fillna(terms["fill"]) if "fill" in terms else given[terms.index]
    if "shift_0" in terms:
        values = values + terms[[f"shift_{plate}" for plate in sheet["plate"]]].to_numpy().T
    return intercept + values.to_numpy().clip(terms["low"], terms["high"]) @ terms["weight"].to_numpy()


def assert_reproduces(kind, rule, table, x, sheet):
    if kind == "three":
        scores = np.column_stack([by_hand(part, x, sheet) for _, part in rule.groupby("class")])
        found, expected = softmax(scores, axis=1)[:, 2], table["p_2"]
    else:
        found = expit(by_hand(rule, x, sheet)) if kind == "two" else by_hand(rule, x, sheet)
        expected = table[{"two": "p_1", "numeric": "predicted", "survival": "risk"}[kind]]
    assert found == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        *(
            ("two", f"classify.{name}")
            for name in ("lda", "dwd", "svm", "mean_difference", "lasso", "sda", "shrunken")
        ),
        *(("three", f"classify.{name}") for name in ("lda", "lasso")),
        *((kind, f"regress.{name}") for kind in ("numeric", "survival") for name in ("ridge", "lasso")),
    ],
)
def test_the_file_reproduces_every_linear_method(kind, method, tmp_path):
    run(kind, *cohort(kind, 45, 0), *PREPARED, method, out=tmp_path)
    model, (x, sheet) = widefold.load_model(tmp_path), cohort(kind, 20, 1)
    rule = pd.read_csv(tmp_path / "coefficients.csv", float_precision="round_trip")
    # `apply` goes through every step and member, and knows nothing of the formula.
    for table in (model.predict(x), model.apply(data_of(x))):
        assert_reproduces(kind, rule, table, x, sheet)


@pytest.mark.parametrize("kind", ["two", "three", "numeric", "survival"])
def test_members_gaps_batches_and_covariates_fold_into_one_rule(kind, tmp_path):
    (x, sheet), (new, new_sheet) = cohort(kind, 90, 0), cohort(kind, 20, 1)
    x.iloc[::9, 7] = new.iloc[3, 7] = np.nan
    predictor = "regress.ridge" if kind in ("numeric", "survival") else "classify.lda"
    steps = "normalize.filter", "normalize.impute", "batch.mean", *PREPARED, *SIZES, predictor
    results = run(
        kind, x, sheet, *steps, choose="average", batch="plate", covariates=["age", "sex"], out=tmp_path
    )
    rule, model = results.coefficients, widefold.load_model(tmp_path)
    assert "after" not in rule and len(rule) > 6
    assert_reproduces(kind, rule, model.predict(new, new_sheet), new, new_sheet)
    assert_reproduces(kind, rule, model.apply(results.data), x, sheet)


def test_steps_that_do_not_fold_are_named_and_a_short_formula_is_reported(tmp_path):
    x, sheet = cohort("two", 45, 0)
    steps = "normalize.log", *PREPARED, "screen.f", {"use": "size.top", "k": 4}, "classify.lda"
    results = run("two", x, sheet, *steps, out=tmp_path, assay="intensities")
    assert set(results.coefficients["after"][1:]) == {"normalize.log"}
    assert_reproduces("two", results.coefficients, results.model.predict(x), np.log2(x + 1), sheet)
    assert "The formula" in (tmp_path / "report.html").read_text()
    table = results.predict(x, explain=True)
    parts = table.filter(like="contribution_")
    assert np.ptp(np.log(table["p_1"] / table["p_0"]) - parts.sum(axis=1)) < 1e-6
    assert (np.diff(parts.abs(), axis=1) <= 0).all()


def test_a_model_that_is_not_linear_has_no_formula_and_still_holds_only_its_features():
    x, sheet = cohort("three", 45, 0)
    results = run("three", x, sheet, *PREPARED, "screen.f", {"use": "size.top", "k": 4}, "classify.dwd")
    model = results.model
    assert "coefficients" not in results.tables
    assert model.predict(x.iloc[:, model.needed])["p_1"] == pytest.approx(model.apply(results.data)["p_1"])
    with pytest.raises(widefold.InputError, match="needs a linear model"):
        model.predict(x, explain=True)


@pytest.mark.parametrize(("wanted", "code"), [("sensitivity", 1), ("specificity", 0)])
@pytest.mark.parametrize("calibrate", [True, False])
def test_a_threshold_gives_new_samples_about_what_was_wanted(wanted, code, calibrate, tmp_path):
    predictor = {"use": "classify.mean_difference", "calibrate": calibrate}
    results = run("two", *cohort("two", 400, 0), *PREPARED, predictor, out=tmp_path, **{wanted: 0.95})
    x, sheet = cohort("two", 3000, 1)
    table = widefold.load_model(tmp_path).predict(x, any_scale=True)
    assert np.mean(table["predicted"][sheet["y"] == code] == str(code)) == pytest.approx(0.95, abs=0.03)
    assert results.summary["metrics"][wanted] == pytest.approx(0.95, abs=0.03)
    assert np.array_equal(table["predicted"] == "1", table["p_1"] > results.summary["model"][-1]["threshold"])


def test_another_prevalence_moves_the_odds_and_not_the_class():
    x, sheet = cohort("two", 45, 0)
    model, share = run("two", x, sheet, "classify.lda").model, sheet["y"].mean()
    usual, rare = model.predict(x), model.predict(x, prevalence="0.02")
    assert rare["p_1"] / rare["p_0"] == pytest.approx(usual["p_1"] / usual["p_0"] * (1 - share) / share / 49)
    assert np.array_equal(rare["predicted"], usual["predicted"])


def test_many_samples_go_through_the_rule_itself(monkeypatch):
    x, sheet = cohort("numeric", 45, 0)
    model = run("numeric", x, sheet, *PREPARED, "regress.lasso", covariates=["age"]).model
    expected = model.predict(x, sheet)["predicted"]
    monkeypatch.setattr("widefold.model.rule.MEMORY_CELLS", 10)
    assert model.predict(x, sheet)["predicted"] == pytest.approx(expected, abs=1e-9)
