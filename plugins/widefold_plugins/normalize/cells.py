"""Names the cell that a normalizer cannot use."""

import numpy as np

from widefold import Data, Mask


def first_cell(data: Data, faulty: Mask) -> str:
    row, column = np.unravel_index(faulty.argmax(), faulty.shape)
    return f"sample {data.samples[row]!r}, feature {data.features[column]!r} is {data.x[row, column]:g}"
