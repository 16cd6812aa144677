import runpy
import sys
import tomllib

import pytest

import widefold
from support import ROOT, command, shifted, workflow_of
from widefold.cli.catalogue import describe, reference
from widefold.scaffold.plugin import write_plugin


def test_the_example_passes_its_tests_and_works_in_a_workflow(tmp_path, monkeypatch):
    assert command("new-plugin", "my-snr", cwd=tmp_path).returncode == 0
    folder = tmp_path / "my-snr"
    # What pip would record.
    points = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]["widefold"]
    (info := folder / "widefold_my_snr-0.1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: widefold-my-snr\nVersion: 0.1.0\n")
    (info / "entry_points.txt").write_text("[widefold]\n{} = {}\n".format(*points.popitem()))
    monkeypatch.syspath_prepend(folder)
    try:
        tests = runpy.run_path(str(folder / "tests/test_my_snr.py"))
        tests["test_the_features_that_differ_rank_first"]()
        for check in tests["test_conformance"].pytestmark[0].args[1]:
            tests["test_conformance"](check)
        x, y = shifted()
        workflow = workflow_of({"response": "y"}, "screen.my-snr", "classify.dwd")
        widefold.run(workflow, matrix=x, samples={"y": y}, out=tmp_path / "out")
        predicted = widefold.load_model(tmp_path / "out").predict(shifted(seed=1)[0])["predicted"]
        assert (predicted == y.astype(str)).mean() > 0.9
    finally:
        sys.modules.pop("widefold_my_snr", None)


@pytest.mark.parametrize("name", ["", "../up", "2fast", "a b", "WLS", "plugins", "taken"])
def test_a_name_that_would_not_work_is_refused(tmp_path, name):
    (tmp_path / "taken").mkdir()
    with pytest.raises(widefold.InputError):
        write_plugin(name, tmp_path)
    assert list(tmp_path.rglob("*")) == [tmp_path / "taken"]


def test_the_tutorial_lists_the_example_as_it_is_written(tmp_path):
    write_plugin("snr", tmp_path)
    assert (tmp_path / "snr/widefold_snr.py").read_text() in (ROOT / "docs/plugins.md").read_text()


def test_the_method_reference_is_current():
    page = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    assert page == reference(widefold.Plugins()) + "\n", "run: widefold methods --markdown > docs/methods.md"


def test_a_methods_help_has_its_advice_limits_and_source():
    text = describe(widefold.Plugins().method("classify.dwd"))
    assert "penalty = 100  (a number above 0 up to 100,000,000)" in text
    assert "Distance weighted discrimination" in text
    assert "Cite: Marron" in text
