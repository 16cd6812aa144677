"""Tells measurements from the annotations and tallies that tools write among them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from widefold.errors import listed
from widefold.study.matrix import LabelledMatrix

_ANNOTATION = re.compile(
    r"chr(om(osome)?)?(name)?|seqnames?|strand|(chrom|gene|tx)?(start|end|stop)(position)?|pos(ition)?"
    r"|(gene|effective|transcript)?length|width|gc(content)?|description|(gene|hgnc)?(symbol|name)"
    r"|(entrez|ncbi)(gene)?(id)?|gene(id)?|probe(set)?id|mz|rt|retentiontime|mass"
)
_HTSEQ_NAMES = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_HTSEQ_TALLIES = {f"{prefix}{name}" for name in _HTSEQ_NAMES for prefix in ("__", "", "X__")}
_STAR_TALLIES = {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}
_TOTALS = ("total", "totals", "sum", "grand total")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"\d\d?-{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{4}}", re.IGNORECASE
)


def is_annotation(name: str, numbers: int, words: int, varied: bool) -> bool:
    """Whether a column with some words in it describes the rows, and is not measurements with faults.

    One word over and over among numbers, such as "n.d.", stands for a measurement.
    """
    return not name or _names_annotation(name) or not numbers or (varied and words > numbers)


def _names_annotation(name: str) -> bool:
    return bool(_ANNOTATION.fullmatch(re.sub(r"[\W_]", "", name.casefold())))


def tidied(matrix: LabelledMatrix, samples: Collection[str] = ()) -> LabelledMatrix:
    """A matrix with samples in rows, less what is plainly not a sample or not a feature."""
    strangers = [row for row, name in enumerate(matrix.row_ids) if name not in samples]
    described = {matrix.row_ids[row]: row for row in strangers if _names_annotation(matrix.row_ids[row])}
    matrix = replace(
        matrix.without_rows({row for row in strangers if matrix.row_ids[row] in described}),
        row_annotations={},
        column_annotations=matrix.column_annotations
        | {n: matrix.values[at].copy() for n, at in described.items()},
        passed_over=(*matrix.passed_over, *matrix.row_annotations),
    )
    tallies = {
        matrix.column_ids.index(name)
        for name in (_HTSEQ_TALLIES | _STAR_TALLIES).intersection(matrix.column_ids)
    }
    if matrix.column_ids[-1].casefold() in _TOTALS and _ends_in_sums(matrix):
        tallies.add(len(matrix.column_ids) - 1)
    return matrix.without_columns(tallies)


def _ends_in_sums(matrix: LabelledMatrix) -> bool:
    return all(np.isclose(np.nansum(row[:-1]), row[-1], rtol=1e-3) for row in matrix.values)


def passed_over_notes(matrix: LabelledMatrix) -> list[str]:
    note = f"Passed over in the matrix, as not measurements: {listed(matrix.passed_over)}."
    return [note] if matrix.passed_over else []


def date_notes(features: Iterable[str]) -> list[str]:
    dates = list(filter(_DATE.fullmatch, features))
    note = f"Some feature ids look like gene names that a spreadsheet turned into dates: {listed(dates)}."
    return [f"{note} All are kept as they are."] if dates else []
