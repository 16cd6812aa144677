import tomllib

import numpy as np
import pytest

import widefold
from support import command, shifted, write_study
from widefold.cli.display import display
from widefold.scaffold.workflow import write_workflow

X, Y = shifted(shift=3)
RANDOM = np.random.default_rng(0)
CLASSIFYING = ["normalize.winsorize", "normalize.standardize", "screen.whitened", "size.top", "classify.lda"]


def initialized(folder, x=X, **columns):
    """What init writes for a study, which must run."""
    section = write_study(folder, x, **columns)
    files = {role: folder / section.pop(role) for role in ("matrix", "samples")}
    write_workflow(out := folder / "flows/first.toml", section | files)
    text = out.read_text()
    out.write_text(
        text.replace("repeats = 5", "repeats = 1").replace("permutations = 199", "permutations = 0")
    )
    results = widefold.run(out, jobs=1)
    return text, [str(step) for step in results.workflow.steps], results


def with_gaps(x):
    return np.where(RANDOM.random(x.shape) < 0.05, np.nan, x)


@pytest.mark.parametrize(
    ("x", "normalizers"),
    [
        (X, []),
        (with_gaps(X), ["filter", "impute"]),
        (RANDOM.poisson(50 * 2**X), ["filter", "cpm"]),
        (RANDOM.poisson(0.5 * 2**X), ["filter", "cpm"]),
        (100 * 2**X - 20, ["log"]),
        (with_gaps(100 * 2**X), ["filter", "log", "impute"]),
        (100 * 2 ** (X + RANDOM.normal(size=(40, 1))), ["level", "log"]),
        (1 / (1 + 2 ** (2 - X)), ["logit"]),
        (with_gaps(np.digitize(X, [0, 1.5])), ["filter", "impute"]),
    ],
    ids=["logs", "gaps", "counts", "sparse", "negative", "raw with gaps", "diluted", "betas", "genotypes"],
)
def test_the_normalizers_suit_the_values(tmp_path, x, normalizers):
    _, steps, results = initialized(tmp_path, x, y=Y)
    assert steps[:-1] == [*(f"normalize.{name}" for name in normalizers), "pca.spherical", *CLASSIFYING]
    assert results.summary["metrics"]["balanced_accuracy"] > 0.75
    assert results.tests["feature"][0] in {"f0", "f1", "f2", "f3", "f4"}


def test_a_measurement_is_predicted_and_not_classified(tmp_path):
    _, steps, results = initialized(tmp_path, y=X[:, 9].round(2))
    assert steps[-3:] == ["size.top", "regress.ridge", "test.moderated"]
    assert results.features["feature"][0] == "f9"


def test_a_mistyped_measurement_is_named(tmp_path):
    with pytest.raises(widefold.InputError, match=r"'1\.o', not a number"):
        initialized(tmp_path, y=["1.o", *X[1:, 9]])


def test_a_lone_sample_is_left_out_and_a_pair_is_kept(tmp_path):
    text, _, results = initialized(tmp_path, y=["lone", 'a "pair"', 'a "pair"', *Y[3:]])
    assert "leaves out 'lone" in text
    assert results.data.classes == ("0", "1", 'a "pair"')


def test_the_size_is_fixed_where_there_are_no_inner_folds(tmp_path):
    text, _, results = initialized(tmp_path, X[:12], y=X[:12, 9].round(2), group=np.arange(12) // 6)
    assert "too small to tune" in text
    assert len(results.summary["candidates"]) == 1


@pytest.mark.parametrize(
    ("count", "paired", "modelled"),
    [
        (6, False, False),
        (7, False, True),
        (8, False, True),
        (8, True, False),
        (10, True, False),
        (12, True, True),
    ],
)
def test_a_model_is_written_only_if_it_could_be_significant(tmp_path, count, paired, modelled):
    groups = {"group": np.arange(count) // 2} if paired else {}
    text, steps, results = initialized(tmp_path, X[:count], y=Y[:count], **groups)
    assert steps == ["pca.spherical", *CLASSIFYING * modelled, "test.moderated"]
    assert ("No predictive model" in text, "[validate]" in text) == (not modelled, modelled)
    shown = display(results)
    assert not modelled or shown.index("test.moderated") < shown.index("Balanced accuracy")


def test_many_classes_are_compared_with_the_reference(tmp_path):
    results = initialized(tmp_path, y=np.array([*"abcdef"])[np.arange(40) % 6])[2]
    assert list(results.frame("contrasts")["contrast"].unique()) == [f"{name} - a" for name in "bcdef"]


@pytest.mark.parametrize(
    ("batch", "obstacle"),
    [
        (np.arange(40) // 20, None),
        (np.arange(40) // 39, "too few samples in '1'"),
        (np.where((Y == 1) & (np.arange(40) > 10), "late", "early"), None),
    ],
)
def test_batches_are_adjusted_wherever_they_can_be(tmp_path, batch, obstacle):
    text, steps, _ = initialized(tmp_path, y=Y, batch=batch)
    assert ("batch.mean" in steps) == (obstacle is None)
    assert obstacle is None or obstacle in text.replace("\n# ", " ")


@pytest.mark.parametrize(
    ("columns", "cause"), [({"batch": Y}, "batch determines class"), ({"group": Y}, "only one in '0', '1'")]
)
def test_a_study_that_cannot_be_validated_gets_a_reason_and_no_file(tmp_path, columns, cause):
    with pytest.raises(widefold.InputError, match=cause):
        initialized(tmp_path, y=Y, **columns)
    assert not (tmp_path / "flows").exists()


def test_the_command_writes_relative_paths_and_never_overwrites(tmp_path):
    write_study(tmp_path, X, y=Y, patient=np.arange(40) // 2)
    line = "init", "matrix.tsv", "samples.csv", "--response", "Y", "--out", "flows/first.toml"
    assert "'patient'" in command(*line, cwd=tmp_path).stdout
    written = tmp_path / "flows/first.toml"
    assert tomllib.loads(written.read_text())["data"]["matrix"] == "../matrix.tsv"
    written.write_text("edited")
    assert command(*line, cwd=tmp_path).returncode == 2
    assert written.read_text() == "edited"
