"""The normalizers, the batch step and the PCA, from what the data is like."""

import numpy as np

from widefold import Study, Suggestion, listed
from widefold_plugins.recipes.normalizers import normalizers
from widefold_plugins.recipes.step import step

SMALLEST_ADJUSTED_BATCH = 3


def preparation(study: Study) -> list[Suggestion]:
    steps = [*normalizers(study.data), *_batch_adjustment(study)]
    if np.count_nonzero(study.data.varying) > 2:
        steps.append(step("pca.spherical", "Shows the samples and flags outliers. It changes nothing."))
    return steps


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
