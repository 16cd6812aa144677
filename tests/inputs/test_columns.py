"""Which cells are ids, measurements, annotations, design or missing."""

import pickle
import tomllib

import numpy as np
import pandas as pd
import pytest

from support import names
from widefold import InputError, sheet_of
from widefold.numerics.formula import parse_formula
from widefold.results.files import write_matrix, write_table
from widefold.scaffold.workflow import write_workflow
from widefold.study.reading import Given, read_inputs
from widefold.workflow.schema import DataSettings

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(8, 1, (40, 20)).round(3)
SAMPLES, FEATURES, Y = names("s", 40).tolist(), names("f", 20).tolist(), RANDOM.permutation(40) % 2
WIDE = pd.DataFrame(X, SAMPLES, FEATURES)
SHEET = pd.DataFrame({"sample": SAMPLES, "y": Y})


@pytest.fixture(params=["frame", "csv", "parquet"])
def read(request, plugins, tmp_path):
    """Reads data frames as they are, and as the files that pandas saves."""

    def held(name, frame):
        if frame is None or request.param == "frame":
            return frame
        path = tmp_path / f"{name}.{request.param}"
        getattr(frame, f"to_{request.param}")(path)
        return path

    def read(matrix, samples=None, **data):
        source = held("matrix", matrix)
        sheet = source if samples is matrix else held("samples", samples)
        return read_inputs(DataSettings(**data), plugins, Given(source, sheet))

    return read


@pytest.mark.parametrize("ids", [SAMPLES, list(range(1, 41))])
@pytest.mark.parametrize("rows", [np.arange(1, 40), np.arange(40)[::-1], np.arange(0, 40, 3)])
def test_leftover_row_numbers_yield_to_an_id_column(read, ids, rows):
    matrix, sheet = WIDE.set_axis(pd.Index(ids, name="id")).reset_index(), SHEET.assign(sample=ids)
    for samples in (sheet, sheet.iloc[rows], sheet[::-1].rename(columns={"sample": "mouse"})):
        inputs = read(matrix.iloc[rows], samples)
        assert np.array_equal(inputs.matrix.values, X[rows])
        assert inputs.sheet.column("y").tolist() == Y[rows].astype(str).tolist()


def test_a_filtered_frame_of_genes_keeps_their_names(read):
    assert read(WIDE.T.reset_index(names="ensgene")[3:], SHEET).matrix.column_ids == FEATURES[3:]


def test_row_numbers_alone_align_with_row_numbers_or_are_refused(read):
    matrix, sheet = WIDE.reset_index(drop=True)[1:], SHEET.assign(sample=range(1, 41))
    assert read(matrix, sheet[1:]).sheet.column("y").tolist() == Y[1:].astype(str).tolist()
    with pytest.raises(InputError, match="may hold row numbers, or the ids in 'sample'"):
        read(matrix, sheet)


def test_missing_takes_words_and_numbers(read):
    matrix = WIDE.astype(str)
    matrix.iloc[0, 1], matrix.iloc[2, 3] = "n.d.", "-999.0"
    with pytest.raises(
        InputError, match=r'add missing = \["n.d."\] under \[data\], or give init --missing n.d.'
    ):
        read(matrix, SHEET)
    values = read(matrix, SHEET, missing=["N.D.", -999]).matrix.values
    assert np.argwhere(np.isnan(values)).tolist() == [[0, 1], [2, 3]]


def test_columns_and_the_id_column_can_be_named(read):
    matrix = WIDE.T.add_suffix(" (area)").join(WIDE.T.add_suffix(" (height)") * 2)
    matrix = matrix.assign(code=[f"{n:03}" for n in range(20)]).rename_axis("name")
    with pytest.raises(InputError, match=r'add columns = "\* \(area\)"'):
        read(matrix, SHEET)
    inputs = read(matrix, SHEET, columns="* (area)", id_column="Code")
    assert (inputs.matrix.row_ids, inputs.matrix.values.tolist()) == (SAMPLES, X.tolist())
    assert inputs.annotations["name"]["007"] == "f7"


def test_text_columns_and_a_file_annotate_the_features(read, tmp_path):
    ids = [f"ENSG{n}.1" for n in (0, *range(19))]
    matrix = WIDE.T.set_axis(ids).assign(symbol=["7", None, *FEATURES[2:]], Length=range(20))
    (path := tmp_path / "genes.csv").write_text("biotype,gene\nlncRNA,ENSG0\ncoding,ENSG99\n")
    inputs = read(matrix, SHEET, annotations=path)
    found = pickle.loads(pickle.dumps(inputs.annotations))
    assert [found["symbol"][name] for name in ("ENSG0.1", "ENSG0.1#2", "ENSG1.1")] == ["7", "", "f2"]
    assert found["Length"]["ENSG18.1"] == "19"
    assert found["biotype"] == {"ENSG0.1": "lncRNA", "ENSG0.1#2": "lncRNA"}
    assert not any("Passed over" in note for note in inputs.matrix.notes)


CLINICAL = pd.DataFrame({"ecog": Y * 2, "relapsed": Y, "Months of follow-up": Y + X[:, 0]}, SAMPLES)
CLINICAL["stage"] = ["1", "2", "2", "3a"] * 10


