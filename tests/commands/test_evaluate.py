"""A saved model on a second cohort, against independent implementations of the measures."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import widefold
from support import command, names, workflow_of


def cohort(kind, n, seed):
    random = np.random.default_rng(seed)
    signal, age = random.normal(size=(2, n))
    x = random.normal(8, 1, (n, 40)) + np.outer(signal, np.arange(40) < 8)
    noisy = signal + age / 2 + random.normal(0, 0.7, n)
    y = {"classes": np.where(noisy > 0.4, "ill", "healthy"), "numeric": noisy, "survival": np.exp(-noisy)}[
        kind
    ]
    sheet = {"sample": names(f"s{seed}-", n), "y": y, "age": age, "dead": 1 * (random.random(n) < 0.7)}
    return pd.DataFrame(x, sheet["sample"], names("f", 40)), pd.DataFrame(sheet)


def run(kind, data=None, **options):
    data = {
        "response": "y",
        "response_type": kind,
        **({"event": "dead"} if kind == "survival" else {}),
        **(data or {}),
    }
    steps = "normalize.standardize", "classify.lda" if kind == "classes" else "regress.ridge"
    x, sheet = cohort(kind, 80, 0)
    return widefold.run(workflow_of(data, *steps), matrix=x, samples=sheet, jobs=1, **options)


def test_the_measures_of_classes(tmp_path):
    results = run("classes", {"covariates": ["age"]})
    found = widefold.evaluate(results.model, *cohort("classes", 150, 1), out=tmp_path)
    table, summary = (
        pd.read_csv(tmp_path / "predictions.csv"),
        json.loads((tmp_path / "summary.json").read_text()),
    )
    ill, called, p = table["truth"] == "ill", table["predicted"] == "ill", table["p_ill"].to_numpy()
    expected = {
        "auc": metrics.roc_auc_score(ill, p),
        "brier": metrics.brier_score_loss(ill, p),
        "sensitivity": called[ill].mean(),
        "specificity": 1 - called[~ill].mean(),
        "ppv": ill[called].mean(),
        "npv": 1 - ill[~called].mean(),
        "calibration_slope": LogisticRegression(C=1e9, tol=1e-9).fit(logit(p)[:, None], ill).coef_.item(),
    }
    assert {name: summary["metrics"][name] for name in expected} == pytest.approx(expected, rel=1e-5)
    assert summary["internal"]["metrics"] == results.summary["metrics"]
    age = cohort("classes", 150, 1)[1]["age"]
    assert summary["baselines"]["covariates"]["auc"] == pytest.approx(metrics.roc_auc_score(ill, age))
    benefit = found.frame("decision_curve").set_index("threshold")["model"][0.2]
    assert benefit == pytest.approx((ill & (p >= 0.2)).mean() - (~ill & (p >= 0.2)).mean() / 4)
    assert "Decision curve: ill" in (tmp_path / "report.html").read_text()

    rare = widefold.evaluate(results.model, *cohort("classes", 150, 1), prevalence=0.01).summary["metrics"]
    true, false = 0.01 * expected["sensitivity"], 0.99 * (1 - expected["specificity"])
    assert rare["ppv"] == pytest.approx(true / (true + false))


def test_the_measures_of_a_number(tmp_path):
    found = widefold.evaluate(run("numeric").model, *cohort("numeric", 60, 1), out=tmp_path)
    truth, predicted, figures = (
        found.predictions["truth"],
        found.predictions["predicted"],
        found.summary["metrics"],
    )
    assert figures["r2"] == pytest.approx(metrics.r2_score(truth, predicted))
    assert figures["calibration_slope"] == pytest.approx(np.polyfit(predicted, truth, 1)[0])
    assert "Observed against predicted" in (tmp_path / "report.html").read_text()


def test_the_measures_of_survival_end_with_the_follow_up(tmp_path):
    model, (x, sheet) = run("survival", {"horizons": [0.5, 3]}).model, cohort("survival", 90, 1)
    sheet = sheet.assign(y=sheet["y"].clip(None, 2), dead=sheet["dead"] * (sheet["y"] < 2))
    found = widefold.evaluate(model, x, sheet, out=tmp_path)
    time, event, risk = (found.predictions[name].to_numpy() for name in ("time", "event", "risk"))
    pairs, figures = (time[:, None] < time) & (event[:, None] > 0), found.summary["metrics"]
    assert figures["c_index"] == pytest.approx((risk[:, None] > risk)[pairs].mean())
    cox = minimize_scalar(lambda b: event @ (np.log((time[:, None] <= time) @ np.exp(b * risk)) - b * risk))
    assert figures["calibration_slope"] == pytest.approx(cox.x, rel=1e-3)
    assert "auc_at_0.5" in figures and "auc_at_3" not in figures
    assert "Calibration: the event by 0.5" in (tmp_path / "report.html").read_text()


def test_samples_that_were_in_training_unlabelled_or_withheld_are_not_scored():
    model, (old, old_sheet), (x, sheet) = (
        run("classes").model,
        cohort("classes", 80, 0),
        cohort("classes", 150, 1),
    )
    x.iloc[:3], x.iloc[3], sheet.loc[4, "y"] = old[:3].round(2).to_numpy(), 0, ""
    found = widefold.evaluate(model, x, sheet)
    assert (found.summary["also_in_training"], list(found.summary["withheld"])) == (
        list(x.index[:3]),
        [x.index[3]],
    )
    assert found.summary["metrics"] == widefold.evaluate(model, x[5:], sheet).summary["metrics"]
    assert found.summary["verdict"]["supported"]
    assert not widefold.evaluate(model, old, old_sheet).summary["verdict"]["supported"]


def test_the_command_logs_a_child_of_the_models_run(tmp_path):
    import mlflow

    run("classes", out=tmp_path / "run")
    x, sheet = cohort("classes", 40, 1)
    x.to_csv(tmp_path / "x.csv")
    sheet.rename(columns={"y": "status"}).to_csv(tmp_path / "sheet.csv", index=False)
    assert command("track", "run", cwd=tmp_path).returncode == 0
    done = command(
        "evaluate", "run", "x.csv", "sheet.csv", "--response", "status", "--out", "out", cwd=tmp_path
    )
    assert "Calibration slope" in done.stdout, done.stderr
    client = mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    child, parent = client.search_runs([client.get_experiment_by_name("widefold").experiment_id])
    assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert (
        child.data.metrics["auc"] == json.loads((tmp_path / "out/summary.json").read_text())["metrics"]["auc"]
    )
    assert "report.html" in [file.path for file in client.list_artifacts(child.info.run_id)]
