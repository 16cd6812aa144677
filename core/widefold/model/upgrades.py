"""Brings the contents of an older model file up to the next format, so that it predicts what it did."""

from collections.abc import Callable
from typing import Any

import numpy as np

from widefold.numerics.arrays import State
from widefold.outcomes.classes import Classes


def _from_format_1(manifest: dict[str, Any], arrays: State) -> None:
    """Format 1 knew only classes, and kept a size rule's columns and the empty model as states."""
    classes, slope = manifest.pop("classes"), manifest.pop("sharpness")
    manifest["outcome"] = Classes(names=classes).model_dump() if classes else None
    arrays["fill_values"], arrays["calibration/slope"] = arrays.pop("stand_ins"), np.array(float(slope))
    for number, step in enumerate(manifest["steps"]):
        del step["state"]
        if step["use"].startswith("size."):
            arrays[f"{number}.columns"] = arrays.pop(f"{number}/columns")
            if not arrays[f"{number}.columns"].size and f"{number + 1}/prior" in arrays:
                arrays[f"{number + 1}.constant"] = arrays.pop(f"{number + 1}/prior")
                del arrays["calibration/slope"]
    manifest["shapes"] = {name: values.shape for name, values in arrays.items()}


UPGRADES: dict[int, Callable[[dict[str, Any], State], None]] = {1: _from_format_1}
"""Under the format that each one reads. It changes the manifest and the arrays in place."""
