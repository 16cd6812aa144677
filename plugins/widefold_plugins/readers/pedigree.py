"""PLINK's six columns on each individual, which are a .fam file and begin a .raw file."""

from collections.abc import Sequence
from dataclasses import replace

from widefold import LabelledMatrix, Sheet
from widefold_plugins.readers.table import Table

COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
UNKNOWN, UNKNOWN_PHENOTYPE = "0", "-9"
SEXES = {"1": "male", "2": "female", "M": "male", "F": "female"}


def plink_raw(table: Table) -> LabelledMatrix | None:
    if [name.lstrip("#") for name in table.header[:6]] != list(COLUMNS):
        return None
    skipped = (*table.header[:6], *(table.layout.skip_columns or ()))
    matrix = table.reader(table.layout.changed(id_column="IID", skip_columns=skipped))
    described = matrix.row_annotations | {"IID": matrix.row_ids}
    columns = Sheet.of(table.source, ((name, described[name]) for name in table.header[:6])).columns
    ids, sheet = individuals(table.source, [cells.tolist() for cells in columns.values()])
    return replace(matrix, row_ids=ids, sheet=sheet, oriented=True, row_annotations={}, assay="genotypes")


def individuals(source: str, columns: Sequence[Sequence[str]]) -> tuple[list[str], Sheet]:
    """Their ids and their sheet. An individual's id need only be unique within its family."""
    families, ids, fathers, mothers, sexes, phenotypes = columns
    if len(set(ids)) < len(ids):
        ids = [f"{family}_{name}" for family, name in zip(families, ids, strict=True)]
    relatives = {"family": families, "father": fathers, "mother": mothers}
    named = {
        **{name: ["" if cell == UNKNOWN else cell for cell in cells] for name, cells in relatives.items()},
        "sex": [SEXES.get(code.upper(), "") for code in sexes],
        "phenotype": _phenotypes(source, phenotypes),
    }
    return list(ids), Sheet.of(source, named.items())


def _phenotypes(source: str, cells: Sequence[str]) -> list[str]:
    """Among cases (2) and controls (1), zero is unknown too."""
    texts = Sheet.of(source, [("phenotype", cells)]).column("phenotype")
    values = [
        text.rstrip("0").removesuffix(".") if "." in text and "e" not in text.lower() else text
        for text in texts
    ]
    is_case_control = "2" in values and set(values) <= {"1", "2", "", UNKNOWN, UNKNOWN_PHENOTYPE}
    unknown = {UNKNOWN_PHENOTYPE, UNKNOWN} if is_case_control else {UNKNOWN_PHENOTYPE}
    return ["" if value in unknown else value for value in values]
