"""The parameters by which a test or cluster step states its design."""

from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field

from widefold import Data, InputError, Method, listed
from widefold.numerics import Coding, Design, Term, Variable, column_name, number_in, parse_formula
from widefold_plugins.solvers.linear.strata import strata_of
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

    design: str | None = Field(None, max_length=1000)
    """A formula over the sample sheet's columns, such as "strain * minute"; by default the response.
    The batch and the group are always accounted for."""
    terms: Words = ()
    """The terms of interest, such as "strain:minute"; by default all. The rest are adjusted for."""
    numeric: Words = ()
    """The columns that are numeric covariates. Any other is a factor, even if it holds numbers."""
    coding: Coding | dict[str, Coding] = "treatment"
    """What a factor's coefficients measure: each level against the first ("treatment") or against
    the one before ("step"), or trends ("polynomial"). One for all, or as in { minute = "step" }."""
    levels: dict[str, Words] = Field({})
    """Levels to put first, as in { strain = "wt" }. The rest are in numeric or alphabetical order."""

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    def check(self, data: Data) -> None:
        count = sum(len(stratum.tested) for stratum in strata_of(self.design_for(data)))
        if self.selects and count > MOST_COEFFICIENTS:
            raise InputError(
                f"{count} coefficients are past the limit of {MOST_COEFFICIENTS}. Name fewer in `terms`."
            )

    def design_for(self, data: Data) -> Design:
        terms = parse_formula(self.design, tuple(data.sheet)) if self.design is not None else ((RESPONSE,),)
        variables = self._variables(data, list(dict.fromkeys(name for term in terms for name in term)))
        return Design(variables, terms, self._tested(data, terms, variables), data.batch, data.group)

    def _tested(self, data: Data, terms: tuple[Term, ...], variables: dict[str, Variable]) -> list[Term]:
        if not self.terms:
            roles = {
                (name,)
                for name, variable in variables.items()
                if variable.splits_like(data.batch) or variable.splits_like(data.group)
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

    def _variables(self, data: Data, names: list[str]) -> dict[str, Variable]:
        coding = dict.fromkeys(names, self.coding) if isinstance(self.coding, str) else self.coding
        coding, first = _by_column("coding", coding, names), _by_column("levels", self.levels, names)
        numeric = _by_column("numeric", dict.fromkeys(self.numeric), names)
        if self.design is None:
            return {RESPONSE: _response(data, coding.get(RESPONSE, "treatment"), first.get(RESPONSE, ()))}
        variables = {}
        for name in names:
            values = data.sheet[name]
            if (blank := data.samples[values == ""]).size:
                raise InputError(f"{name} is empty for {listed(blank)}. Fill it in, or use `keep`.")
            if name in numeric:
                variables[name] = _covariate(data, name)
            else:
                variables[name] = Variable.factor(
                    name, values, coding.get(name, "treatment"), first.get(name, ())
                )
            if len(variables[name].levels) < 2:
                raise InputError(f"every sample has {name} = {values[0]!r}. Take it out of the design.")
        return variables


def _by_column(parameter: str, settings: dict[str, Value], names: list[str]) -> dict[str, Value]:
    try:
        return {column_name(name, names): value for name, value in settings.items()}
    except InputError as error:
        raise InputError(f"`{parameter}` takes columns of the design, where {error}") from None


def _response(data: Data, coding: Coding, first: tuple[str, ...]) -> Variable:
    if data.labels is None:
        raise InputError('there is no design. Add design = "FORMULA", or response = "COLUMN" under [data].')
    return data.labels.outcome.variable(RESPONSE, data.y, coding, first)


def _covariate(data: Data, name: str) -> Variable:
    values = np.array([number_in(text) for text in data.sheet[name]])
    if (faulty := np.flatnonzero(np.isnan(values))).size:
        sample, text = data.samples[faulty[0]], data.sheet[name][faulty[0]]
        raise InputError(f"{name} of {sample!r} is {text!r}, not a number. Correct it.")
    return Variable.covariate(name, values)
