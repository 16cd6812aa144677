"""What the tests that select each feature's coefficients have in common."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from widefold import Indices, Mask, Names
from widefold_plugins.linear.evidence import Block, Evidence, runs
from widefold_plugins.linear.model_classes import class_names, refitted
from widefold_plugins.linear.subsets import Curves, Search, curves

CLASSES_LISTED = 20

Chooser = Callable[[Block, Indices, Curves], Indices]
"""Gives the subsets of some of a block's features, from their curves."""


def model_classes(evidence: Evidence, called: Mask, search: Search, choose: Chooser) -> Names:
    """Empty for the features that are not called."""
    names = np.full(len(called), "", object)
    for block in evidence.blocks():
        for features in runs(block.features[called[block.features]]):
            products = evidence.products(block, features)
            subsets = choose(block, features, curves(block.gram, products, search))
            # A coefficient that the feature's samples cannot estimate stays NaN.
            signed = evidence.effects[:, features] * 0
            signed[block.kept] += refitted(block.gram, products, subsets)
            names[features] = class_names(signed)
    return names


def class_summary(names: Names, called: Mask) -> dict[str, Any]:
    sizes = Counter(names[called].tolist())
    return {
        "model_class_count": len(sizes),
        "largest_model_classes": dict(sizes.most_common(CLASSES_LISTED)),
        "model_classes_are": "descriptive: the false discovery rate is of features, not of their signs",
    }
