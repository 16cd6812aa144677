"""Chooses the steps of a first workflow from what the data is like."""

import numpy as np

from widefold.data.data import Data
from widefold.data.profile import MOST_CELLS_READ, Profile
from widefold.engine.plan import make_plan
from widefold.errors import listed
from widefold.scaffold.design import Block
from widefold.study.audit import NOTABLE_ASSOCIATION
from widefold.study.loading import Study
from widefold.workflow.schema import ValidateSettings

SIZES = (2, 5, 10, 20, 50, 100, 200)
UNTUNED_SIZE = 50
# Bulk sequencing typically counts a gene more often than this; a spot or a cell, once or twice.
DEEP_COUNT = 10
FEWEST_FEATURES_OF_AN_ARRAY = 1000
SMALLEST_ADJUSTED_BATCH = 3


def step(use: str, why: str, **parameters: object) -> Block:
    return Block(why, {"use": use, **parameters})


def suggested_steps(study: Study, values: Profile) -> list[Block]:
    """All but the test."""
    data = study.data
    steps = [*_normalizers(data, values), *_batch_adjustment(study)]
    if np.count_nonzero(data.varying) > 2:
        steps.append(step("pca.spherical", "Shows the samples and flags outliers. It changes nothing."))
    return steps + _signature(data)


def _signature(data: Data) -> list[Block]:
    """The screen, the size rule and the classifier."""
    if not data.classes:
        return [
            step("screen.sis", "Ranks the features by their correlation with the response."),
            step("size.hard", "Keeps the top ones. With a numeric response there is no classifier."),
        ]
    sizes = [*(size for size in SIZES if size < len(data.features)), "all"]
    if len(sizes) > 1 and _has_inner_folds(data):
        why = 'The inner folds choose how many to keep. Remove "all" to insist on a short signature.'
        size = step("size.top", why, tune={"k": sizes})
    else:
        size = step("size.top", "A fixed size: the data is too small to tune it.", k=UNTUNED_SIZE)
    return [
        step("normalize.winsorize", "Pulls in wild values, so that no single one decides."),
        step("normalize.standardize", "Gives every feature the same say in the classifier."),
        step("screen.whitened", "Ranks the features by their class difference, less the noise they share."),
        size,
        step("classify.lda", "A linear classifier that allows for correlation and unequal classes."),
    ]


def suggested_test(values: Profile) -> Block:
    why = "Tests each feature, on the normalized values, with any batch and group in the model."
    # Genotypes' variances are set by their frequencies, so there is nothing to borrow.
    return step("test.f" if values.scale == "genotypes" else "test.moderated", why)


def _has_inner_folds(data: Data) -> bool:
    usual = ValidateSettings()
    plan = make_plan(data, data.response, usual.folds, usual.repeats, nested=True)
    return all(fold.inner for fold in plan.folds)


def _normalizers(data: Data, values: Profile) -> list[Block]:
    steps = []
    if values.scale == "counts":
        steps += _for_counts(data)
    elif values.missing_share:
        steps.append(step("normalize.filter", "Drops features that are missing in most samples."))
    if values.scale == "raw":
        floor = {"floor": 1} if np.nanmin(data.x) < 0 else {}
        steps.append(step("normalize.log", "The values look raw. Remove this if they are logs.", **floor))
        if len(data.features) >= FEWEST_FEATURES_OF_AN_ARRAY and not values.missing_share:
            why = "Evens out the samples' overall brightness. Remove it if most features really change."
            steps.append(step("normalize.quantile", why))
    if values.missing_share:
        steps.append(step("normalize.impute", "Fills each gap with the feature's median in training."))
    return steps


def _for_counts(data: Data) -> list[Block]:
    some = data.x[:, :: data.x.size // MOST_CELLS_READ + 1]
    deep = bool(np.median(some[some > 0]) >= DEEP_COUNT)
    samples = int(np.clip(np.bincount(data.y).min() - 1, 1, 3)) if data.classes else 3
    rule = {"min_count": DEEP_COUNT if deep else 1, "min_samples": samples}
    why = "The values look like raw counts: this takes log counts per million."
    return [
        step("normalize.filter", "Drops features that are barely counted.", **rule),
        step("normalize.cpm", why if deep else f"{why} They are too sparse for TMM.", tmm=deep),
    ]


def _batch_adjustment(study: Study) -> list[Block]:
    batch, table = study.data.batch, study.batch_table
    if batch is None or len(batch.levels) < 2:
        return []
    sizes = zip(batch.levels, np.bincount(batch.codes), strict=True)
    if small := [name for name, size in sizes if size < SMALLEST_ADJUSTED_BATCH]:
        why = (
            f"Check: the batches are not adjusted, since there are too few samples in {listed(small)} to "
            "estimate a shift. Choose batches with `keep` under [data], and add a batch.mean step."
        )
        return [Block(why, {})]
    why = "Moves each batch to a common mean, learned in training."
    if table and table.association() >= NOTABLE_ASSOCIATION:
        why += (
            " The batches hold different mixes of classes, so this removes some of the class difference "
            "too; without it, a batch difference would pass for one."
        )
    return [step("batch.mean", why)]
