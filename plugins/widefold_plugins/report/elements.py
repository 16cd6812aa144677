"""What a page is made of. All their strings are plain text, which the template escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, TypeAlias

HALF_PAGE_CHARACTERS, HALF_PAGE_ROWS = 58, 12


@dataclass(frozen=True)
class Text:
    kind: ClassVar = "text"
    text: str
    style: Literal["plain", "heading", "supported", "doubtful"] = "plain"


@dataclass(frozen=True)
class Note:
    """A warning."""

    kind: ClassVar = "note"
    text: str


@dataclass(frozen=True)
class Tile:
    """A number, set large."""

    kind: ClassVar = "tile"
    name: str
    value: str
    remark: str


@dataclass(frozen=True)
class Figure:
    kind: ClassVar = "figure"
    title: str
    caption: str
    plot: str
    """What plotly.js draws, as JSON."""
    wide: bool = False
    height: int = 320


@dataclass(frozen=True)
class Share:
    """A table's cell that is shaded in proportion."""

    share: float
    text: str


Row: TypeAlias = Sequence[str | Share]


@dataclass(frozen=True)
class Listing:
    """A table. Its first column names the rows."""

    kind: ClassVar = "listing"
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    crossed: bool = False
    """Whether it counts one thing against another. Its shares are then tints, not bars."""

    @classmethod
    def of(cls, title: str, caption: str, columns: Mapping[str, Sequence[str | Share]]) -> Self:
        return cls(title, caption, list(columns), list(zip(*columns.values(), strict=True)))

    @property
    def wide(self) -> bool:
        """Whether it is too broad or too long to stand beside a figure."""
        texts = [[cell if isinstance(cell, str) else cell.text for cell in row] for row in self.rows]
        if self.header:
            texts.append([max(name.split(" "), key=len) for name in self.header])
        breadth = sum(max(map(len, column)) + 2 for column in zip(*texts, strict=True))
        return breadth > HALF_PAGE_CHARACTERS or len(self.rows) > HALF_PAGE_ROWS


@dataclass(frozen=True)
class References:
    kind: ClassVar = "references"
    citations: Sequence[str]


Element: TypeAlias = Text | Note | Tile | Figure | Listing | References
