"""Files as laboratories' tools write them, made here from one small matrix, read back as that matrix."""

import gzip
import tomllib

import numpy as np
import pandas as pd
import pytest

import widefold
from support import names, workflow_of
from widefold import InputError
from widefold.model.alignment import NewMatrix, oriented_by
from widefold.scaffold.workflow import write_workflow
from widefold.study.join import join
from widefold.study.reading import Given, read_inputs, read_new
from widefold.workflow.schema import DataSettings

X = np.random.default_rng(0).integers(20, 900, (12, 30)).astype(float)
SAMPLES, FEATURES = [f"{n:03}" for n in range(12)], names("f", 30).tolist()
TALL = pd.DataFrame(X.T.astype(int), FEATURES, SAMPLES)
SHEET = pd.DataFrame({"sample": SAMPLES, "y": list("ab" * 6)})
LONG = TALL.rename_axis("feature").reset_index().melt("feature", var_name="sample")


def saved(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, **{"sep": "\t", **options})
    return path


def maxquant(folder):
    rows = pd.concat([TALL, TALL[:4].set_axis(["REV__a", "b", "c", "Total"])])
    table = pd.DataFrame({"Majority protein IDs": rows.index, "Gene names": "G", "Score": 1.5}, rows.index)
    table = table.join([(rows + 1).add_prefix("Intensity "), rows.add_prefix("LFQ intensity ")])
    table["Peptide IDs"] = ["1;2"] + ["3"] * 33
    table["Potential contaminant"] = np.where(rows.index == "b", "+", "")
    table["Only identified by site"] = np.where(rows.index == "c", "+", "")
    return saved(folder / "proteinGroups.txt", table, index_label="Protein IDs")


def spectronaut(folder):
    table = TALL.set_axis([f"[{at + 1}] {name}.raw.PG.Quantity" for at, name in enumerate(SAMPLES)], axis=1)
    table.insert(0, "PG.Qvalue", 0.01)
    return saved(folder / "report.csv", table, index_label="PG.ProteinGroups", sep=",")


def dia_nn(folder):
    table = TALL.set_axis([f"D:\\runs\\{name}.d" for name in SAMPLES], axis=1)
    table.insert(0, "N.Sequences", 3)
    return saved(folder / "report.pg_matrix.tsv", table, index_label="Protein.Group")


def featurecounts(folder):
    table = pd.DataFrame({"Chr": 1, "Start": 5, "End": 9, "Strand": "+", "Length": 5}, FEATURES)
    table = table.join(
        TALL.set_axis([f"/bam/{name}Aligned.sortedByCoord.out.bam" for name in SAMPLES], axis=1)
    )
    return saved(folder / "counts.txt", table, index_label="Geneid")


def olink_table():
    table = LONG.set_axis(["OlinkID", "SampleID", "NPX"], axis=1).assign(Assay=LONG.feature.str.upper())
    controls = table[:30].assign(SampleID="CONTROL_SAMPLE_1")
    return pd.concat([table, controls, controls.assign(NPX=1)])[["SampleID", "OlinkID", "Assay", "NPX"]]


def olink(folder):
    return saved(folder / "npx.csv", olink_table(), sep=";", index=False)


def olink_parquet(folder):
    olink_table().to_parquet(folder / "npx.parquet")
    return folder / "npx.parquet"


def long(folder):
    return saved(folder / "long.tsv", LONG, index=False)


def htseq(folder):
    for name in SAMPLES:
        counts = pd.concat([TALL[name], pd.Series({"no_feature": 9000, "ambiguous": 5})])
        saved(folder / f"{name}.htseq.txt", counts[:: -1 if name == "005" else 1], header=False)
    return folder


def star(folder):
    for name in SAMPLES:
        table = pd.DataFrame({"any": TALL[name] + 2, "first": 2, "second": TALL[name]})
        tallies = pd.DataFrame(10**6, ["N_unmapped", "N_noFeature"], table.columns)
        saved(folder / f"{name}_ReadsPerGene.out.tab.gz", pd.concat([tallies, table]), header=False)
    return folder / "*.tab.gz"


def salmon(folder):
    for name in SAMPLES:
        table = pd.DataFrame(
            {"Length": 9, "EffectiveLength": 7.5, "TPM": TALL[name] / 2, "NumReads": TALL[name]}
        )
        saved(folder / "quants" / name / "quant.sf", table, index_label="Name")
        saved(folder / "quants" / name / "ambig_info.tsv", table)
    return folder / "quants"


