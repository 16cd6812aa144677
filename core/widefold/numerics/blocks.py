"""Cuts work into blocks. Their edges depend on shapes alone, so sums come out the same on any machine."""

CACHE_CELLS = 2**16
"""For a block that is passed over several times: it stays in the processor's cache."""
WORKING_CELLS = 2**19
"""For a block that many calls from Python act on: their own cost then hardly counts."""
MEMORY_CELLS = 2**22
"""For what is cut only so that it does not fill the memory."""
FEWEST_COLUMNS = 256
"""Narrower blocks of a matrix waste the processor's vector units."""


def runs(count: int, length: int) -> list[slice]:
    """`count` items, in runs of at most this length."""
    length = max(length, 1)
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def runs_within(budget: int, count: int, cells_each: int) -> list[slice]:
    """`count` items, in runs of at most `budget` cells, or else one at a time."""
    return runs(count, budget // max(cells_each, 1))


def column_blocks(shape: tuple[int, ...], budget: int = CACHE_CELLS) -> list[slice]:
    """The columns of a matrix of this shape."""
    rows, columns = shape
    return runs(columns, max(budget // max(rows, 1), FEWEST_COLUMNS))
