"""The page as a whole: plugins' sections, failures, its size, and what a browser makes of it."""

import shutil
import subprocess
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import pytest

import widefold
from support import ROOT, data_of, shifted, workflow_of, write_matrix, write_study
from widefold_plugins.report import page

HOSTILE = [
    "</script><script>window.ran = 1</script>",
    "<img src=x onerror='window.ran = 1'>",
    '<a href="x">link</a>',
    "<!--<script>",
    "%{x} &amp; $x$",
    "=1+1",
    "__proto__",
    "2020-03-01",
]
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def listing_in_manual(language):
    return (ROOT / "docs/report.md").read_text().partition(f"```{language}")[2].partition("```")[0]


def offering(sections):
    class Plugin:
        @widefold.hook
        def widefold_report_sections(self, results):
            return sections(results)

    return Plugin()


def test_a_failure_costs_only_its_own_part(tmp_path, report_of, monkeypatch, caplog):
    def broken(_):
        yield 1 / 0

    def counting(results):
        yield widefold.Section("<Count>", f"<b>{len(results.data.samples)} counted</b>")

    monkeypatch.setitem(page.CHAPTERS, "Performance", [broken, *page.CHAPTERS["Performance"]])
    x, y = shifted()
    plugins = [offering(lambda _: 1 / 0), offering(counting)]
    report = report_of(
        write_study(tmp_path, x, y=y), "classify.mean_difference", plugins=plugins, whole=False
    )
    assert "ROC curve" in report.plots
    assert "<Count> 40 counted" in report.text
    assert report.text.count("ZeroDivisionError") == caplog.text.count("ZeroDivisionError") == 2


def test_the_section_in_the_manual_works(tmp_path, report_of):
    example = ModuleType("example")
    exec(listing_in_manual("python"), vars(example))
    x, y = shifted()
    report = report_of(write_study(tmp_path, x, y=y), "normalize.standardize", plugins=[example])
    assert f"The sample with the lowest total is s{x.sum(axis=1).argmin()}." in report.text


def test_loading_the_plugin_imports_nothing_heavy():
    heavy = "{'jinja2', 'numpy', 'plotly'}"
    code = f"import sys, widefold_plugins.report.observer; sys.exit(len({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_million_features_are_thinned_but_the_extremes_stay(tmp_path):
    x, y = shifted(n=10, p=20)
    results = widefold.run(workflow_of(write_study(tmp_path, x, y=y), "screen.f"), jobs=1)
    generator, ranks = np.random.default_rng(0), np.arange(1, 10**6 + 1)
    data = data_of(generator.random((10, len(ranks))), y)
    features = {"feature": data.features, "rank": ranks, "order": ranks, "score": 1 / ranks}
    features |= {"selected": ranks <= 500_000, "stability": data.x[0]}
    tests = {"feature": data.features, "p": data.x[1].copy(), "q": data.x[1], "effect_y": data.x[2].copy()}
    tests["p"][7], tests["p"][8], tests["effect_y"][9] = 0, np.nan, 50
    summary = results.summary | {"analyses": [{"method": "test.f", "headline": "Many.", "table": "tests"}]}
    wide = {
        "data": data,
        "tables": {"features": features, "tests": tests},
        "typed_summary": widefold.Summary(**summary),
    }
    wide["findings"] = ((widefold.Plugins().method("test.f")(), widefold.Findings("Many.", table=tests)),)
    previews = replace(results.previews, signature=data.columns(np.arange(100)))
    html = page.page(
        replace(results, model=None, previews=previews, **wide), widefold.Plugins(without=["tracking"])
    )
    assert "This report lacks" not in html
    assert len(html.encode()) < 10**7
    volcano = html.partition("Volcano plot")[2].partition("</script>")[0]
    assert '"f7"' in volcano
    assert '"f9"' in volcano


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")
def test_in_a_browser_nothing_fails_nothing_is_fetched_and_names_stay_text(tmp_path, report_of):
    from playwright.sync_api import sync_playwright

    x, y = shifted(p=len(HOSTILE), marked=len(HOSTILE))
    samples = [f"<b>s{number}</b>" for number in range(len(x))]
    classes, batches = np.array(HOSTILE[2:4])[y], np.array(HOSTILE[:2])[np.arange(40) // 20]
    data = write_study(tmp_path, x, samples=samples, y=classes, batch=batches)
    write_matrix(data["matrix"], x, samples, HOSTILE)
    plugin = offering(lambda _: [widefold.Section("Bars", listing_in_manual("html"))])
    report = report_of(data, "batch.mean", "screen.f", "classify.mean_difference", plugins=[plugin])

    with sync_playwright() as playwright:
        tab, complaints, requests = playwright.chromium.launch(executable_path=CHROMIUM).new_page(), [], []
        tab.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        tab.on("pageerror", lambda error: complaints.append(error))
        tab.on("request", lambda request: requests.append(request.url))
        tab.set_default_timeout(120_000)  # Ample for a busy machine.
        tab.goto(report.path.as_uri())
        tab.wait_for_selector("body[data-drawn]")
        assert tab.locator(".plot:has(.main-svg)").count() == tab.locator(".plot").count() > 8

        ticks = tab.get_by_label("Heat map").locator(".ytick").all_text_contents()
        assert {tick[:30] for tick in ticks} == {name[:30] for name in HOSTILE}
        assert set(HOSTILE) <= set(tab.locator("th").all_text_contents())
        assert tab.locator("main img, main b, .plot svg a").count() == 0
        assert tab.evaluate("window.ran") is None

        scatter = tab.get_by_label("Before adjustment, by class")
        scatter.locator(".scatterlayer .point").first.hover(force=True)
        assert scatter.locator(".hovertext").text_content().startswith("<b>s")
        assert scatter.locator(".modebar-btn").count() == 2
        assert complaints == []
        assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [report.path.as_uri()]
