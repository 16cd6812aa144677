"""The course of a run: read, check, validate, fit, permute, and hand the results to the observers."""

import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from widefold import hooks
from widefold.engine.analyses import run_analyses
from widefold.engine.check import require_suitable
from widefold.engine.checkpoint import Checkpoint
from widefold.engine.claiming import finished_run, run_folder
from widefold.engine.cost import affordable_jobs
from widefold.engine.final import FinalFit
from widefold.engine.grid import Grid
from widefold.engine.nested import Choice
from widefold.engine.permutation import null_scores, permutation_notes
from widefold.engine.plan import Plan, checked_plan
from widefold.engine.provenance import as_of_today, provenance, require_same_run
from widefold.engine.summarizing import summarize, tables
from widefold.engine.threads import Threads, one_blas_thread
from widefold.engine.validation import Validation, validate
from widefold.engine.workers import Executor, Report, Workers
from widefold.errors import InputError
from widefold.numerics.significance import permutation_p
from widefold.plugins.manager import Plugins
from widefold.results.folder import write_results, write_summary
from widefold.results.results import Results
from widefold.results.summary import Seconds, Summary, Tracking
from widefold.results.verdict import with_verdict
from widefold.stages.caller import Caller
from widefold.study.loading import load_study
from widefold.study.reading import Given
from widefold.workflow.schema import Workflow

if TYPE_CHECKING:
    from distributed import Client


class AlreadyFinished(InputError):
    """A run was to be resumed that needs no more work."""


@dataclass(frozen=True)
class Options:
    """How to run a workflow. None of these changes its results."""

    folder: Path | None = None
    resume: bool = False
    jobs: int | None = None
    scheduler: "str | Client | None" = None
    experiment: str | None = None
    run_name: str | None = None


def execute(workflow: Workflow, plugins: Plugins, given: Given, options: Options) -> Results:
    plugins.notify(hooks.widefold_run_started, workflow=workflow)
    try:
        with run_folder(options.folder, options.resume) as checkpoint, one_blas_thread():
            results = _Run(workflow, plugins, given, options, checkpoint).results()
    except BaseException as error:
        plugins.notify(hooks.widefold_run_failed, error=error)
        raise
    plugins.notify(hooks.widefold_run_finished, results=results, plugins=plugins)
    return results


class _Run:
    def __init__(
        self, workflow: Workflow, plugins: Plugins, given: Given, options: Options, checkpoint: Checkpoint
    ) -> None:
        self.started = time.perf_counter()
        self.workflow, self.plugins, self.options, self.checkpoint = workflow, plugins, options, checkpoint
        self.grid, self.caller = Grid.for_workflow(workflow), Caller()
        self.reporter("Reading")(0)
        self.study = load_study(workflow, plugins, given)
        require_suitable(workflow, self.study.data, self.caller)
        self.origin = provenance(workflow, self.study)
        if options.folder and (finished := finished_run(options.folder)):
            require_same_run(as_of_today(finished, self.origin, plugins), self.origin, options.folder)
            raise AlreadyFinished(f"The run in {options.folder} is finished; there is nothing to resume.")
        checkpoint.open(self.origin)

    def reporter(self, phase: str) -> Report:
        return lambda done: self.plugins.notify(hooks.widefold_progress, progress=hooks.Progress(phase, done))

    def executor(self) -> AbstractContextManager[Executor]:
        data = self.study.data
        if not self.options.scheduler:
            return nullcontext(Threads(data, self.grid, affordable_jobs(data, self.grid, self.options.jobs)))
        if not find_spec("distributed"):
            raise InputError(
                '--scheduler needs Dask. Install widefold with its extra: pip install ".[dask]".'
            )
        from widefold.engine.dask_executor import connected

        return connected(
            self.options.scheduler, replace(data.showing(batch=True), covariates=data.covariates), self.grid
        )

    def results(self) -> Results:
        permutes = bool(self.grid.paths and self.workflow.validation.permutations)
        with self.executor() as executor:
            workers = Workers(self.study.data, self.grid, self.caller, executor, self.checkpoint)
            plan, notes = (
                checked_plan(self.study.data, self.grid, self.workflow.validation)
                if self.grid.reads_labels
                else (None, [])
            )
            validation = (
                validate(plan, workers, self.reporter("Cross-validating"))
                if plan
                else Validation(Choice.untuned(self.grid, None))
            )
            results = self.fit(validation, notes)
            if results.folder:
                write_results(results, results.folder)
            summary = results.typed_summary
            if plan and permutes:
                summary = self.permute(summary, workers, plan)
        results = replace(results, typed_summary=self.concluded(summary, complete=True))
        if results.folder:
            # The summary on disk says that the run is complete only once every other file is there.
            self.plugins.collect(hooks.widefold_write_files, results=results, plugins=self.plugins)
            write_summary(results.typed_summary, results.folder)
        return results

    def fit(self, validation: Validation, notes: list[str]) -> Results:
        workflow, data = self.workflow, self.study.data
        self.reporter("Fitting all samples")(0)
        fitted = FinalFit(self.grid, validation.choice, data, self.caller)
        found = run_analyses(workflow, data, self.caller)
        summary = summarize(
            workflow.name, workflow.data, self.study, self.origin, fitted, validation, found, notes
        )
        return Results(
            workflow=workflow,
            data=data,
            tables=tables(data, fitted, validation, found),
            model=fitted.model(workflow.data.batch) if fitted.steps else None,
            findings=tuple(found),
            adjusted=fitted.adjusted,
            previews=fitted.previews,
            folder=self.options.folder,
            typed_summary=self.concluded(summary, complete=False),
        ).with_model(self.study.layout)

    def permute(self, summary: Summary, workers: Workers, plan: Plan) -> Summary:
        wanted, waves = self.workflow.validation, self.checkpoint.begin_permuting()
        done, report = sum(map(len, waves)), self.reporter("Permuting")
        report(done / wanted.permutations)
        for wave in null_scores(workers, plan, wanted.permutations, done, report):
            self.checkpoint.keep_wave(wave)
            waves.append(wave)
        null = np.concatenate(waves)
        test = {
            "permutation_p": permutation_p(summary.tested_score, null),
            "permutation_scores": null.tolist(),
            "warnings": summary.warnings + permutation_notes(self.study.data.response),
        }
        return summary.model_copy(update=test)

    def concluded(self, summary: Summary, complete: bool) -> Summary:
        stamp = {
            "complete": complete,
            "tracking": Tracking(experiment=self.options.experiment, run_name=self.options.run_name),
            "seconds": Seconds(total=time.perf_counter() - self.started, steps=self.caller.seconds),
        }
        return with_verdict(summary.model_copy(update=stamp))
