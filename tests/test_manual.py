"""The shipped workflows and the manual's listings run, and its links lead somewhere."""

import re
import tomllib

import numpy as np
import pytest

import widefold
from support import ROOT, write_matrix, write_sheet
from widefold.workflow.loading import read_workflow

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LISTINGS = [
    pytest.param(listing, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, listing in enumerate(re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL))
    if "[[step]]" in listing
]
QUICK = {"repeats": 1, "permutations": 2}


@pytest.mark.parametrize("path", sorted(ROOT.glob("workflows/*.toml")), ids=lambda path: path.stem)
def test_a_shipped_workflow_runs(path, tmp_path, caplog):
    workflow = read_workflow(path, widefold.Plugins())
    quick = workflow.model_copy(update={"validation": workflow.validation.model_copy(update=QUICK)})
    results = widefold.run(quick, out=tmp_path / "out")
    assert results.tables or results.adjusted
    assert (tmp_path / "out/report.html").exists()
    assert not caplog.records
    if (summary := results.typed_summary).metrics:
        assert summary.score.value > summary.rivals["guessing"] + 0.1


@pytest.mark.parametrize("listing", LISTINGS)
def test_a_workflow_in_the_manual_runs(listing, tmp_path):
    rng, row = np.random.default_rng(0), np.arange(36)
    columns = {
        "tissue": row % 2,
        "strain": np.where(row % 2, "wt", "mut"),
        "minute": row // 2 % 3 * 15,
        "site": np.where(row < 18, "A", "B"),
        "patient": row // 2,
        "age": rng.integers(20, 80, 36),
    }
    means = 50 + 200 * np.outer(row % 2, np.arange(300) < 150)
    files = {
        "matrix": write_matrix(tmp_path / "matrix.tsv", rng.poisson(means)),
        "samples": write_sheet(tmp_path / "samples.csv", **columns),
    }
    results = widefold.run(tomllib.loads(listing) | {"validate": QUICK}, **files)
    assert results.model or results.findings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
