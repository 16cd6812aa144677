"""A small simulated study that methods of every stage can use."""

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import as_names
from widefold.numerics.factor import Factor
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.labels import Labels
from widefold.samples.units import Units

SAMPLES, FEATURES, MARKED = 48, 120, 6


def example_data(response_type: str = "classes", class_count: int = 2, seed: int = 0) -> Data:
    """48 samples of 120 positive features, in two batches. The last feature is constant.

    Each class but the first raises six features of its own, from the first feature on. The sheet has
    the columns "response" and "batch".
    """
    random = np.random.default_rng(seed)
    codes, batches = np.arange(SAMPLES) % class_count, np.arange(SAMPLES) * 2 // SAMPLES
    x = random.uniform(10, 14, FEATURES) + random.normal(size=(SAMPLES, FEATURES))
    x += np.outer(batches, random.normal(0, 0.3, FEATURES))
    for code in range(1, class_count):
        x[codes == code, (code - 1) * MARKED : code * MARKED] += 2.5
    x[:, -1] = 10
    outcome, response = OUTCOMES[response_type].simulated(codes, random)
    batch = Factor(batches, ("early", "late"))
    return Data(
        x,
        samples=as_names([f"s{number}" for number in range(SAMPLES)]),
        features=as_names([f"f{number}" for number in range(FEATURES)]),
        labels=Labels(response[None], outcome, Units.of(SAMPLES, batch, seed=seed)),
        batch=batch,
        sheet={"response": as_names(response.reshape(SAMPLES, -1)[:, 0].astype(str)), "batch": batch.names()},
        seed=seed,
    )
