"""What `init` writes for each outcome, through the command line."""

import tomllib

import numpy as np
import pytest

from support import command, shifted, write_study

X, Y = shifted(n=60, p=30)
COLUMNS = {
    "months": np.exp(X[:, 0]).round(2),
    "status": np.where(np.arange(60) % 3, 2, 1),
    "arm": np.where(Y, "active", "placebo"),
    "age": X[:, 9].round(1),
}


def init(folder, *options):
    write_study(folder, X, **COLUMNS)
    return command("init", "matrix.tsv", "samples.csv", *options, cwd=folder)


@pytest.mark.parametrize(
    ("options", "remedy"), [((), "Add --event 'status'"), (("--event", "status"), "--event-value")]
)
def test_a_follow_up_time_is_never_taken_for_a_plain_number(tmp_path, options, remedy):
    process = init(tmp_path, "--response", "months", *options)
    assert (process.returncode, remedy in " ".join(process.stderr.split())) == (2, True)


def test_survival_gets_its_status_covariates_horizons_and_limit(tmp_path):
    options = "--event", "status", "--event-value", "2", "--covariate", "age", "--max-features", "8"
    assert "40 events and 20 censored" in init(tmp_path, "--response", "months", *options).stdout
    workflow = tomllib.loads((tmp_path / "workflow.toml").read_text())
    assert (workflow["data"]["covariates"], workflow["validate"]["max_features"]) == (["age"], 8)
    assert len(workflow["data"]["horizons"]) == 3


def test_the_control_is_the_reference(tmp_path):
    init(tmp_path, "--response", "arm")
    assert tomllib.loads((tmp_path / "workflow.toml").read_text())["data"]["reference"] == "placebo"
