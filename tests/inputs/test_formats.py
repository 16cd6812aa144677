"""Each format, written here from one small matrix, reads back as that matrix."""

import gzip
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import widefold
from support import names, workflow_of, write_matrix, write_sheet
from widefold import InputError

X = np.random.default_rng(0).integers(0, 3, (6, 30)).astype(float)
SAMPLES, FEATURES, CLASSES = names("s", 6).tolist(), names("f", 30).tolist(), list("TTNTNN")
FRAME = pd.DataFrame(X, SAMPLES, FEATURES)
SHEET = pd.DataFrame({"id": SAMPLES, "y": CLASSES})
GEO = f"""!Series_title\t"A study"
!Sample_geo_accession\t{chr(9).join(f'"{name}"' for name in SAMPLES)}
!Sample_characteristics_ch1\t"y: T"\t"age: 50"\t"y: N"\t"y: T"\t"y: N"\t"y: N"
!Sample_characteristics_ch1\t"age: 40"\t"y: T"\t""\t""\t""\t""
!series_matrix_table_begin
{FRAME.T.to_csv(sep=chr(9), index_label="ID_REF")}!series_matrix_table_end
"""
GCT = "#1.2\n30\t6\n" + FRAME.T.assign(Description=7)[["Description", *SAMPLES]].to_csv(sep="\t")


def written(path, text):
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def sheet_file(folder):
    return write_sheet(folder / "samples.csv", y=CLASSES)


def workbook(folder):
    with pd.ExcelWriter(path := folder / "study.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"About": ["Notes"]}).to_excel(book, sheet_name="cover", index=False)
        FRAME.T.to_excel(book, sheet_name="values", startrow=2, startcol=1)
        SHEET[::-1].to_excel(book, sheet_name="samples", index=False)
    return path, path


def parquet(folder):
    FRAME.T.to_parquet(folder / "x.parquet")
    SHEET.to_parquet(folder / "samples.parquet")
    return folder / "x.parquet", folder / "samples.parquet"


def h5ad(folder, sparse=False):
    import anndata
    import scipy.sparse

    values = scipy.sparse.csr_matrix(X, dtype="f4") if sparse else X
    cells = anndata.AnnData(values, SHEET.set_index("id"), pd.DataFrame(index=FEATURES))
    cells.write_h5ad(folder / "x.h5ad")
    return folder / "x.h5ad", None


def tenx(folder, prefix=""):
    entries = [f"{column + 1} {row + 1} {X[row, column]:.0f}\n" for row, column in np.argwhere(X)]
    header = f"%%MatrixMarket matrix coordinate integer general\n30 6 {len(entries)}\n"
    written(folder / f"{prefix}barcodes.tsv", "\n".join(SAMPLES))
    written(folder / f"{prefix}genes.tsv.gz", "".join(f"{name}\tsymbol\n" for name in FEATURES))
    counts = written(folder / f"{prefix}matrix.mtx.gz", header + "".join(entries))
    return counts if prefix else folder, sheet_file(folder)


def plink(folder, x=X, alleles="AG", samples=SAMPLES):
    from bed_reader import to_bed

    phenotypes = [{"T": "2", "N": "1"}[name] for name in CLASSES]
    properties = {"iid": samples, "sid": FEATURES, "pheno": phenotypes}
    properties |= {"allele_1": [alleles[0]] * 30, "allele_2": [alleles[1]] * 30}
    to_bed(path := folder / f"{alleles}.bed", x, properties, num_threads=1)
    return path, None


def featurecounts(folder):
    places = pd.DataFrame({"Chr": 1, "Start": 5, "End": 9, "Strand": ".", "Length": 5}, FEATURES)
    table = places.join(FRAME.T).to_csv(sep="\t", index_label="Geneid")
    text = f'# Program:featureCounts v2.0.6; Command:"featureCounts" "-a"\n{table}'
    return written(folder / "counts.txt", text), sheet_file(folder)


def gct(labels):
    return lambda folder: (
        written(folder / "x.gct", GCT),
        written(folder / "x.cls", f"6 2 1\n# T N\n{labels}"),
    )


@pytest.mark.parametrize(
    ("write", "response"),
    [
        (workbook, "y"),
        (parquet, "y"),
        (h5ad, "y"),
        (lambda folder: h5ad(folder, sparse=True), "y"),
        (tenx, "y"),
        (lambda folder: tenx(folder, "GSM1_"), "y"),
        (plink, "phenotype"),
        (featurecounts, "y"),
        (lambda folder: (written(folder / "GSE1_series_matrix.txt.gz", GEO), None), "y"),
        (gct("T T N T N N"), "class"),
        (gct("0 0 1 0 1 1"), "class"),
    ],
)
def test_a_format_reads_back(load, contents, tmp_path, write, response):
    study = load(*write(tmp_path), response=response)
    assert contents(study) == (SAMPLES, FEATURES, X.tolist())
    assert study.data.y.tolist() == [1, 1, 0, 1, 0, 0]
    assert not any("Passed over" in note for note in study.notes)


def test_npy_rows_are_in_the_order_of_the_sheet(load, tmp_path):
    np.save(tmp_path / "x.npy", X.astype("i1"))
    data = load(tmp_path / "x.npy", "y\n" + "\n".join(CLASSES), response="y").data
    assert np.array_equal(data.x, X)
    assert data.y.tolist() == [1, 1, 0, 1, 0, 0]
    assert load(tmp_path / "x.npy", sheet_file(tmp_path)).data.samples.tolist() == SAMPLES


def test_npy_never_unpickles(load, tmp_path):
    np.save(tmp_path / "x.npy", X.astype(object))
    with pytest.raises(InputError, match="Python objects"):
        load(tmp_path / "x.npy")


def test_a_sheet_adds_to_a_formats_own_annotations(load):
    data = load(GEO, "id,Y\n" + "".join(f"s{row},{row % 2}\n" for row in range(6)), response="y").data
    assert data.y.tolist() == [0, 1] * 3
    assert data.sheet["age"].tolist() == ["40", "50", "", "", "", ""]


@pytest.mark.parametrize("write", [workbook, parquet, h5ad, plink, lambda folder: tenx(folder, "a")])
def test_a_file_that_is_cut_short_is_refused(load, tmp_path, write):
    path, _ = write(tmp_path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{path.name}: is damaged"):
        load(path)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (re.sub(r"(?m)^f\d.*\n", "", GEO), "the table at line 5 has no rows"),
        (GEO.partition("!series_matrix")[0], "cut short"),
        (GEO.partition("f20")[0], "cut short"),
        (GEO.replace("f3\t", "f3\tx", 1), "line 10, column 2"),
        (GCT.partition("f20")[0], "announces 30 features by 6 samples, but there are 20 by 6"),
        ("Status\ta\tb\nAssigned\t1\t2\n", "summary"),
    ],
    ids=range(6),
)
def test_a_faulty_text_format_is_refused(load, matrix, cause):
    with pytest.raises(InputError, match=cause):
        load(matrix)


