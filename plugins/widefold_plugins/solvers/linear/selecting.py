"""What the tests that select each feature's coefficients have in common."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from widefold import Indices, Mask, Names
from widefold_plugins.solvers.linear.evidence import Evidence, Testable, few_at_a_time
from widefold_plugins.solvers.linear.model_classes import class_names, refitted
from widefold_plugins.solvers.linear.subsets import Curves, Search, curves

CLASSES_LISTED = 20

Chooser = Callable[[Testable, Indices, Curves], Indices]
"""Gives the subsets of some of some testable features, from their curves."""


def model_classes(evidence: Evidence, called: Mask, search: Search, choose: Chooser) -> Names:
    """Empty for the features that are not called."""
    names = np.full(len(called), "", object)
    for testable in evidence.testables():
        for features in few_at_a_time(testable.features[called[testable.features]]):
            products = evidence.products(testable, features)
            subsets = choose(testable, features, curves(testable.gram, products, search))
            # A coefficient that the feature's samples cannot estimate stays NaN.
            signed = evidence.effects[:, features] * 0
            signed[testable.kept] += refitted(testable.gram, products, subsets)
            names[features] = class_names(signed)
    return names


def class_summary(names: Names, called: Mask) -> dict[str, Any]:
    sizes = Counter(names[called].tolist())
    return {
        "model_class_count": len(sizes),
        "largest_model_classes": dict(sizes.most_common(CLASSES_LISTED)),
        "model_classes_are": "descriptive: the false discovery rate is of features, not of their signs",
    }
