from contextlib import suppress
from typing import Literal, get_args, get_origin

import numpy as np
import pytest
from pydantic import ValidationError

import widefold
from support import ROOT
from widefold.testing import check_method, checks, example_data

PLUGINS = widefold.Plugins()
REQUIRED = {"test.gene_sets": {"gmt": ROOT / "tests" / "methods" / "example.gmt"}}
# These concern the run and not the method, or only add to a test's time.
UNSUITED = {
    ("calibrate", True),
    ("calibrate", False),
    ("save", True),
    ("unseen", "adjust"),
    ("unseen", "leave"),
}


@pytest.mark.parametrize("name", PLUGINS.method_names())
def test_every_built_in_conforms(name):
    method = PLUGINS.method(name)(**REQUIRED.get(name, {}))
    check_method(method)
    if "classes" in method.responses:
        check_method(method, example_data(class_count=3))


def variations(name):
    """The method with each choice or switch changed in turn, and each number halved."""
    kind = PLUGINS.method(name)
    for parameter, field in kind.model_fields.items():
        values = [
            value for part in (field.annotation, *get_args(field.annotation)) for value in choices(part)
        ]
        if type(field.default) in (int, float):
            values.append(type(field.default)(field.default / 2))
        for value in dict.fromkeys(values):
            if value != field.default and (parameter, value) not in UNSUITED:
                with suppress(ValidationError):
                    yield kind(**REQUIRED.get(name, {}), **{parameter: value})


def choices(annotation):
    return (
        (True, False)
        if annotation is bool
        else get_args(annotation)
        if get_origin(annotation) is Literal
        else ()
    )


@pytest.mark.parametrize("name", PLUGINS.method_names())
def test_every_built_in_conforms_with_other_parameters(name):
    for method in variations(name):
        check_method(method)


def broken_rules(method):
    broken = set()
    for check in checks(method):
        try:
            check()
        except AssertionError as error:
            assert method.name in str(error)
            broken.add(check.rule.__name__)
    return broken


class Centre(widefold.Normalizer):
    """Sound, until a test replaces a part of it."""

    name = "normalize.centre"

    def fit(self, data):
        return {"mean": data.x.mean(axis=0)}

    def apply(self, state, data):
        return data.x - state["mean"]


def centre_with(**parts):
    return type("Faulty", (Centre,), {"__doc__": "Faulty.", "__module__": __name__, **parts})()


def writes_its_input(self, data):
    data.x.flags.writeable = True
    data.x[:] = data.x.round(1)
    return Centre.fit(self, data)


def writes_its_state(self, state, data):
    state["calls"] = np.array(1)
    return Centre.apply(self, state, data)


REMEMBERED = {}


def fits_to_a_global(self, data):
    REMEMBERED.update(Centre.fit(self, data))
    return {}


FAULTS = {
    "documentation": {"__doc__": ""},
    "valid_output": {"describe": lambda self, state: {"spread": float("nan")}},
    "read_only_input": {"fit": writes_its_input},
    "read_only_input-state": {"apply": writes_its_state},
    "determinism": {"fit": lambda self, data: {"mean": np.random.default_rng().normal(size=1)}},
    "row_order": {"fit": lambda self, data: {"mean": data.x[0]}},
    "no_leakage": {"apply": lambda self, state, data: data.x - data.x.mean(axis=0)},
    "no_leakage-global": {
        "fit": fits_to_a_global,
        "apply": lambda self, _, data: data.x - REMEMBERED["mean"],
    },
    "per_feature": {"per_feature": True, "apply": lambda self, _, data: data.x / data.x[:, 1:2]},
    "separable": {"separable": True, "fit": lambda self, data: {"mean": data.x.mean()}},
    "missing_values": {"accepts_missing": True, "describe": lambda self, state: {"top": state["mean"].max()}},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_caught_by_its_rule(fault):
    assert not broken_rules(Centre())
    assert fault.partition("-")[0] in broken_rules(centre_with(**FAULTS[fault]))


def test_seeded_randomness_is_no_fault():
    def subsampled(self, data):
        return {"mean": np.random.default_rng(data.seed).choice(data.x, 5).mean(axis=0)}

    check_method(centre_with(fit=subsampled))


def test_state_that_a_model_file_cannot_hold_is_caught():
    assert "save_and_load" in broken_rules(centre_with(fit=lambda self, data: {"mean": object()}))


def test_a_screen_that_mixes_label_vectors_is_caught():
    class Mixing(widefold.Screen):
        """Scores every vector by the first."""

        name = "screen.mixing"

        def prepare(self, data):
            return lambda labels: np.tile(labels.values[0] @ data.x, (len(labels), 1))

    assert broken_rules(Mixing()) == {"stacked_screen"}


def test_a_stacked_classifier_that_disagrees_with_its_fit_is_caught():
    class Disagreeing(PLUGINS.method("classify.mean_difference")):
        """Is off by a millionth."""

        def prepare(self, fold):
            scorer = super().prepare(fold)
            return lambda *given: widefold.PathScores(scorer(*given).values * (1 + 1e-6))

    assert broken_rules(Disagreeing()) == {"stacked_classifier"}
