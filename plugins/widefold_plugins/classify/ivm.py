from collections.abc import Sequence
from typing import Self

from pydantic import Field

from widefold import Indices, Matrix
from widefold_plugins.classify.klr import RIDGES, Klr
from widefold_plugins.classify.tuned import settled
from widefold_plugins.solvers.kernel_logistic.fit import Fit
from widefold_plugins.solvers.kernel_logistic.sample_search import import_steps

STEPS_COMPARED = 3


class Ivm(Klr):
    """The import vector machine: kernel logistic regression that keeps few samples.

    It adds samples to the kernel expansion one at a time while they help, which gives a smaller model
    than classify.klr, not a quicker fit. It uses every feature. With thousands of them, samples are
    all far apart and most are kept, so it suits a screened signature best.
    """

    name = "classify.ivm"
    title = "the import vector machine"
    citation = "Zhu and Hastie (2005), Journal of Computational and Graphical Statistics 14:185"

    least_change: float = Field(0.001, gt=0, lt=1)
    """Stop when the last three samples together lowered the objective by less than this share."""

    def path(self) -> Sequence[Self]:
        # Every setting needs a search of its own.
        return self.trying("ridge", RIDGES[::2])

    def expand(self, kernel: Matrix, y: Indices, full: Fit) -> tuple[Indices, Fit]:
        objectives = []
        for step in import_steps(kernel, y, settled(self.ridge)):
            objectives.append(step[1].objective)
            recent = objectives[-1 - STEPS_COMPARED :]
            if len(recent) > STEPS_COMPARED and recent[0] - recent[-1] < self.least_change * recent[-1]:
                break
        return step
