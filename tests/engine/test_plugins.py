import numpy as np
import pytest

import widefold
from support import command, shifted, workflow_of, write_study


def run_with_screen(folder, scoring):
    class Faulty(widefold.Screen):
        name = "screen.faulty"

        def score(self, data):
            return scoring(data)

    class Offer:
        @widefold.hook
        def widefold_methods(self):
            return [Faulty]

    x, y = shifted()
    return widefold.run(workflow_of(write_study(folder, x, y=y), "screen.faulty"), plugins=[Offer()])


@pytest.mark.parametrize(
    "scoring",
    [
        lambda data: np.ones(3),
        lambda data: data.x[0] * np.nan,
        lambda data: data.x.fill(0),
        lambda data: 1 / 0,
    ],
    ids=["shape", "nan", "writes", "crashes"],
)
def test_a_faulty_method_is_named(tmp_path, scoring):
    with pytest.raises(widefold.PluginError, match=r"screen\.faulty"):
        run_with_screen(tmp_path, scoring)


def test_a_failing_observer_does_not_stop_the_run(tmp_path, caplog):
    class Observer:
        @widefold.hook
        def widefold_run_finished(self):
            raise RuntimeError("no luck")

    x, y = shifted()
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), "classify.dwd"), plugins=[Observer()])
    assert results.summary["metrics"]
    assert "no luck" in caplog.text


def test_a_plugin_that_fails_to_import_is_listed(tmp_path):
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[widefold]\nbroken = no_such_module\n")
    listing = command("methods", cwd=tmp_path)
    assert listing.returncode == 0
    assert "screen.mv" in listing.stdout
    assert "no_such_module" in listing.stdout
