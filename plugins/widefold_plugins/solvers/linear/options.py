"""The parameters by which a test or cluster step states its design."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field

from widefold import Data, InputError, Matrix, Method, listed
from widefold.numerics import Coding, Design, Term, Variable, column_name, number_in, parse_formula
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.solvers.linear.subsets import MOST_COEFFICIENTS

RESPONSE = "response"
Value = TypeVar("Value")


def _as_tuple(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,)


Words = Annotated[tuple[str, ...], BeforeValidator(_as_tuple)]


class Designed(Method):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    accepts_missing = True
    selects: ClassVar[bool] = False
    """Whether it searches among subsets of the coefficients."""
    sums_replicates: ClassVar[bool] = False
    """Whether the samples of a unit are summed, as counts are, or averaged."""

    design: str | None = Field(None, max_length=1000)
    """A formula over the sample sheet's columns, such as "strain * minute"; by default the response.
    The batch, the group and the covariates are always accounted for."""
    terms: Words = ()
    """The terms of interest, such as "strain:minute"; by default all. The rest are adjusted for."""
    numeric: Words = ()
    """The columns that are numeric covariates. Any other is a factor, even if it holds numbers."""
    coding: Coding | dict[str, Coding] = "treatment"
    """What a factor's coefficients measure: each level against the first ("treatment") or against
    the one before ("step"), or trends ("polynomial"). One for all, or as in { minute = "step" }."""
    levels: dict[str, Words] = Field({})
    """Levels to put first, as in { strain = "wt" }. The rest are in numeric or alphabetical order.
    Step and polynomial coding need them all, unless their order is plain."""
    drop_incomplete: bool = False
    """Leave out, and name, the samples for which a column of the design is empty."""

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    def check(self, data: Data) -> None:
        count = sum(len(stratum.tested) for stratum in self.experiment_for(data).strata)
        if self.selects and count > MOST_COEFFICIENTS:
            raise InputError(
                f"{count} coefficients are past the limit of {MOST_COEFFICIENTS}. Name fewer in `terms`."
            )

    def experiment_for(self, data: Data) -> Experiment:
        terms = parse_formula(self.design, tuple(data.sheet)) if self.design is not None else ((RESPONSE,),)
        names = list(dict.fromkeys(sum(terms, ())))
        complete = self._complete(data, names) if self.design is not None else data
        first = self._first_levels(complete, names)
        variables = self._variables(complete, names, first)
        tested = self._tested(complete, terms, variables)
        design = Design(variables, terms, tested, complete.batch, complete.group)
        for variable in design.tested_variables:
            variable.require_order(first[variable.name])
        left_out = data.samples[:0] if complete is data else np.setdiff1d(data.samples, complete.samples)
        return Experiment.of(complete, _with_roles(design, complete), self.sums_replicates, left_out)

    def _complete(self, data: Data, names: list[str]) -> Data:
        blank = np.array([data.sheet[name] == "" for name in names])
        if not blank.any():
            return data
        if self.drop_incomplete and not blank.any(axis=0).all():
            return data.rows(np.flatnonzero(~blank.any(axis=0)))
        at = blank.any(axis=1).argmax()
        remedy = "take it out of the design" if self.drop_incomplete else "add drop_incomplete = true"
        raise InputError(
            f"{names[at]} is empty for {listed(data.samples[blank[at]])}. Fill it in, or {remedy}."
        )

    def _tested(self, data: Data, terms: tuple[Term, ...], variables: dict[str, Variable]) -> list[Term]:
        if not self.terms:
            covariates = [coding.name for coding in data.covariates.codings] if data.covariates else []
            roles = {
                (name,)
                for name, variable in variables.items()
                if variable.splits_like(data.batch) or variable.splits_like(data.group) or name in covariates
            }
            return [term for term in terms if term not in roles] or list(terms)
        if self.design is None:
            raise InputError('`terms` picks from a design. Add design = "FORMULA".')
        wanted = {
            frozenset(term): term for text in self.terms for term in parse_formula(text, tuple(data.sheet))
        }
        known = set(map(frozenset, terms))
        if absent := [":".join(term) for names, term in wanted.items() if names not in known]:
            present = [":".join(term) for term in terms]
            raise InputError(f"the design has no term {listed(absent)}. Its terms are {listed(present)}.")
        return [term for term in terms if frozenset(term) in wanted]

    def _codings(self, data: Data, names: list[str]) -> dict[str, Coding]:
        if isinstance(self.coding, str):
            return dict.fromkeys(names, self.coding)
        stated = self._by_column("coding", self.coding, data, names)
        return {name: stated.get(name, "treatment") for name in names}

    def _first_levels(self, data: Data, names: list[str]) -> dict[str, tuple[str, ...]]:
        """Those that `levels` lists, and then those of a column that came with an order of its own."""
        first = dict.fromkeys(names, tuple[str, ...]()) | self._by_column("levels", self.levels, data, names)
        for column, order in data.orders.items():
            if self.design is not None and column in names:
                first[column] += tuple(level for level in order if level in data.sheet[column])
            elif self.design is None and self._codings(data, names)[RESPONSE] != "treatment":
                present = _response(data).levels if column in _response_columns(data) else ()
                first[RESPONSE] += tuple(level for level in order if level in present)
        return first

    def _variables(self, data: Data, names: list[str], first: dict[str, Words]) -> dict[str, Variable]:
        codings = self._codings(data, names)
        numeric = self._by_column("numeric", dict.fromkeys(self.numeric), data, names)
        if self.design is None:
            return {RESPONSE: _response(data, codings[RESPONSE], first[RESPONSE])}
        variables = {}
        for name in names:
            values = data.sheet[name]
            if name in numeric:
                variables[name] = _covariate(data, name)
            else:
                variables[name] = Variable.factor(name, values, codings[name], first[name])
            if len(variables[name].levels) < 2:
                raise InputError(f"every sample has {name} = {values[0]!r}. Take it out of the design.")
        return variables

    def _by_column(
        self, parameter: str, settings: dict[str, Value], data: Data, names: list[str]
    ) -> dict[str, Value]:
        meant = {name: name for name in names}
        if settings and self.design is None:
            meant |= dict.fromkeys(_response_columns(data), RESPONSE)
        try:
            return {meant[column_name(name, meant)]: value for name, value in settings.items()}
        except InputError as error:
            raise InputError(f"`{parameter}` takes columns of the design, where {error}") from None


def _with_roles(design: Design, data: Data) -> Design:
    """Adjusted for the batch and the covariates, unless they are terms already."""
    adjusted: dict[str, Matrix] = {}
    alone = [design.variables[term[0]] for term in design.terms if len(term) == 1]
    if data.batch and not any(variable.splits_like(data.batch) for variable in alone):
        adjusted["the batch"] = np.eye(len(data.batch.levels))[data.batch.codes, 1:]
    if data.covariates:
        owners = np.array([coding.name for coding in data.covariates.codings for _ in coding.column_names])
        for name in dict.fromkeys(owners.tolist()):
            if (name,) not in design.terms:
                adjusted[name] = data.covariates.filled()[:, owners == name]
    batch_is_tested = any(variable.splits_like(data.batch) for variable in design.tested_variables)
    return replace(design, adjusted=adjusted, batch=None if batch_is_tested else data.batch)


def _response_columns(data: Data) -> list[str]:
    """The sheet's names for the response: the columns that spell out one of its classes."""
    response = _response(data)
    classes = list(enumerate(response.levels)) if response.labels else []
    return [
        name
        for name, values in data.sheet.items()
        if any(np.array_equal(values == level, response.codes == code) for code, level in classes)
    ]


def _response(data: Data, coding: Coding = "treatment", first: tuple[str, ...] = ()) -> Variable:
    if data.labels is None:
        raise InputError('there is no design. Add design = "FORMULA", or response = "COLUMN" under [data].')
    return data.labels.outcome.variable(RESPONSE, data.y, coding, first)


def _covariate(data: Data, name: str) -> Variable:
    values = np.array([number_in(text) for text in data.sheet[name]])
    if (faulty := np.flatnonzero(np.isnan(values))).size:
        sample, text = data.samples[faulty[0]], data.sheet[name][faulty[0]]
        raise InputError(f"{name} of {sample!r} is {text!r}, not a number. Correct it.")
    return Variable.covariate(name, values)
