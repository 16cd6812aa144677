"""Chooses the checks for a method by its stage and by what it declares."""

from collections.abc import Callable
from dataclasses import dataclass

from widefold.data.data import Data
from widefold.errors import InputError, PluginError
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.stages.selection import Screen
from widefold.stages.transforms import Transform
from widefold.testing import leakage, rules
from widefold.testing.example import example_data
from widefold.testing.trial import Trial

Rule = Callable[[Trial], None]


@dataclass(frozen=True)
class Check:
    """One rule for one method. Calling it raises AssertionError if the method breaks the rule."""

    rule: Rule
    trial: Trial

    def __call__(self) -> None:
        try:
            self.rule(self.trial)
        except (AssertionError, InputError, PluginError) as error:
            raise AssertionError(f"{self}: {error}") from error

    def __str__(self) -> str:
        labels = self.trial.train.labels
        return f"{self.trial.given}-{self.rule.__name__}" + (f"-{labels.outcome.type}" if labels else "")


def checks(method: Method, data: Data | None = None) -> list[Check]:
    """Every check that applies, on `data` or else on example data of each response type that it takes."""
    studies = [data] if data else [example_data(kind) for kind in method.responses or ("classes",)]
    return [Check(rule, Trial.of(method, study)) for study in studies for rule in _rules(method)]


def check_method(method: Method, data: Data | None = None) -> None:
    """Runs all the checks, and raises one AssertionError that lists those that fail."""
    faults = []
    for check in checks(method, data):
        try:
            check()
        except AssertionError as error:
            faults.append(str(error))
    rules.require(not faults, "\n".join(faults))


def _rules(method: Method) -> list[Rule]:
    applies: dict[Rule, bool] = {
        rules.documentation: True,
        rules.valid_output: True,
        rules.read_only_input: True,
        rules.determinism: True,
        rules.row_order: True,
        rules.save_and_load: True,
        rules.missing_values: method.accepts_missing,
        leakage.no_leakage: isinstance(method, Transform | Predictor),
        leakage.per_feature: isinstance(method, Transform) and method.per_feature,
        leakage.separable: method.separable,
        leakage.stacked_screen: isinstance(method, Screen),
        leakage.stacked_classifier: isinstance(method, Predictor)
        and type(method).prepare is not Predictor.prepare,
    }
    return [rule for rule, wanted in applies.items() if wanted]
