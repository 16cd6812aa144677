from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

DEBUG_BUILD: bool

class ReadError(ValueError): ...
class SplitError(ValueError): ...

class TextColumn(TypedDict):
    line: int
    column: int
    rows: NDArray[np.uintp]
    cells: str
    words: int
    odd_numbers: int

class Numbers(TypedDict):
    values: NDArray[np.float64]
    corner: str
    row_ids: list[str]
    column_ids: list[str]
    text_columns: dict[int, TextColumn]

class Lines:
    def __init__(self, path: Path) -> None: ...
    def __iter__(self) -> Lines: ...
    def __next__(self) -> bytes: ...

def read_numbers(
    path: Path,
    skipped_lines: int,
    lines_under_header: int,
    id_column: int | None,
    missing: list[str],
    most_bytes: int,
) -> Numbers: ...
def read_head(path: Path, skipped_lines: int, cells: int) -> tuple[list[str], list[list[str]]]: ...
def read_table(path: Path) -> tuple[list[str], list[list[str]]]: ...
def top_features(scores: NDArray[np.float64], usable: NDArray[np.bool_], count: int) -> NDArray[np.int64]: ...

class Split:
    outer: NDArray[np.int64]

class TrainingSet:
    train: NDArray[np.int64]
    held_out: NDArray[np.int64]

class Holdout:
    training_set: int
    samples: NDArray[np.int64]

class OuterFold:
    repeat: int
    number: int
    outer: Holdout
    inner: list[Holdout]

class Samples:
    def __init__(self, strata: list[int], batches: list[int], groups: list[int]) -> None: ...
    def split(self, folds: int | str, seed: int, repeat: int) -> Split: ...
    def permutations(self, seed: int, first: int, count: int) -> NDArray[np.uint32]: ...
    def halves(self, seed: int, number: int) -> NDArray[np.int64]: ...
    def log_permutation_count(self) -> float: ...
    def plan(self, splits: list[Split], nested: bool) -> tuple[list[TrainingSet], list[OuterFold]]: ...
