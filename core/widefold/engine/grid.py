"""The candidates: every combination of the steps' options."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from widefold.numerics.arrays import Indices, Mask
from widefold.stages.method import Method
from widefold.stages.prediction import Classifier, StackedClassifier
from widefold.stages.selection import Screen, SizeRule
from widefold.stages.transforms import BatchAdjuster, Transform
from widefold.workflow.schema import Workflow
from widefold.workflow.steps import ANALYSIS_STAGES, Step

Stage = TypeVar("Stage", bound=Method)

STACKED_BLOCK, LOOPED_BLOCK = 64, 8
SCORES_PER_BLOCK = 2**22


@dataclass(frozen=True)
class Grid:
    """An axis for each transform step, then one each for screen, size and classifier.

    An absent stage has an axis of length one. Candidates are numbered in C order.
    """

    steps: tuple[Step, ...]
    transforms: tuple[tuple[Transform, ...], ...]
    screens: tuple[Screen, ...]
    rules: tuple[SizeRule, ...]
    classifiers: tuple[Classifier, ...]

    @classmethod
    def of(cls, workflow: Workflow) -> Self:
        steps = tuple(step for step in workflow.steps if step.stage not in ANALYSIS_STAGES)
        whole_batches = workflow.validation.folds == "batch"

        def options(stage: type[Stage], among: tuple[Step, ...] = steps) -> tuple[Stage, ...]:
            return tuple(method for step in among for method in step.options if isinstance(method, stage))

        transforms = [options(Transform, (step,)) for step in steps]  # type: ignore[type-abstract]
        return cls(
            steps,
            tuple(tuple(_for_folds(method, whole_batches) for method in axis) for axis in transforms if axis),
            options(Screen),
            options(SizeRule),  # type: ignore[type-abstract]
            options(Classifier),  # type: ignore[type-abstract]
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(
            max(len(axis), 1) for axis in (*self.transforms, self.screens, self.rules, self.classifiers)
        )

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def needs_inner_folds(self) -> bool:
        return self.size > 1 or any(classifier.calibrate for classifier in self.classifiers)

    @property
    def stacks(self) -> bool:
        """Whether a stack of permutations costs far less than fitting each."""
        screens_stack = all(type(screen).prepare is not Screen.prepare for screen in self.screens)
        return screens_stack and all(isinstance(method, StackedClassifier) for method in self.classifiers)

    @property
    def block(self) -> int:
        """Label vectors go to methods in blocks of at most this many, whatever the number of workers."""
        return STACKED_BLOCK if self.stacks else LOOPED_BLOCK

    def blocks(self, wanted: Mask, feature_count: int) -> Iterator[Indices]:
        """The wanted vectors, in blocks whose edges do not depend on how a stack was cut into tasks."""
        length = self.block
        while length > 1 and length * feature_count > SCORES_PER_BLOCK:
            length //= 2
        for start in range(0, len(wanted), length):
            if (vectors := start + np.flatnonzero(wanted[start : start + length])).size:
                yield vectors

    def candidate(self, number: int) -> list[Method]:
        """One option from each step."""
        choices = np.unravel_index(number, [len(step.options) for step in self.steps]) if self.steps else ()
        return [step.options[choice] for step, choice in zip(self.steps, choices, strict=True)]

    def varied(self, number: int) -> list[str]:
        """What sets a candidate apart from the others."""
        methods = zip(self.steps, self.candidate(number), strict=True)
        return [str(method) for step, method in methods if len(step.options) > 1]

    def alternatives(self) -> Iterator[tuple[str, Indices]]:
        """Each entry of each `either`, with the candidates that use it."""
        numbers = np.arange(self.size).reshape([len(step.options) for step in self.steps])
        for axis, step in enumerate(self.steps):
            for settings in step.alternatives if len(step.alternatives) > 1 else ():
                options = [step.options.index(method) for method in settings]
                name = str(settings[0]) if len(settings) == 1 else f"{settings[0].name} (tuned)"
                yield name, np.sort(numbers.take(options, axis), axis=None)


def _for_folds(method: Transform, whole_batches: bool) -> Transform:
    """In a fold, an unseen batch is the engine's doing, so it cannot be refused.

    A whole batch left out is adjusted from its own samples. A small one that happens to fall
    outside a training set is too small for that.
    """
    if isinstance(method, BatchAdjuster) and method.unseen != "leave":
        return method.model_copy(update={"unseen": "adjust" if whole_batches else "leave"})
    return method
