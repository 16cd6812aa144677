import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import widefold
from support import names, shifted, workflow_of, write_study
from widefold import InputError

X, Y = shifted(n=24, p=60)
SAMPLES, FEATURES = names("s", 24), names("f", 60)
FRAME = pd.DataFrame(X, SAMPLES, FEATURES)
SHEET = pd.DataFrame({"y": Y}, SAMPLES)


def run(matrix, samples, /, **data):
    workflow = workflow_of({"response": "y", **data}, "screen.f", "classify.mean_difference")
    return widefold.run(workflow, matrix=matrix, samples=samples, jobs=1)


@pytest.mark.parametrize(
    ("matrix", "samples"),
    [
        (X, {"y": Y}),
        (np.asfortranarray(X), {"sample": SAMPLES, "y": Y.astype(float)}),
        (X, SHEET.set_axis(range(23, -1, -1))),
        (FRAME, SHEET[::-1]),
        (FRAME.T, SHEET.reset_index()[::-1]),
        (FRAME.T.reset_index(), SHEET),
        (FRAME.T.set_axis(range(60)).reset_index(names="entrez_id"), SHEET),
        (FRAME.astype(object).assign(note="text"), SHEET),
        (FRAME.T.reset_index(drop=True), SHEET),
        (FRAME.reset_index(drop=True), {"y": list(Y)}),
        (pd.DataFrame(X), pd.DataFrame({"y": Y})[::-1]),
        (FRAME.astype("Float64"), SHEET.astype("category")),
    ],
)
def test_objects_give_the_result_of_files(tmp_path, matrix, samples):
    expected, found = run(None, None, **write_study(tmp_path, X, y=Y)), run(matrix, samples)
    assert np.array_equal(found.data.x, X)
    assert found.summary["metrics"] == expected.summary["metrics"]
    assert np.array_equal(found.model.predict(matrix)["p_1"], expected.model.predict(X)["p_1"])


def test_anndata_brings_its_own_annotations():
    import anndata
    import scipy.sparse

    results = run(anndata.AnnData(scipy.sparse.csr_matrix(X), SHEET), None)
    assert np.array_equal(results.data.x, X)
    assert results.data.samples.tolist() == SAMPLES.tolist()
    assert np.array_equal(results.data.y, Y)


def test_fingerprints_follow_the_values_and_the_array_is_untouched():
    x = X.copy()
    first, same, other = (run(values, {"y": Y}).summary["inputs"] for values in (x, X.copy("F"), X + 1))
    assert first == same
    assert first["matrix"] != other["matrix"]
    assert x.flags.writeable
    assert np.array_equal(x, X)


def test_missing_labels_are_left_out():
    labels = pd.array([None, *Y[1:]], dtype="Int64")
    assert run(FRAME, pd.DataFrame({"y": labels}, SAMPLES)).data.samples.tolist() == SAMPLES[1:].tolist()


@pytest.mark.parametrize(
    ("matrix", "samples", "cause"),
    [
        (X.T, {"y": Y}, "60 samples, but the sample sheet has 24"),
        (X[0], {"y": Y}, "two dimensions"),
        (np.where(X[2, 3] == X, np.inf, X), {"y": Y}, "row '2', column '3' is infinite"),
        (FRAME.assign(f3=["n.d.", *X[1:, 3]]), SHEET, "row 's0', column 'f3': 'n.d.' is not a number"),
        (X, Y, "dictionary of columns"),
        (X, {"y": Y, "z": Y[1:]}, "one length"),
        (X, None, "names no sample sheet"),
    ],
)
def test_faulty_objects_are_refused(matrix, samples, cause):
    with pytest.raises(InputError, match=cause):
        run(matrix, samples)


def test_without_a_sheet_features_are_in_rows():
    results = widefold.run(workflow_of({}, "pca.spherical"), matrix=FRAME.T, jobs=1)
    assert np.array_equal(results.data.x, X)
    assert "60 rows of the matrix are taken as features" in results.warnings[0]


def test_arrays_do_not_import_pandas():
    script = """
import sys, numpy, widefold
from widefold.study.reading import Given
from widefold.study.loading import load_study
from widefold.workflow.loading import parse_workflow
plugins = widefold.Plugins()
workflow = parse_workflow({"data": {"response": "y"}, "step": [{"use": "normalize.log"}]}, plugins)
load_study(workflow, plugins, Given(numpy.eye(4), {"y": list("abab")}))
assert not {"pandas", "anndata", "pyarrow", "h5py", "bed_reader", "python_calamine"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
