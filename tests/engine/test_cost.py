"""The memory that a run holds, and what it does when there is too little."""

import tracemalloc

import numpy as np
import pytest

import widefold
from support import data_of, shifted, workflow_of
from widefold import InputError
from widefold.engine import cost
from widefold.engine.grid import Grid
from widefold.engine.narrowing import random_pool
from widefold.study import limits
from widefold.workflow.loading import parse_workflow

X, Y = shifted(n=40, p=20_000)


def test_many_steps_hold_no_more_than_the_plan_allows_for():
    steps = ["normalize.winsorize", "normalize.standardize"] * 4
    workflow = workflow_of({"response": "y"}, *steps, "classify.mean_difference", repeats=1, permutations=0)
    widefold.run(workflow, matrix=X[:, :50], samples={"y": Y}, jobs=1)
    peaks = []

    class Watcher:
        @widefold.hook
        def widefold_progress(self, progress):
            if progress.phase == "Cross-validating":
                peaks.append(tracemalloc.get_traced_memory()[1])
                tracemalloc.reset_peak()

    tracemalloc.start()
    try:
        widefold.run(workflow, matrix=X, samples={"y": Y}, jobs=1, plugins=[Watcher()])
    finally:
        tracemalloc.stop()
    assert X.nbytes < max(peaks[1:]) < (cost.COPIES_PER_TASK + 1) * X.nbytes


@pytest.mark.parametrize(("copies", "jobs"), [(100, 8), (9, 2), (4, 1), (3, None)])
def test_threads_follow_the_free_memory(monkeypatch, copies, jobs):
    grid = Grid.for_workflow(
        parse_workflow(workflow_of({"response": "y"}, "classify.lda"), widefold.Plugins())
    )
    monkeypatch.setattr(cost, "free_memory", lambda: copies * X.nbytes)
    if jobs:
        assert cost.affordable_jobs(data_of(X, Y), grid, 8) == jobs
    else:
        with pytest.raises(InputError, match=r"needs about 0\.03 GB .* and 0\.02 GB is free"):
            cost.affordable_jobs(data_of(X, Y), grid, 8)


def test_a_control_group_leaves_only_what_the_process_does_not_hold(monkeypatch):
    held = np.ones(10**7)
    cap = limits.psutil.Process().memory_info().rss + held.nbytes
    monkeypatch.setattr(limits, "_control_group_limits", lambda: [cap])
    assert limits.free_memory() == pytest.approx(held.nbytes, rel=0.2)


def test_random_signatures_of_a_wide_matrix_come_from_a_part_of_it():
    workflow = workflow_of({"response": "y"}, "screen.f", "classify.lda")
    grid, data = Grid.for_workflow(parse_workflow(workflow, widefold.Plugins())), data_of(np.tile(X, 3), Y)
    first, second = (random_pool(data, grid).features.tolist() for _ in range(2))
    assert first == second
    assert len(set(first)) == 20_000
    assert set(first) & set(data.features[-100:])
