"""NumPy arrays, with samples in rows in the order of the sheet."""

from pathlib import Path

import numpy as np

from widefold import LabelledMatrix, Layout, matrix_of, require_memory


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix:
    # Mapping the file gives its size without reading it, and refuses pickled objects.
    mapped = np.lib.format.open_memmap(path, mode="r")
    require_memory(path, mapped.size)
    return matrix_of(np.load(path, allow_pickle=False), str(path))
