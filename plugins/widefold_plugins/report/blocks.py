"""What a page is made of. All their strings are plain text, which the template escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, TypeAlias

CHARACTERS_IN_HALF_A_PAGE = 56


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
    """A table's cell that is shaded from the left, in proportion."""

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

    @classmethod
    def of(cls, title: str, caption: str, columns: Mapping[str, Sequence[str | Share]]) -> Self:
        return cls(title, caption, list(columns), list(zip(*columns.values(), strict=True)))

    @property
    def wide(self) -> bool:
        """Whether its longest row needs the width of the page."""
        lengths = ([len(c if isinstance(c, str) else c.text) + 3 for c in row] for row in self.rows)
        return len(self.header) > 4 or max(map(sum, lengths), default=0) > CHARACTERS_IN_HALF_A_PAGE


@dataclass(frozen=True)
class References:
    kind: ClassVar = "references"
    citations: Sequence[str]


Block: TypeAlias = Text | Note | Tile | Figure | Listing | References