def two_columns(folder):
    return [saved(folder / f"{n}.csv", TALL[n].rename("count"), sep=",", index_label="gene") for n in SAMPLES]


def cbioportal(folder):
    table = pd.DataFrame({"Entrez_Gene_Id": range(30)}, FEATURES).join(TALL)
    return saved(folder / "data_mrna.txt", table, index_label="Hugo_Symbol")


TOOLS = {
    maxquant: "intensities",
    spectronaut: "intensities",
    dia_nn: "intensities",
    featurecounts: "counts",
    olink: "log",
    olink_parquet: "log",
    long: None,
    htseq: "counts",
    star: "counts",
    salmon: "counts",
    two_columns: None,
    cbioportal: None,
}


@pytest.fixture
def read(plugins):
    return lambda matrix, samples=None, **data: read_inputs(
        DataSettings(**data), plugins, Given(matrix, samples)
    )


def held(matrix):
    return matrix.row_ids, matrix.column_ids, matrix.values.tolist()


@pytest.mark.parametrize("write", TOOLS)
def test_a_tools_files_read_back(read, tmp_path, write):
    inputs = read(write(tmp_path), saved(tmp_path / "sheet.txt", SHEET[::-1], index=False), response="y")
    assert held(inputs.matrix) == (SAMPLES, FEATURES, X.tolist())
    assert inputs.sheet.column("y").tolist() == SHEET.y.tolist()
    assert (inputs.matrix.assay, inputs.settings.batch) == (TOOLS[write], None)
    assert len(inputs.matrix.notes) == (write in (htseq, star))


@pytest.mark.parametrize("write", TOOLS)
def test_a_model_reads_a_tools_files_and_a_plain_table_alike(read, plugins, tmp_path, write):
    trained = read(write(tmp_path), SHEET).settings.layout
    model = widefold.run(workflow_of({}, "normalize.log"), matrix=TALL, jobs=1).model
    for new in (write(tmp_path), TALL.T, saved(tmp_path / "new" / "deep" / "plain.tsv", TALL)):
        matrix, sheet = read_new(new, SHEET, trained, model.features, [], plugins)
        matrix = join(oriented_by(matrix, model.features), sheet)[0]
        values = NewMatrix(matrix, model.features).values(model.needed)
        assert (matrix.row_ids, values.tolist()) == (SAMPLES, X.tolist())


def test_a_model_takes_no_other_quantity_for_that_of_training(read, plugins, tmp_path):
    path = maxquant(tmp_path)
    trained = read(path, SHEET).settings.layout
    path.write_text(path.read_text().replace("LFQ intensity", "iBAQ"))
    with pytest.raises(InputError, match="no column matches 'LFQ intensity"):
        read_new(path, None, trained, np.array(FEATURES), [], plugins)


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (maxquant, {"columns": "LFQ intensity *"}),
        (spectronaut, {"columns": "[*] *.raw.PG.Quantity", "missing": ["Filtered"]}),
        (olink, {"sample_column": "SampleID", "id_column": "OlinkID", "value_column": "NPX"}),
        (star, {"value_column": "stranded_second"}),
        (salmon, {"value_column": "NumReads"}),
    ],
)
def test_init_writes_the_settings_and_they_read_the_same(load, contents, tmp_path, write, expected):
    files = {"matrix": write(tmp_path), "samples": saved(tmp_path / "s.tsv", SHEET[:11], index=False)}
    write_workflow(tmp_path / "w.toml", files | {"response": "y"})
    data = tomllib.loads((tmp_path / "w.toml").read_text())["data"]
    assert data.items() >= {**expected, "unlisted_samples": "drop"}.items()
    study = load(**data | {role: tmp_path / data[role] for role in files})
    assert contents(study) == (SAMPLES[:11], FEATURES, X[:11].tolist())
    assert any("no row in the sample sheet (1): '011'" in note for note in study.notes)


def test_init_drops_no_sample_that_may_be_misspelt(tmp_path):
    sheet = saved(tmp_path / "s.tsv", SHEET.replace("011", "eleven"), index=False)
    with pytest.raises(InputError, match="give init --unlisted-samples drop"):
        write_workflow(tmp_path / "w.toml", {"matrix": long(tmp_path), "samples": sheet} | {"response": "y"})


