"""Terms over the samples' annotations, and the model columns that they stand for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import product

import numpy as np

from widefold.errors import InputError
from widefold.numerics.arrays import Matrix, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.formula import Term
from widefold.numerics.numbers import number_in
from widefold.numerics.variables import Variable

FEWEST_PER_LEVEL = 2.5


@dataclass(frozen=True, eq=False)
class Design:
    variables: dict[str, Variable]
    terms: tuple[Term, ...]
    tested: list[Term]
    batch: Factor | None
    """None too if it is tested."""
    group: Factor | None
    adjusted: dict[str, Matrix] = field(default_factory=dict)
    """Columns of the model that are not terms, such as the batch's, under what messages call them."""

    @property
    def sample_count(self) -> int:
        return len(next(iter(self.variables.values())).codes)

    @property
    def tested_variables(self) -> list[Variable]:
        return [self.variables[name] for name in dict.fromkeys(sum(self.tested, ()))]

    def columns(self, terms: Sequence[Term], centred: Collection[str] = ()) -> Matrix:
        """Samples by coefficients. The `centred` variables average zero over their levels."""
        return np.hstack([np.empty((self.sample_count, 0)), *(self._term(t, centred)[0] for t in terms)])

    def row(self, term: Term, condition: Mapping[str, int], centred: Collection[str] = ()) -> Vector:
        """A term's columns with some variables at these levels, averaged over the other variables."""
        parts = []
        for variable, columns, _ in self._factors(term, centred):
            if variable.labels:
                columns = columns[np.unique(variable.codes, return_index=True)[1]]
            mean = columns.mean(axis=0)
            mean[np.abs(mean) < 1e-12 * np.abs(columns).max()] = 0
            parts.append(columns[condition[variable.name]] if variable.name in condition else mean)
        return reduce(np.kron, parts)

    def coefficients(self, terms: Sequence[Term]) -> list[str]:
        return [name for term in terms for name in self._term(term)[1]]

    def terms_besides_group(self) -> tuple[Term, ...]:
        return tuple(t for t in self.terms if len(t) > 1 or not self.variables[t[0]].splits_like(self.group))

    def notes(self) -> list[str]:
        return [
            f"{name} is taken as a factor with {len(variable.levels)} levels. "
            f'If it is a measurement, add numeric = "{name}".'
            for name, variable in self.variables.items()
            if variable.labels
            and len(variable.levels) > max(self.sample_count / FEWEST_PER_LEVEL, 6)
            and not np.isnan([number_in(level) for level in variable.levels]).any()
            and not variable.splits_like(self.group)
        ]

    def _term(self, term: Term, centred: Collection[str] = ()) -> tuple[Matrix, list[str]]:
        matrix, names = np.ones((self.sample_count, 1)), []
        for _, columns, labels in self._factors(term, centred):
            if matrix.shape[1] * len(labels) > self.sample_count:
                raise too_large(term)
            matrix = (matrix[:, :, None] * columns[:, None]).reshape(self.sample_count, -1)
            names.append(labels)
        return matrix, [":".join(parts) for parts in product(*names)]

    def _factors(self, term: Term, centred: Collection[str]) -> Iterator[tuple[Variable, Matrix, list[str]]]:
        """As in R, a factor keeps all its levels where the term without it is not in the model."""
        present = {frozenset(), *map(frozenset, self.terms)}
        for name in term:
            nesting = frozenset(term) - {name} not in present
            yield self.variables[name], *self.variables[name].columns(nesting, name in centred)


def too_large(term: Term) -> InputError:
    return InputError(
        f"with {':'.join(term)}, the design has too many coefficients to leave any replication. "
        "Drop a term, or list the columns that are measurements under `numeric`."
    )