def test_class_codes_that_two_conventions_name_differently_are_refused(load, tmp_path):
    with pytest.raises(InputError, match="unclear which"):
        load(*gct("1 1 0 1 0 0")(tmp_path), response="class")


def test_two_worksheets_that_could_be_the_matrix_are_refused(load, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "x.xlsx") as book:
        FRAME.to_excel(book, sheet_name="raw")
        FRAME.to_excel(book, sheet_name="normalized")
    with pytest.raises(InputError, match="either of the worksheets 'raw' and 'normalized'"):
        load(path)


def test_a_fingerprint_covers_the_companion_files(load, tmp_path):
    first, _ = plink(tmp_path)
    before = load(first).fingerprints
    shutil.copy(plink(tmp_path, alleles="CT")[0].with_suffix(".bim"), first.with_suffix(".bim"))
    assert load(first).fingerprints != before


def test_genotypes_that_count_the_other_allele_are_turned(load, tmp_path):
    workflow = workflow_of({"response": "phenotype"}, "classify.mean_difference", folds=3)
    widefold.run(workflow, matrix=(trained := plink(tmp_path)[0]), out=tmp_path / "run", jobs=1)
    model = widefold.load_model(tmp_path / "run")
    turned, _ = plink(tmp_path, 2 - X, "GA", names("t", 6))
    assert np.array_equal(model.predict(turned)["p_2"], model.predict(trained)["p_2"])
    assert np.array_equal(load([trained, turned]).data.x, np.vstack([X, X]))
    other_strand, _ = plink(tmp_path, 2 - X, "CT")
    assert np.array_equal(model.predict(other_strand)["p_2"], model.predict(trained)["p_2"])
    with pytest.raises(InputError, match="f0 has the alleles A/C where A/G are expected"):
        model.predict(plink(tmp_path, alleles="AC")[0])


def test_several_matrices_merge_on_common_features_as_batches(load, contents, tmp_path):
    first = write_matrix(tmp_path / "north.tsv", X[:3, :25])
    FRAME.iloc[3:, :1:-1].to_csv(second := tmp_path / "south.csv.gz")
    study = load([first, second], sheet_file(tmp_path), response="y")
    assert contents(study) == (SAMPLES, FEATURES[2:25], X[:, 2:25].tolist())
    assert study.data.batch.names().tolist() == ["north"] * 3 + ["south"] * 3
    assert "23 common features. Features dropped: 2 from north, 5 from south." in study.notes[0]
    assert list(study.fingerprints) == ["matrix", "matrix 2", "samples"]
    with pytest.raises(InputError, match="'s0', 's1', 's2' is repeated"):
        load([first, first], sheet_file(tmp_path))
    with pytest.raises(InputError, match=r"other\.tsv shares no feature id"):
        load([first, write_matrix(tmp_path / "other.tsv", X, features=names("g", 30))], sheet_file(tmp_path))


def test_a_model_of_merged_files_knows_a_batch_by_its_file(tmp_path):
    first = write_matrix(tmp_path / "north.tsv", X[:3])
    second = write_matrix(tmp_path / "south.tsv", X[3:] + 5, SAMPLES[3:])
    model = widefold.run(workflow_of({"matrix": [first, second]}, "batch.mean"), jobs=1).model
    assert model.predict(first)["f0"].mean() == pytest.approx(model.predict(second)["f0"].mean())


def test_a_reader_that_crashes_is_named(tmp_path):
    class Reader:
        __name__ = "careless"
        widefold_read_matrix = widefold.hook(lambda self, path: 1 / 0)

    with pytest.raises(widefold.PluginError, match=r"careless failed.*ZeroDivisionError"):
        widefold.run(workflow_of({}, "normalize.log"), matrix=sheet_file(tmp_path), plugins=[Reader()])


def test_a_plugin_can_add_a_format(tmp_path):
    class Reader:
        @widefold.hook
        def widefold_read_matrix(self, path):
            return widefold.matrix_of(np.fromfile(path).reshape(6, -1)) if path.suffix == ".f64" else None

    X.tofile(path := tmp_path / "x.f64")
    results = widefold.run(workflow_of({}, "normalize.log"), matrix=path, plugins=[Reader()], jobs=1)
    assert np.array_equal(results.data.x, X)