def test_settings_overrule_a_tools_usual_ones(read, tmp_path):
    assert np.array_equal(read(maxquant(tmp_path), SHEET, columns="intensity *").matrix.values, X + 1)
    matrix = read(salmon(tmp_path), SHEET, value_column="tpm").matrix
    assert (matrix.values.tolist(), matrix.assay) == ((X / 2).tolist(), "tpm")


@pytest.mark.parametrize("write", [maxquant, spectronaut])
def test_a_tools_columns_may_be_in_another_order_and_case(read, tmp_path, write):
    table = pd.read_csv(write(tmp_path), sep=None, engine="python").rename(columns=str.upper)
    matrix = read(saved(tmp_path / "x.tsv", table.iloc[:, ::-1], index=False), SHEET).matrix
    assert held(matrix) == (SAMPLES[::-1], FEATURES, X[::-1].tolist())


def test_the_gdcs_star_files_give_the_strand_that_has_the_reads(read, tmp_path):
    for name in SAMPLES:
        table = pd.DataFrame({"gene_name": "G", "unstranded": TALL[name], "stranded_first": 9})
        table = table.assign(stranded_second=10, tpm_unstranded=0.5)
        saved(tmp_path / name / "x.star_gene_counts.tsv", table, index_label="gene_id")
    assert held(read(tmp_path, SHEET).matrix) == (SAMPLES, FEATURES, X.tolist())


def test_a_sheet_may_name_the_files(read, tmp_path):
    sheet = SHEET.assign(sample=SHEET["sample"] + ".htseq.txt")
    assert read(htseq(tmp_path), sheet).matrix.row_ids == sheet["sample"].tolist()


def test_a_sample_file_that_is_cut_short_is_refused(read, tmp_path):
    saved(htseq(tmp_path) / "007.htseq.txt", TALL["007"][:20], header=False)
    with pytest.raises(InputError, match=r"007\.htseq\.txt and .* differ in 12 features"):
        read(tmp_path, SHEET)


def test_a_long_table_brings_its_annotations_and_refuses_two_values(read):
    table = LONG.merge(SHEET).assign(symbol=lambda rows: rows.feature.str.upper(), lod=range(360))
    settings = {"sample_column": "sample", "id_column": "feature", "value_column": "value"}
    inputs = read(table[1:], response="y", **settings)
    assert inputs.sheet.columns["y"].tolist() == SHEET.y.tolist()
    assert (list(inputs.annotations), inputs.annotations["symbol"]["f3"]) == (["symbol"], "F3")
    assert np.isnan(inputs.matrix.values).sum() == 1
    with pytest.raises(InputError, match="'000' has more than one value of 'f0'"):
        read(pd.concat([table, table[:1].assign(value=1)]), **settings)
    with pytest.raises(InputError, match="a row has no feature"):
        read(pd.concat([table, table[:1].assign(feature="", sample="Total")]), **settings)


def test_metaphlan_gives_the_species_and_zero_for_what_a_profile_lacks(read, tmp_path):
    for name, species in {"a": {"x": 60, "y": 40}, "b": {"z": 100}}.items():
        rows = {"k__B": 100, "k__B|p__F": 100} | {f"k__B|p__F|s__{s}": share for s, share in species.items()}
        lines = "".join(f"{clade}\t2|12\t{share}\t\n" for clade, share in rows.items())
        head = "#SampleID\tMetaphlan\n#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species\n"
        (tmp_path / f"{name}_profile.txt").write_text(head + lines)
    matrix = read(tmp_path).matrix
    assert (matrix.row_ids, matrix.assay) == (["a", "b"], "proportions")
    assert matrix.values.tolist() == [[60, 40, 0], [0, 0, 100]]


def test_gct_13_brings_annotations_of_both_kinds(read, tmp_path):
    head = "#1.3\n30\t12\t1\t2\nid\tsymbol\t" + "\t".join(SAMPLES)
    described = "\ny\t-666\t" + "\t".join(SHEET.y) + "\ndose\t-666\t-666" + "\t5" * 11 + "\n"
    rows = TALL.assign(symbol=range(30))[["symbol", *SAMPLES]].to_csv(sep="\t", header=False)
    (path := tmp_path / "x.gct").write_text(head + described + rows)
    inputs = read(path, response="y")
    assert held(inputs.matrix) == (SAMPLES, FEATURES, X.tolist())
    assert inputs.sheet.column("dose").tolist() == ["", *["5"] * 11]
    assert inputs.annotations["symbol"]["f7"] == "7"


