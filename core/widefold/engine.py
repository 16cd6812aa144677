"""The course of a run: read, audit, plan, execute, and hand the results to the observers."""

import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before its threads can be limited)
from threadpoolctl import threadpool_limits

from widefold.analyses import run_analyses
from widefold.calls import Calls
from widefold.hooks import Progress
from widefold.model import Model
from widefold.output.folder import claimed, write_results, write_summary
from widefold.pipeline import fit_pipeline
from widefold.plugins import Plugins
from widefold.results import Results
from widefold.study.loading import Given, Study, load_study
from widefold.summary import summarize, tables
from widefold.validation.grid import Grid
from widefold.validation.nested import Validation, cross_validate
from widefold.validation.permutation import null_scores, p_value, permutation_notes
from widefold.validation.plan import make_plan, plan_notes
from widefold.validation.workers import Report, Workers, usable_cores
from widefold.workflow.schema import Workflow


def execute(
    workflow: Workflow, plugins: Plugins, given: Given, folder: Path | None, jobs: int | None = None
) -> Results:
    with claimed(folder) if folder else nullcontext():
        plugins.notify("widefold_run_started", workflow=workflow)
        try:
            # The engine owns the threads, and one BLAS thread gives the same sums on any machine size.
            with threadpool_limits(1):
                results = _Run(workflow, plugins, given, folder, jobs or usable_cores()).results()
        except BaseException as error:
            plugins.notify("widefold_run_failed", error=error)
            raise
    plugins.notify("widefold_run_finished", results=results, plugins=plugins)
    return results


class _Run:
    def __init__(
        self, workflow: Workflow, plugins: Plugins, given: Given, folder: Path | None, jobs: int
    ) -> None:
        self.started = time.perf_counter()
        self.workflow, self.plugins, self.folder = workflow, plugins, folder
        self.grid, self.calls = Grid.of(workflow), Calls()
        self.reporter("Reading")(0)
        self.study: Study = load_study(workflow, plugins, given)
        for step in workflow.steps:
            for method in step.options:
                self.calls.check(method, self.study.data)
        self.workers = Workers(self.study.data, self.grid, jobs, self.calls)

    def reporter(self, phase: str) -> Report:
        return lambda done: self.plugins.notify("widefold_progress", progress=Progress(phase, done))

    def results(self) -> Results:
        results = self.timed(self.fit())
        if self.folder:
            write_results(results, self.folder)
        if self.grid.classifiers and self.workflow.validation.permutations:
            results = self.timed(self.permute(results))
            if self.folder:
                write_summary(results.summary, self.folder)
        return results

    def validate(self) -> tuple[Validation, list[str]]:
        if not self.grid.classifiers and not self.grid.screens:
            return Validation({}), []
        data, wanted = self.study.data, self.workflow.validation
        plan = make_plan(
            data, data.response, wanted.folds, wanted.distinct_repeats, self.grid.needs_inner_folds
        )
        notes = plan_notes(plan, self.grid, wanted.folds)
        return cross_validate(plan, self.workers, self.reporter("Cross-validating")), notes

    def fit(self) -> Results:
        workflow, data = self.workflow, self.study.data
        validation, notes = self.validate()
        self.reporter("Fitting all samples")(0)
        fitted = fit_pipeline(self.grid.candidate(validation.candidate), data, self.calls)
        found = run_analyses([step.options[0] for step in workflow.steps], data, self.calls)
        return Results(
            workflow=workflow,
            data=data,
            summary=summarize(workflow, self.study, fitted, validation, found, notes),
            tables=tables(fitted, validation, found),
            model=Model.of(fitted, data, validation.sharpness, workflow.data.batch) if fitted.steps else None,
            findings=tuple(found),
            adjusted=fitted.adjusted,
            folder=self.folder,
        )

    def permute(self, results: Results) -> Results:
        wanted, observed = self.workflow.validation, results.summary["repeat_scores"][0]
        waves = null_scores(self.workers, wanted.folds, wanted.permutations, 0, self.reporter("Permuting"))
        null = np.concatenate(list(waves))
        test = {
            "permutation_p": p_value(observed, null),
            "permutation_scores": null.tolist(),
            "warnings": results.warnings + permutation_notes(self.study.data.response),
        }
        return replace(results, summary=results.summary | test)

    def timed(self, results: Results) -> Results:
        seconds = {"total": time.perf_counter() - self.started, "steps": dict(self.calls.seconds)}
        return replace(results, summary=results.summary | {"seconds": seconds})
