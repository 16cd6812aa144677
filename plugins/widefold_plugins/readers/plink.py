"""PLINK 1 filesets. A value counts the first allele of the .bim file, and .fam is the sample sheet."""

from pathlib import Path

from bed_reader import open_bed

from widefold import InputError, LabelledMatrix, Sheet, Variant, require_memory

UNKNOWN, UNKNOWN_PHENOTYPE = "0", "-9"
SEXES = {1: "male", 2: "female"}


def read_matrix(path: Path) -> LabelledMatrix:
    files = tuple(path.with_suffix(suffix) for suffix in (".bed", ".bim", ".fam"))
    if absent := [file for file in files if not file.is_file()]:
        raise InputError(f"{path}: there is no {absent[0]}. Keep the .bed, .bim and .fam together, unpacked.")
    with open_bed(files[0], num_threads=1) as bed:
        require_memory(path, bed.iid_count * bed.sid_count)
        values = bed.read(dtype="float64", order="C")
        return LabelledMatrix(
            str(path),
            values,
            _samples(bed),
            _variants(bed),
            oriented=True,
            sheet=_sheet(path, bed),
            files=files,
        )


def _samples(bed: open_bed) -> list[str]:
    """An individual's id need only be unique within its family."""
    ids = bed.iid.tolist()
    return (
        ids if len(set(ids)) == len(ids) else [f"{fid}_{iid}" for fid, iid in zip(bed.fid, ids, strict=True)]
    )


def _variants(bed: open_bed) -> list[str]:
    columns = bed.sid, bed.chromosome, bed.bp_position, bed.allele_1, bed.allele_2
    return [
        Variant.of(f"{chromosome}:{position}" if name == "." else name, counted, other)
        for name, chromosome, position, counted, other in zip(*(c.tolist() for c in columns), strict=True)
    ]


def _sheet(path: Path, bed: open_bed) -> Sheet:
    # Among cases (2) and controls (1), zero is unknown too.
    is_case_control = "2" in bed.pheno and set(bed.pheno) <= {"1", "2", UNKNOWN, UNKNOWN_PHENOTYPE}
    unknown = {UNKNOWN_PHENOTYPE, UNKNOWN} if is_case_control else {UNKNOWN_PHENOTYPE}
    relatives = {"family": bed.fid, "father": bed.father, "mother": bed.mother}
    columns = {
        **{name: ["" if value == UNKNOWN else value for value in ids] for name, ids in relatives.items()},
        "sex": [SEXES.get(code, "") for code in bed.sex.tolist()],
        "phenotype": ["" if value in unknown else value for value in bed.pheno],
    }
    return Sheet.of(str(path), columns.items())