def test_a_numeric_cls_may_run_over_several_lines(read, tmp_path):
    (path := tmp_path / "x.cls").write_text("#numeric\n#dose\n1 2 3 4 5\n6 7 8 9\n10 11 12\n#b\n" + "0 " * 12)
    assert read(TALL, path).sheet.column("dose").tolist() == [str(n) for n in range(1, 13)]


def geo(*characteristics):
    lines = [
        ["!Series_title", "caf\xe9"],
        ["!Sample_geo_accession", *SAMPLES],
        ["!Sample_status", *["Public"] * 12],
    ]
    lines.append(["!Sample_characteristics_ch1", *characteristics * 6])
    table = TALL.to_csv(sep="\t", index_label="ID_REF")
    head = "".join("\t".join(line) + "\n" for line in lines)
    return f"{head}!series_matrix_table_begin\n{table}!series_matrix_table_end\n"


@pytest.mark.parametrize("save", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
def test_a_geo_characteristic_takes_the_name_of_a_field(load, save):
    data = load(save(geo("Status: 5 \xb5M", "Status: 5 \xb0M")), response="status").data
    assert data.classes == ("5 \xb0M", "5 \xb5M")


def test_labels_in_another_encoding_are_refused_and_not_merged(load):
    with pytest.raises(InputError, match="line 4 is not UTF-8"):
        load(geo("y: \xe9", "y: \xe8").replace("caf\xe9", "tea").encode("latin-1"), response="y")


def library(folder, barcodes, kinds=("Gene Expression",) * 30):
    import scipy.io
    import scipy.sparse

    folder.mkdir(parents=True)
    scipy.io.mmwrite(folder / "matrix.mtx", scipy.sparse.coo_array(TALL.to_numpy()))
    (folder / "barcodes.tsv").write_text("\n".join(barcodes))
    saved(folder / "features.tsv", pd.DataFrame({"symbol": "S", "kind": kinds}, FEATURES), header=False)
    return folder


def test_antibodies_are_left_out_and_named(read, tmp_path):
    matrix = read(
        library(tmp_path / "a", SAMPLES, ["Antibody Capture"] * 2 + ["Gene Expression"] * 28)
    ).matrix
    assert held(matrix) == (SAMPLES, FEATURES[2:], X[:, 2:].tolist())
    assert "2 features of the type 'Antibody Capture'" in matrix.notes[0]


def test_libraries_may_share_barcodes(read, tmp_path):
    both = [library(tmp_path / name / "outs", SAMPLES) for name in ("ctl", "stim")]
    ids = [f"{name}_{barcode}" for name in ("ctl", "stim") for barcode in SAMPLES]
    y = ["a"] * 12 + ["b"] * 12
    by_cell = {"barcode": SAMPLES * 2, "library": ["ctl"] * 12 + ["stim"] * 12, "y": y}
    assert read(both).matrix.row_ids == ids
    for sheet in ({"id": ids, "y": y}, by_cell, {"library": ["stim", "ctl"], "y": ["b", "a"]}):
        inputs = read(both, sheet)
        assert (inputs.matrix.row_ids, inputs.sheet.column("y").tolist()) == (ids, y)
    with pytest.raises(InputError, match="is repeated"):
        read(both, SHEET).matrix.sample_ids()


def test_an_h5ad_layer_is_chosen_by_setting_or_by_init(read, tmp_path):
    import anndata

    cells = anndata.AnnData(
        (X - X.mean(0)) / X.std(0), SHEET.set_index("sample"), TALL[[]], layers={"counts": X}
    )
    cells.write_h5ad(path := tmp_path / "x.h5ad")
    assert np.array_equal(read(path).matrix.values, cells.X)
    assert [choice.settings for choice in read(path).matrix.choices] == [{"layer": "counts"}]
    assert all(np.array_equal(read(given, layer="counts").matrix.values, X) for given in (path, cells))
    with pytest.raises(InputError, match=r"no layer 'tpm'\. To read one of 'X', 'counts'"):
        read(path, layer="tpm")
    cells.X = None
    cells.write_h5ad(path)
    assert np.array_equal(read(path).matrix.values, X)


@pytest.mark.parametrize(
    ("name", "text", "converter"),
    [
        ("x.vcf.gz", "", "plink2 --vcf"),
        ("x.txt", "##fileformat=VCFv4.2", "plink2"),
        ("x.biom", "", "biom convert"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_its_converter(read, tmp_path, name, text, converter):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=converter):
        read(tmp_path / name)
