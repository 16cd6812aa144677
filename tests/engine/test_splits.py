"""Properties of the Rust core's folds, permutations and plans, on seeded random designs."""

import numpy as np
import pytest

from widefold import _core


def random_design(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(12, 40)
    groups = np.arange(count).repeat(rng.integers(1, 4, count))
    classes = rng.permutation(np.arange(count) % 3)[groups] if seed % 2 else rng.integers(0, 2, len(groups))
    return classes, rng.integers(0, 3, count)[groups], groups


@pytest.mark.parametrize("folds", [2, 5, 10, "leave-one-out"])
def test_folds_keep_groups_whole_and_classes_in_training(folds):
    for seed in range(50):
        classes, batches, groups = random_design(seed)
        design = _core.Samples(classes.tolist(), batches.tolist(), groups.tolist())
        training_sets, planned = design.plan([design.split(folds, seed, 0)], nested=True)
        assert sorted(np.concatenate([fold.outer.samples for fold in planned])) == list(range(len(groups)))
        for fold in planned:
            for holdout in [fold.outer, *fold.inner]:
                train = training_sets[holdout.training_set].train
                assert holdout.samples.size
                assert set(classes[train]) == set(classes)
                assert not set(groups[train]) & {*groups[holdout.samples], *groups[fold.outer.samples]}


def test_permutations_stay_within_batches_and_respect_groups():
    for seed in range(1, 60, 2):
        classes, batches, groups = random_design(seed)
        sources = _core.Samples(classes.tolist(), batches.tolist(), groups.tolist()).permutations(
            None, seed, 0, 20
        )
        assert (batches[sources] == batches).all()
        assert all(
            len(set(zip(groups, labels, strict=True))) == groups.max() + 1 for labels in classes[sources]
        )
        assert len({tuple(labels) for labels in classes[sources]}) > 1


def test_five_nested_folds_need_fifteen_training_sets():
    design = _core.Samples([0, 1] * 25, [0] * 50, list(range(50)))
    assert len(design.plan([design.split(5, 0, 0)], nested=True)[0]) == 15


@pytest.mark.parametrize("usable_share", [0.9, 0.99, 1])
@pytest.mark.parametrize("count", [1, 20, 70])
def test_top_features_is_a_stable_sort(usable_share, count):
    rng = np.random.default_rng(0)
    scores, usable = rng.normal(size=(5, 1000)).round(1), rng.random(1000) < usable_share
    expected = np.argsort(np.where(usable, -scores, np.inf), kind="stable")[:, :count]
    assert (_core.top_features(scores, usable, count) == expected).all()


def test_folds_are_stratified_seeded_and_differ_between_repeats():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        classes, folds = np.arange(3).repeat(rng.integers(2, 30, 3)), int(rng.integers(2, 7))
        batches = rng.integers(0, 3, len(classes))
        design = _core.Samples(classes.tolist(), batches.tolist(), list(range(len(classes))))
        first, again, second = (design.split(folds, seed, repeat).outer for repeat in (0, 0, 1))
        for rows in (slice(None), *(classes == code for code in range(3))):
            assert np.ptp(np.bincount(first[rows], minlength=folds)) <= 1
        assert np.array_equal(first, again)
        assert len(classes) < 25 or not np.array_equal(first, second)


def test_awkward_designs_give_valid_folds_or_a_refusal_that_is_due():
    for seed in range(500):
        rng = np.random.default_rng(seed)
        groups = np.arange(count := rng.integers(2, 8)).repeat(rng.integers(1, 6, count))
        classes = rng.integers(0, 3, count)[groups]
        design = _core.Samples(classes.tolist(), rng.integers(0, 2, len(groups)).tolist(), groups.tolist())
        if min(len(set(groups[classes == code])) for code in set(classes)) < 2:
            with pytest.raises(_core.SplitError):
                design.split(5, seed, 0)
            continue
        outer = design.split(int(rng.integers(2, 7)), seed, 0).outer
        assert np.bincount(outer).min() > 0
        assert all(set(classes[outer != fold]) == set(classes) for fold in set(outer))
        assert len(set(zip(groups, outer, strict=True))) == count