@pytest.mark.parametrize("table", [CLINICAL.join(WIDE), WIDE.join(CLINICAL.iloc[:, ::-1])])
def test_in_one_file_the_design_is_never_features(read, table):
    inputs = read(table, table, response="relapsed")
    assert (inputs.matrix.column_ids, inputs.matrix.values.tolist()) == (FEATURES, X.tolist())
    assert inputs.sheet.column("relapsed").tolist() == Y.astype(str).tolist()
    assert "'ecog'" in inputs.matrix.notes[0]
    told = read(table, table, response="relapsed", skip_columns=["stage", "months of follow-up"])
    assert set(told.matrix.column_ids) == {"ecog", *FEATURES}
    assert "'ecog' in the matrix copies the response" in told.matrix.notes[0]
    with pytest.raises(InputError, match=r"no column 'ecgo' to skip\. Did you mean 'ecog'"):
        read(table, table, response="relapsed", skip_columns=["stage", "ecgo"])


def test_init_finds_a_coded_response_in_the_matrix_file(tmp_path):
    CLINICAL.join(WIDE).to_csv(path := tmp_path / "study.csv")
    draft = write_workflow(tmp_path / "w.toml", {"matrix": path} | {"response": "relapsed"})
    assert draft.facts[0] == "40 samples of 20 features."
    assert tomllib.loads((tmp_path / "w.toml").read_text())["data"]["skip_columns"] == list(CLINICAL)


def test_a_copy_of_a_numeric_response_is_named_and_a_strong_feature_is_not(read):
    matrix = WIDE.assign(f1=X[:, 0] * 12 + 3, f2=X[:, 0] + X[:, 2] / 20)
    notes = read(matrix.drop(columns="f0"), SHEET.assign(y=X[:, 0]), response="y").matrix.notes
    assert [note.partition(" in the matrix")[0] for note in notes] == ["'f1'"]
    assert not read(WIDE.assign(f1=Y)[:8], SHEET, response="y").matrix.notes


@pytest.mark.parametrize(
    ("cells", "missing"),
    [
        (["[Not Available]", "[Discrepancy]", "not reported", "--", "None", "Unknown"], 4),
        (["--", "++", "+-"], 0),
        ([-9, *X[1:, 0]], 1),
        ([-999, -9, *X[2:, 0] - 8], 2),
        (["-9.0", "0", "1"], 1),
        (["-9", "case", "control"], 1),
        ([-9, -8, -7, -6, -5, -4], 0),
        ([-9, *(X[1:, 0] - 8) * 5], 0),
        ([-9, 0, 9], 0),
    ],
)
def test_codes_in_a_sheet_are_missing_only_where_that_is_plain(plugins, cells, missing):
    given = Given(X[: len(cells)], {"y": np.array(cells, object)})
    column = read_inputs(DataSettings(response="y"), plugins, given).sheet.column("y")
    assert (column == "").tolist() == [at < missing for at in range(len(cells))]


def test_a_patient_sheet_joins_a_sample_sheet(load, tmp_path):
    samples, patients = (tmp_path / f"data_clinical_{kind}.txt" for kind in ("sample", "patient"))
    SHEET[["sample"]].assign(PATIENT_ID=[f"p{n // 2}" for n in range(40)]).to_csv(samples, index=False)
    patients.write_text("#Patient,Y\nPatient ID,y\n" + "".join(f"p{n},{n % 2}\n" for n in range(25, 0, -1)))
    WIDE.to_csv(matrix := tmp_path / "x.csv")
    for sheets in ([samples, patients], [patients, samples]):
        assert load(matrix, sheets, response="y").data.y.tolist() == [n // 2 % 2 for n in range(2, 40)]
    write_workflow(tmp_path / "w.toml", {"matrix": matrix, "samples": samples} | {"response": "y"})
    assert tomllib.loads((tmp_path / "w.toml").read_text())["data"]["samples"] == [
        samples.name,
        patients.name,
    ]
    patients.write_text("case,y\np1,1\n")
    with pytest.raises(InputError, match="cannot be joined"):
        load(matrix, [samples, patients])


def test_a_categoricals_order_is_kept_unless_it_is_mere_sorting(plugins):
    doses = pd.Categorical(["low", "high"] * 20, ["low", "high"])
    sheet = SHEET.assign(
        dose=doses, step=doses.rename_categories(["2h", "10min"]), rank=pd.Categorical(Y, ordered=True)
    )
    assert sheet_of(sheet).orders == {"dose": ("low", "high"), "rank": ("0", "1")}
    assert read_inputs(DataSettings(), plugins, Given(WIDE, sheet)).sheet.orders == sheet_of(sheet).orders


def test_letter_case_does_not_matter_in_a_formula():
    assert parse_formula("a*b - A:B", ("a", "B")) == (("a",), ("B",))
    assert parse_formula("a + A - a", ("a", "A")) == (("A",),)


def test_only_what_could_run_gains_an_apostrophe_and_it_reads_back(load, contents, tmp_path):
    harmless, formulas = ["+/+", "-/- mice", "-5 min", "-"], ["=1+1", "-Dox", "+1+cmd|x", "@a"]
    write_table({"id": np.array(harmless + formulas, object)}, sheet := tmp_path / "ids.csv")
    assert sheet.read_text().splitlines()[1:] == [*harmless, *(f"'{name}" for name in formulas)]
    ids = pd.Index(harmless + formulas, name="id")
    first = load(WIDE[:8].set_axis(ids).add_prefix("=").T.to_csv())
    write_matrix(first.data, tmp_path / "adjusted.tsv.gz")
    assert contents(
        load(tmp_path / "adjusted.tsv.gz", ids.to_frame().assign(y=1).to_csv(index=False))
    ) == contents(first)
