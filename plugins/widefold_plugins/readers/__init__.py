"""Readers for the formats beyond delimited text. A format's module is imported when a file needs it."""

import pkgutil
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from widefold import InputError, hook
from widefold_plugins.readers.text import first_line

if TYPE_CHECKING:
    from widefold import LabelledMatrix, Sheet

WORKBOOKS = dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook")
MATRIX_BY_SUFFIX = {
    **WORKBOOKS,
    **dict.fromkeys((".bed", ".bim", ".fam"), "plink"),
    ".h5ad": "h5ad",
    ".mtx": "tenx",
    ".npy": "npy",
    ".parquet": "parquet",
}
MATRIX_BY_FIRST_LINE = {
    "!Series_": "geo",
    "#1.2": "gct",
    "#1.3": "gct",
    "# Program:featureCounts": "featurecounts",
    "Status\t": "featurecounts",
}
SHEET_BY_SUFFIX = {**WORKBOOKS, ".cls": "cls", ".parquet": "parquet"}
EXTRAS = {"h5ad": "anndata", "plink": "plink"}
UNREAD_SUFFIXES = (".rds", ".rdata", ".rda", ".h5", ".loom", ".npz", ".pkl", ".zip", ".tar", ".bz2", ".xz")


@hook(trylast=True)
def widefold_read_matrix(path: Path) -> "LabelledMatrix | None":
    if _suffix(path) in UNREAD_SUFFIXES:
        raise InputError(
            f"{path}: widefold does not read {_suffix(path)} files. Unpack it, or export it as CSV."
        )
    if kind := "tenx" if path.is_dir() else MATRIX_BY_SUFFIX.get(_suffix(path)):
        return _read(kind, "read_matrix", path)
    line = first_line(path).lstrip('"')
    kind = next((kind for start, kind in MATRIX_BY_FIRST_LINE.items() if line.startswith(start)), None)
    return _read(kind, "read_matrix", path) if kind else None


@hook(trylast=True)
def widefold_read_sheet(path: Path, columns: Collection[str]) -> "Sheet | None":
    kind = SHEET_BY_SUFFIX.get(_suffix(path))
    return _read(kind, "read_sheet", path, columns) if kind else None


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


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
