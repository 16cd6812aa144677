import numpy as np
import pandas as pd

from harness import Case, best_seconds, correlated, data_of, r_seconds

SHAPES = [(57, 22_283), (570, 22_283)]


def five_batches(n, p):
    x, batch, rng = correlated(n, p)[0], np.arange(n) % 5, np.random.default_rng(1)
    for code in range(5):
        x[batch == code] = x[batch == code] * rng.uniform(0.7, 1.4, p) + rng.normal(size=p)
    return data_of(x, batch=batch)


def adjust(method, data):
    return method.apply(method.fit(data), data)


def in_r(package, job):
    return lambda data: r_seconds(f"library({package})", job, x=data.x.T, batch=data.batch.codes)


def with_scanpy(data):
    import anndata
    import scanpy

    sheet = pd.DataFrame({"batch": pd.Categorical(data.batch.names())}, index=data.samples)
    cells = anndata.AnnData(data.x.copy(), obs=sheet)
    return best_seconds(lambda: scanpy.pp.combat(cells, inplace=False))


def with_inmoose(data):
    from inmoose.pycombat import pycombat_norm

    x = data.x.T.copy()
    return best_seconds(lambda: pycombat_norm(x, data.batch.codes))


CASES = [
    Case(
        {"use": "batch.combat"},
        five_batches,
        SHAPES,
        adjust,
        {"sva": in_r("sva", "ComBat(x, batch)"), "scanpy": with_scanpy, "inmoose": with_inmoose},
    ),
    Case(
        {"use": "batch.mean"},
        five_batches,
        SHAPES,
        adjust,
        {"limma": in_r("limma", "removeBatchEffect(x, batch)")},
    ),
    Case({"use": "batch.dwd"}, five_batches, SHAPES, adjust),
]
