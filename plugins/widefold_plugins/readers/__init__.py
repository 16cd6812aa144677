"""Readers for the formats beyond delimited text. A format's module is imported when a file needs it."""

import pkgutil
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from widefold import InputError, hook

if TYPE_CHECKING:
    from widefold import LabelledMatrix, Layout, Sheet

WORKBOOKS = dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook")
MATRIX_BY_SUFFIX = {
    **WORKBOOKS,
    **dict.fromkeys((".bed", ".bim", ".fam"), "plink"),
    ".h5ad": "h5ad",
    ".mtx": "tenx",
    ".npy": "npy",
    ".parquet": "parquet",
}
MATRIX_BY_FIRST_LINE = {"!Series_": "geo", "#1.2": "gct", "#1.3": "gct"}
SHEET_BY_SUFFIX = {**WORKBOOKS, ".cls": "cls", ".parquet": "parquet"}
EXTRAS = {"h5ad": "anndata", "plink": "plink"}
UNREAD_SUFFIXES = (".rds", ".rdata", ".rda", ".h5", ".loom", ".npz", ".pkl", ".zip", ".tar", ".bz2", ".xz")
VCF = "a VCF file", "plink2 --vcf FILE --make-bed --out study, and name study.bed"
BIOM = "a BIOM file", "biom convert -i FILE -o table.tsv --to-tsv, and name table.tsv"
TO_CONVERT = {
    **dict.fromkeys((".vcf", "##fileformat=VCF"), VCF),
    **dict.fromkeys((".biom", '{"id"'), BIOM),
    ".bcf": ("a BCF file", VCF[1].replace("vcf", "bcf")),
    ".pgen": ("a PLINK 2 file", "plink2 --pfile PREFIX --make-bed --out study, and name study.bed"),
}
"""By suffix or by first line."""


@hook(trylast=True)
def widefold_read_matrix(path: Path, layout: "Layout") -> "LabelledMatrix | None":
    if path.is_dir():
        return _read("tenx", "read_matrix", path, layout) if any(path.glob("matrix.mtx*")) else None
    suffix = _suffix(path)
    if suffix in UNREAD_SUFFIXES:
        raise InputError(f"{path}: widefold does not read {suffix} files. Unpack it, or export it as CSV.")
    if kind := MATRIX_BY_SUFFIX.get(suffix):
        return _read(kind, "read_matrix", path, layout)
    line = "" if suffix in TO_CONVERT else _first_line(path)
    for sign, (name, command) in TO_CONVERT.items():
        if sign == suffix or line.startswith(sign):
            raise InputError(f"{path}: is {name}, which widefold does not read. Convert it with {command}.")
    kind = next((kind for start, kind in MATRIX_BY_FIRST_LINE.items() if line.startswith(start)), "tools")
    return _read(kind, "read_matrix", path, layout)


@hook(trylast=True)
def widefold_read_sheet(path: Path, columns: Collection[str]) -> "Sheet | None":
    kind = SHEET_BY_SUFFIX.get(_suffix(path))
    return _read(kind, "read_sheet", path, columns) if kind else None


def _first_line(path: Path) -> str:
    from widefold import read_lines

    return next(read_lines(path), (0, ""))[1].lstrip('"')


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".bgz")).suffix


def _read(kind: str, function: str, path: Path, *arguments: object) -> Any:
    try:
        return pkgutil.resolve_name(f"{__name__}.{kind}:{function}")(path, *arguments)
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        remedy = f'Install the extra: pip install ".[{EXTRAS[kind]}]"' if kind in EXTRAS else "Install it"
        raise InputError(f"{path}: reading it needs the package {error.name}. {remedy}.") from None
    except Exception as error:
        # Each library has its own exceptions for a damaged file, and few list them.
        raise InputError(
            f"{path}: is damaged, or not in the format it seems to be ({error}). Copy or save it again."
        ) from None
