"""The candidates: every combination of the steps' options, at every setting of its predictor's path."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Self, TypeVar

import numpy as np

from widefold.numerics.arrays import Indices, Mask
from widefold.numerics.blocks import MEMORY_CELLS, runs
from widefold.outcomes.classes import Classes
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.outcome import Outcome
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.stages.selection import Screen, SizeRule
from widefold.stages.transforms import Transform
from widefold.workflow.schema import Workflow
from widefold.workflow.steps import Step

Option = TypeVar("Option", bound=Method)

STACKED_BLOCK, LOOPED_BLOCK = 64, 8


@dataclass(frozen=True)
class Path:
    """A predictor as the workflow has it, and its settings."""

    predictor: Predictor
    settings: Sequence[Predictor]
    start: int

    @property
    def places(self) -> slice:
        """Where its settings lie on the grid's last axis."""
        return slice(self.start, self.start + len(self.settings))


@dataclass(frozen=True)
class Grid:
    """An axis for each transform step, then one each for the screen, the size and the predictor's setting.

    An absent stage has an axis of length one. Candidates are numbered in C order, and so are
    combinations, which have the predictor itself in the place of its setting.
    """

    steps: tuple[Step, ...]
    transforms: tuple[tuple[Transform | None, ...], ...]
    """None is an option that can be skipped."""
    screens: tuple[Screen, ...]
    rules: tuple[SizeRule, ...]
    paths: tuple[Path, ...]
    averages: bool = False
    """Whether the model is a weighted sum of candidates, and not the best one alone."""
    max_features: int | None = None
    """Candidates that use more are scored, but not chosen."""
    has_covariates: bool = False
    has_threshold: bool = False
    outcome: type[Outcome] = Classes

    @classmethod
    def of(cls, steps: Sequence[Step]) -> Self:
        predictors = _options(steps, Predictor)  # type: ignore[type-abstract]
        settings = [tuple(predictor.path()) for predictor in predictors]
        return cls(
            tuple(steps),
            tuple(axis for step in steps if (axis := _options([step], Transform))),  # type: ignore[type-abstract]
            _options(steps, Screen),
            _options(steps, SizeRule),  # type: ignore[type-abstract]
            tuple(map(Path, predictors, settings, accumulate(map(len, settings), initial=0))),
        )

    @classmethod
    def for_workflow(cls, workflow: Workflow) -> Self:
        return replace(
            cls.of(workflow.model_steps),
            averages=workflow.validation.choose == "average",
            max_features=workflow.validation.max_features,
            has_covariates=bool(workflow.data.covariates),
            has_threshold=bool(workflow.data.sensitivity or workflow.data.specificity),
            outcome=OUTCOMES[workflow.data.response_type],
        )

    def in_folds(self, whole_batches: bool) -> Self:
        """With the transforms as folds use them, which may hold out `whole_batches`."""
        transforms = (
            tuple(method and method.in_fold(whole_batches) for method in axis) for axis in self.transforms
        )
        return replace(self, transforms=tuple(transforms))

    @cached_property
    def shape(self) -> tuple[int, ...]:
        settings = sum(len(path.settings) for path in self.paths)
        return tuple(
            max(length, 1) for length in (*map(len, (*self.transforms, self.screens, self.rules)), settings)
        )

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def combination_count(self) -> int:
        return self.size // self.shape[-1] * max(len(self.paths), 1)

    @property
    def reads_labels(self) -> bool:
        return bool(self.screens or self.paths)

    @property
    def calibrates(self) -> bool:
        return any(path.predictor.calibrate for path in self.paths)

    @property
    def weighs(self) -> bool:
        """Whether the inner folds give candidates weights other than 0 and 1."""
        matters = self.has_covariates or (self.calibrates and self.outcome.lead.reads_scale)
        return bool(self.paths) and (matters or (self.averages and self.combination_count > 1))

    @property
    def chooses(self) -> bool:
        """Whether the lead measure depends on the inner folds."""
        return self.size > 1 or self.weighs

    @property
    def needs_inner_folds(self) -> bool:
        learns = self.outcome.always_calibrated or self.has_threshold
        return self.chooses or self.calibrates or (bool(self.paths) and learns)

    @property
    def stacks(self) -> bool:
        """Whether a stack of permutations costs far less than fitting each."""
        return all(screen.stacks for screen in self.screens) and all(
            path.predictor.stacks for path in self.paths
        )

    @property
    def block(self) -> int:
        """Label vectors go to methods in blocks of at most this many, whatever the number of workers."""
        return STACKED_BLOCK if self.stacks else LOOPED_BLOCK

    def blocks(self, wanted: Mask, feature_count: int) -> Iterator[Indices]:
        """The wanted vectors, in blocks whose edges do not depend on how a stack was cut into tasks."""
        length = self.block
        while length > 1 and length * feature_count > MEMORY_CELLS:
            length //= 2
        for run in runs(len(wanted), length):
            if (vectors := run.start + np.flatnonzero(wanted[run])).size:
                yield vectors

    def setting(self, candidate: int) -> Predictor:
        return [setting for path in self.paths for setting in path.settings][candidate % self.shape[-1]]

    def combination(self, candidate: int) -> int:
        rest, place = divmod(candidate, self.shape[-1])
        return rest * len(self.paths) + sum(path.start <= place for path in self.paths[1:])

    def methods(self, candidate: int) -> list[Method]:
        """One from each step."""
        before = self.steps[:-1] if self.paths else self.steps
        choices = np.unravel_index(candidate // self.shape[-1], [*(len(step.options) for step in before), 1])
        methods = [step.options[choice] for step, choice in zip(before, choices, strict=False)]
        return [*methods, self.setting(candidate)] if self.paths else methods

    def varied(self, candidate: int) -> list[Method]:
        """What sets a candidate apart from the others."""
        lengths = [*(len(step.options) for step in self.steps[:-1]), self.shape[-1]]
        return [method for method, length in zip(self.methods(candidate), lengths, strict=True) if length > 1]

    def alternatives(self) -> Iterator[list[tuple[str, Indices]]]:
        """For each `either`, its entries, with the combinations that use each."""
        numbers = np.arange(self.combination_count).reshape([len(step.options) for step in self.steps])
        for axis, step in enumerate(self.steps):
            entries = []
            for settings in step.alternatives if len(step.alternatives) > 1 else ():
                options = [step.options.index(method) for method in settings]
                name = str(settings[0]) if len(settings) == 1 else f"{settings[0].name} (tuned)"
                entries.append((name, np.sort(numbers.take(options, axis), axis=None)))
            yield entries


def _options(steps: Sequence[Step], stage: type[Option]) -> tuple[Option, ...]:
    return tuple(method for step in steps for method in step.options if isinstance(method, stage))
