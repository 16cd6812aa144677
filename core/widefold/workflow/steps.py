"""A step: one method, or the options among which the inner folds choose."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from widefold.errors import InputError, listed
from widefold.plugins.manager import Plugins
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.stages.stage import Stage
from widefold.workflow.messages import explain

MOST_CANDIDATES = 10_000


class Step(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    alternatives: tuple[tuple[Method, ...], ...]
    """For each entry of `either`, its tuned settings from the simplest up."""

    @property
    def options(self) -> tuple[Method, ...]:
        return tuple(dict.fromkeys(method for settings in self.alternatives for method in settings))

    @property
    def stage(self) -> Stage:
        return self.alternatives[0][0].stage

    def resolved(self) -> dict[str, Any]:
        written = [_as_written(settings) for settings in self.alternatives]
        return written[0] if len(written) == 1 else {"either": written}

    def __str__(self) -> str:
        return " or ".join(dict.fromkeys(settings[0].name for settings in self.alternatives))


def _as_written(settings: Sequence[Method]) -> dict[str, Any]:
    rows = [method.settings() for method in settings]
    tuned = {}
    for name in rows[0]:
        values = list({repr(row[name]): row[name] for row in rows}.values())
        if len(values) > 1:
            tuned[name] = values
    fixed = {name: value for name, value in rows[0].items() if name not in tuned}
    return {**fixed, "tune": tuned} if tuned else fixed


def parse_step(written: object, plugins: Plugins) -> Step:
    entries = [written]
    if isinstance(written, Mapping) and "either" in written:
        entries = written["either"]
        if len(written) > 1 or not isinstance(entries, list) or not entries:
            raise InputError(
                '`either` stands alone, as in either = [{ use = "screen.f" }, { use = "screen.mv" }].'
            )
    step = Step(alternatives=tuple(_expand(entry, plugins) for entry in entries))
    if len({method.stage for method in step.options}) > 1:
        raise InputError(f"`either` chooses among methods of one stage, not {step}.")
    return step


def _expand(written: object, plugins: Plugins) -> tuple[Method, ...]:
    if not isinstance(written, Mapping) or not isinstance(written.get("use"), str):
        raise InputError('it names no method. Write one as use = "screen.f"; `widefold methods` lists them.')
    method = plugins.method(written["use"])
    fixed = {name: value for name, value in written.items() if name not in ("use", "tune")}
    tuned = written.get("tune", {})
    if not isinstance(tuned, Mapping) or not all(isinstance(v, list) and v for v in tuned.values()):
        raise InputError(f"{method.name}: `tune` takes lists of values, as in tune.k = [10, 20, 50].")
    if both := fixed.keys() & tuned.keys():
        raise InputError(f"{method.name}: {listed(both)} is both set and tuned. Remove one of the two.")
    _check_candidate_count(math.prod(map(len, tuned.values())))
    try:
        grid = [method(**fixed, **dict(zip(tuned, row, strict=True))) for row in product(*tuned.values())]
    except ValidationError as error:
        raise InputError(f"{method.name}: {explain(error, method, 'parameter')}") from None
    return tuple(sorted(grid, key=lambda settings: settings.complexity()))


def _check_candidate_count(count: int) -> None:
    if count > MOST_CANDIDATES:
        raise InputError(
            f"{count:,} combinations are past the limit of {MOST_CANDIDATES:,}. Tune fewer values."
        )


def check_order(steps: Sequence[Step]) -> None:
    """Refuse steps that cannot follow one another."""
    stages = [step.stage for step in steps]
    for earlier, later in pairwise(steps):
        if later.stage.order < earlier.stage.order:
            raise InputError(f"{later} cannot follow {earlier}. Put the {later.stage} step first.")
    decides = [step for step in steps if isinstance(step.options[0], Predictor)]
    for stage in stages:
        if stages.count(stage) > 1 and not stage.repeats:
            raise InputError(f"there is more than one {stage} step. Keep one, or compare them with `either`.")
        if stage.needs and stage.needs not in stages:
            raise InputError(f"a {stage} step needs a {stage.needs} step before it.")
    if len(decides) > 1:
        raise InputError(f"both {decides[0]} and {decides[1]} predict the response. Keep one.")
    for step in steps:
        if len(step.options) > 1 and not (decides and step.stage.in_model):
            raise InputError(
                f"{step} has `tune` or `either`, which only a later classify or regress step can "
                "decide. Give one setting."
            )
    _check_candidate_count(math.prod(len(step.options) for step in steps))
