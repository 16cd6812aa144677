"""The normalizers, the batch step and the PCA, from what the data is like."""

import numpy as np

from widefold import Data, Study, Suggestion, listed
from widefold_plugins.recipes.step import step

# Bulk sequencing typically counts a gene more often than this; a spot or a cell, once or twice.
DEEP_COUNT = 10
FEWEST_FEATURES_OF_AN_ARRAY = 1000
SMALLEST_ADJUSTED_BATCH = 3
MOST_CELLS_READ = 500_000


def preparation(study: Study) -> list[Suggestion]:
    steps = [*_normalizers(study), *_batch_adjustment(study)]
    if np.count_nonzero(study.data.varying) > 2:
        steps.append(step("pca.spherical", "Shows the samples and flags outliers. It changes nothing."))
    return steps


def _normalizers(study: Study) -> list[Suggestion]:
    data, values, steps = study.data, study.profile, []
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


def _for_counts(data: Data) -> list[Suggestion]:
    some = data.x[:, :: data.x.size // MOST_CELLS_READ + 1]
    deep = bool(np.median(some[some > 0]) >= DEEP_COUNT)
    samples = int(np.clip(min(data.response.strata().sizes().values()) - 1, 1, 3))
    rule = {"min_count": DEEP_COUNT if deep else 1, "min_samples": samples}
    why = "The values look like raw counts: this takes log counts per million."
    return [
        step("normalize.filter", "Drops features that are barely counted.", **rule),
        step("normalize.cpm", why if deep else f"{why} They are too sparse for TMM.", tmm=deep),
    ]


def _batch_adjustment(study: Study) -> list[Suggestion]:
    batch, table = study.data.batch, study.batch_table
    if batch is None or len(batch.levels) < 2:
        return []
    if small := [name for name, size in batch.sizes().items() if size < SMALLEST_ADJUSTED_BATCH]:
        why = (
            f"Check: the batches are not adjusted, since there are too few samples in {listed(small)} to "
            "estimate a shift. Choose batches with `keep` under [data], and add a batch.mean step."
        )
        return [Suggestion(why)]
    why = "Moves each batch to a common mean, learned in training."
    if table and table.is_uneven:
        why += (
            " The batches hold different mixes of classes, so this removes some of the class difference "
            "too; without it, a batch difference would pass for one."
        )
    return [step("batch.mean", why)]
