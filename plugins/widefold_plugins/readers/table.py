"""A table of which only the head has been read, for telling which tool wrote it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from widefold import Choice, LabelledMatrix, Layout, Mask, read_text_head, read_text_matrix

EDGE_COLUMNS = 200
"""A tool's own columns stand within this many of either edge."""


@dataclass(frozen=True)
class Table:
    source: str
    header: list[str]
    rows: list[list[str]]
    """The first cells of the first rows."""
    layout: Layout
    """As the user gave it."""
    reader: Callable[[Layout], LabelledMatrix]

    @classmethod
    def of_text(cls, path: Path, layout: Layout, source: str | None = None) -> Self:
        header, rows = read_text_head(path, source)
        return cls(
            source or str(path), header, rows, layout, lambda full: read_text_matrix(path, source, 0, full)
        )

    @cached_property
    def _spellings(self) -> dict[str, str]:
        edges = self.header[:EDGE_COLUMNS] + self.header[-EDGE_COLUMNS:]
        return {_plain(name): name for name in edges}

    def held(self, names: Iterable[str]) -> list[str]:
        """Those of these names that are columns, in any letter case, as the table spells them."""
        return [self._spellings[name] for name in map(_plain, names) if name in self._spellings]

    def first(self, names: Iterable[str]) -> str | None:
        return next(iter(self.held(names)), None)

    def read(self, why: str = "", **usual: Any) -> LabelledMatrix:
        """With a tool's usual settings wherever the user gave none. `init` writes them, if told `why`."""
        added = {name: value for name, value in usual.items() if value and getattr(self.layout, name) is None}
        if self.layout.columns or self.layout.value_column:
            added = {name: value for name, value in added.items() if name not in ("columns", "value_column")}
        layout = self.layout.changed(**{n: tuple(v) if isinstance(v, list) else v for n, v in added.items()})
        return replace(
            self.reader(layout), layout=layout, choices=(Choice(why, added),) if why and added else ()
        )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def without_rows(matrix: LabelledMatrix, unwanted: Mask, what: str) -> LabelledMatrix:
    """Less rows that no one analyses, which `init` mentions and a run does not warn of."""
    if not unwanted.any():
        return matrix
    kept = matrix.without_rows(set(np.flatnonzero(unwanted).tolist()))
    remark = Choice(f"{unwanted.sum():,} rows are left out: {what}.", {})
    return replace(kept, passed_over=matrix.passed_over, choices=(*matrix.choices, remark))
