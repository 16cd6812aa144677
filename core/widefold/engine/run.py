"""The course of a run: read, audit, plan, execute, and hand the results to the observers."""

import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from widefold.engine.analyses import run_analyses
from widefold.engine.checkpoint import Checkpoint
from widefold.engine.final import fit_pipeline
from widefold.engine.folder import run_folder, write_results, write_summary
from widefold.engine.grid import Grid
from widefold.engine.nested import Validation, cross_validate
from widefold.engine.permutation import null_scores, p_value, permutation_notes
from widefold.engine.plan import checked_plan
from widefold.engine.provenance import provenance
from widefold.engine.summarizing import summarize, tables
from widefold.engine.threads import Threads, default_jobs, one_blas_thread
from widefold.engine.workers import Executor, Report, Workers
from widefold.errors import InputError
from widefold.hooks import Progress
from widefold.model.model import Model
from widefold.plugins.manager import Plugins
from widefold.results.results import Results
from widefold.stages.caller import Caller
from widefold.study.loading import Given, load_study
from widefold.workflow.schema import Workflow


@dataclass(frozen=True)
class Options:
    """How to run a workflow. None of these changes its results."""

    folder: Path | None = None
    resume: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    experiment: str | None = None
    run_name: str | None = None


def execute(workflow: Workflow, plugins: Plugins, given: Given, options: Options) -> Results:
    plugins.notify("widefold_run_started", workflow=workflow)
    try:
        with run_folder(options.folder, options.resume) as checkpoint, one_blas_thread():
            results = _Run(workflow, plugins, given, options, checkpoint).results()
    except BaseException as error:
        plugins.notify("widefold_run_failed", error=error)
        raise
    plugins.notify("widefold_run_finished", results=results, plugins=plugins)
    return results


class _Run:
    def __init__(
        self, workflow: Workflow, plugins: Plugins, given: Given, options: Options, checkpoint: Checkpoint
    ) -> None:
        self.started = time.perf_counter()
        self.workflow, self.plugins, self.options, self.checkpoint = workflow, plugins, options, checkpoint
        self.grid, self.caller = Grid.of(workflow), Caller()
        self.reporter("Reading")(0)
        self.study = load_study(workflow, plugins, given)
        self.caller.check(workflow.methods, self.study.data)
        checkpoint.open(provenance(workflow, self.study))

    def reporter(self, phase: str) -> Report:
        return lambda done: self.plugins.notify("widefold_progress", progress=Progress(phase, done))

    def executor(self) -> AbstractContextManager[Executor]:
        data = self.study.data
        if not self.options.scheduler:
            return nullcontext(Threads(data, self.grid, self.options.jobs or default_jobs(data)))
        if not find_spec("distributed"):
            raise InputError(
                '--scheduler needs Dask. Install widefold with its extra: pip install ".[dask]".'
            )
        from widefold.engine.dask_executor import connected

        return connected(self.options.scheduler, data.showing(batch=True), self.grid)

    def results(self) -> Results:
        permutes = bool(self.grid.classifiers and self.workflow.validation.permutations)
        with self.executor() as executor:
            workers = Workers(self.study.data, self.grid, self.caller, executor, self.checkpoint)
            results = self.stamped(self.fit(*self.validate(workers)), complete=not permutes)
            if results.folder:
                write_results(results, results.folder)
            if permutes:
                results = self.stamped(self.permute(results, workers), complete=True)
                if results.folder:
                    write_summary(results.summary, results.folder)
        return results

    def validate(self, workers: Workers) -> tuple[Validation, list[str]]:
        if not self.grid.classifiers and not self.grid.screens:
            return Validation({}), []
        plan, notes = checked_plan(self.study.data, self.grid, self.workflow.validation)
        return cross_validate(plan, workers, self.reporter("Cross-validating")), notes

    def fit(self, validation: Validation, notes: list[str]) -> Results:
        workflow, data = self.workflow, self.study.data
        self.reporter("Fitting all samples")(0)
        fitted = fit_pipeline(self.grid.candidate(validation.candidate), data, self.caller)
        found = run_analyses([step.options[0] for step in workflow.steps], data, self.caller)
        return Results(
            workflow=workflow,
            data=data,
            summary=summarize(workflow, self.study, fitted, validation, found, notes),
            tables=tables(fitted, validation, found),
            model=Model.of(fitted, data, validation.sharpness, workflow.data.batch) if fitted.steps else None,
            findings=tuple(found),
            adjusted=fitted.adjusted,
            previews=fitted.previews,
            folder=self.options.folder,
        )

    def permute(self, results: Results, workers: Workers) -> Results:
        wanted, waves = self.workflow.validation, self.checkpoint.begin_permuting()
        done, report = sum(map(len, waves)), self.reporter("Permuting")
        report(done / wanted.permutations)
        for wave in null_scores(workers, wanted.folds, wanted.permutations, done, report):
            self.checkpoint.keep_wave(wave)
            waves.append(wave)
        null = np.concatenate(waves)
        test = {
            "permutation_p": p_value(results.summary["repeat_scores"][0], null),
            "permutation_scores": null.tolist(),
            "warnings": results.summary["warnings"] + permutation_notes(self.study.data.response),
        }
        return replace(results, summary=results.summary | test)

    def stamped(self, results: Results, complete: bool) -> Results:
        stamp = {
            "complete": complete,
            "tracking": {"experiment": self.options.experiment, "run_name": self.options.run_name},
            "seconds": {"total": time.perf_counter() - self.started, "steps": dict(self.caller.seconds)},
        }
        return replace(results, summary=results.summary | stamp)
