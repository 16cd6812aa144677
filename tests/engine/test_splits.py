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
        sources = _core.Samples(classes.tolist(), batches.tolist(), groups.tolist()).permutations(seed, 0, 20)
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


def test_folds_are_even_seeded_and_differ_between_repeats():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        classes, folds = np.arange(3).repeat(rng.integers(2, 30, 3)), int(rng.integers(2, 7))
        batches = rng.integers(0, 3, len(classes))
        design = _core.Samples(classes.tolist(), batches.tolist(), list(range(len(classes))))
        first, again, second = (design.split(folds, seed, repeat).outer for repeat in (0, 0, 1))
        assert np.ptp(np.bincount(first, minlength=folds)) <= 1
        assert all(set(classes[first != fold]) == {0, 1, 2} for fold in range(folds))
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


def test_folds_do_not_depend_on_labels_of_classes_that_are_large_enough():
    batches, groups = [0, 1] * 20, list(range(40))
    classes = (np.random.default_rng(seed).permutation(40) % 2 for seed in range(5))
    splits = {tuple(_core.Samples(y.tolist(), batches, groups).split(5, 0, 0).outer) for y in classes}
    assert len(splits) == 1


def test_the_replicates_of_a_specimen_keep_one_label():
    specimens = np.arange(24) // 3
    samples = _core.Samples((specimens % 2).tolist(), [0] * 24, (specimens // 2).tolist())
    labels = (specimens % 2)[samples.permutations(0, 0, 200)].reshape(-1, 4, 2, 3)
    assert (labels == labels[..., :1]).all()
    assert (labels.sum(axis=(2, 3)) == 3).all()
    assert len(np.unique(labels, axis=0)) == round(np.exp(samples.log_permutation_count())) == 16


def test_subjects_trade_a_response_that_varies_within_them():
    sources = _core.Samples(list(range(12)), [0] * 12, (np.arange(12) // 2).tolist()).permutations(0, 0, 50)
    assert (sources[:, ::2] // 2 == sources[:, 1::2] // 2).all()
    assert len(set(sources[:, 0])) == 12
