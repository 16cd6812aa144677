"""PLINK's files as people have them, and variants whose strand cannot be read off their alleles."""

import numpy as np
import pytest

import widefold
from support import names, workflow_of
from widefold.model.alignment import NewMatrix
from widefold.study.inputs import read_matrix

SNPS = names("rs", 60).tolist()
PALINDROMIC = np.arange(60) < 20
FREQUENCIES = np.where(np.arange(60) == 0, 0.5, 0.15)


def fileset(path, x, first="A", second="G", **columns):
    from bed_reader import to_bed

    alleles = {
        "allele_1": np.broadcast_to(first, x.shape[1]),
        "allele_2": np.broadcast_to(second, x.shape[1]),
    }
    to_bed(
        path,
        x,
        {"iid": names(path.stem, len(x)), "sid": SNPS[: x.shape[1]], **alleles, **columns},
        num_threads=1,
    )
    return path


def cohort(path, palindrome, n=150, frequencies=FREQUENCIES):
    """The same allele is counted throughout, whatever it is called."""
    x = np.random.default_rng(len(path.stem)).binomial(2, frequencies, (n, 60)).astype(float)
    return fileset(path, x, *(np.where(PALINDROMIC, *pair) for pair in zip(palindrome, "AG", strict=True))), x


def test_a_merge_settles_the_strand_by_frequency_or_drops_and_names(load, tmp_path):
    (first, x), (second, y) = cohort(tmp_path / "a.bed", "AT"), cohort(tmp_path / "bb.bed", "TA")
    study = load([first, second])
    assert np.array_equal(study.data.x, np.vstack([x, y])[:, 1:])
    assert any("strand cannot be told: 'rs0'" in note for note in study.notes)


def test_another_population_on_the_same_strand_is_left_alone(load, tmp_path):
    crossed = np.where(np.arange(60) % 4 == 1, 0.8, FREQUENCIES)
    (first, x), (second, y) = (
        cohort(tmp_path / "a.bed", "AT"),
        cohort(tmp_path / "bb.bed", "AT", 150, crossed),
    )
    assert np.array_equal(load([first, second]).data.x, np.vstack([x, y]))


def test_a_saved_model_settles_the_strand_too(plugins, tmp_path, caplog):
    widefold.run(
        workflow_of({}, "normalize.standardize"),
        matrix=cohort(tmp_path / "a.bed", "AT")[0],
        out=tmp_path / "run",
        jobs=1,
    )
    features, needed = widefold.load_model(tmp_path / "run").features, np.array([0, 1, 30])
    path, x = cohort(tmp_path / "bb.bed", "AT", n=1)
    assert np.array_equal(NewMatrix(read_matrix(path, plugins), features).values(needed), x[:, needed])
    path, x = cohort(tmp_path / "ccc.bed", "TA")
    values = NewMatrix(read_matrix(path, plugins), features).values(needed)
    assert np.array_equal(values[:, 1:], x[:, [1, 30]])
    assert np.isnan(values[:, 0]).all()
    assert "taken as missing: 'rs0'" in caplog.text


def test_a_variant_that_is_fixed_on_opposite_strands_stays_fixed(load, tmp_path):
    x = np.array([[0, 1], [0, 2], [0, 0]], float)
    files = [fileset(tmp_path / f"{base}.bed", x, ["0", "A"], [base, "G"]) for base in "CG"]
    assert np.array_equal(load(files).data.x, np.vstack([x, x]))


@pytest.mark.parametrize("unknown", [("0", "NA"), ("-9.0", "0.0")])
def test_spaces_and_unknowns_in_the_companion_files(load, tmp_path, unknown):
    x = np.arange(12.0).reshape(6, 2) % 3
    path = fileset(tmp_path / "x.bed", x)
    path.with_suffix(".bim").write_text(path.with_suffix(".bim").read_text().replace("\t", "  "))
    phenotypes = [*unknown, "1", "2.0", "2", "1"]
    path.with_suffix(".fam").write_text("".join(f"f s{n}\t0 0 NA {y}\n" for n, y in enumerate(phenotypes)))
    data = load(path, response="phenotype").data
    assert (data.x.tolist(), data.y.tolist(), data.classes) == (x[2:].tolist(), [0, 1, 1, 0], ("1", "2"))


@pytest.mark.parametrize("sheet", [None, "id,y\n01,a\n02,b\n03,a\n04,b\n"])
def test_the_design_columns_of_a_raw_file_are_never_features(load, contents, sheet):
    rows = "".join(f"{n} 0{n} 0 0 1 {1 + n % 2} {n % 3} NA\n" for n in range(1, 5))
    study = load(f"FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_G\n{rows}", sheet, response="PHENOTYPE")
    assert contents(study) == (
        ["01", "02", "03", "04"],
        ["rs1_A", "rs2_G"],
        [[n % 3, None] for n in range(1, 5)],
    )
    assert study.data.y.tolist() == [1, 0, 1, 0]
