import json
from html.parser import HTMLParser

import pytest

import widefold
from support import workflow_of


class Report(HTMLParser):
    """A written report's visible text, and its figures' plots and tables' rows under their titles."""

    def __init__(self, results):
        super().__init__()
        self.results, self.path = results, results.folder / "report.html"
        self.words, self.plots, self.tables, self.tag, self.title = [], {}, {}, None, None
        self.feed(self.path.read_text(encoding="utf-8"))
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.tag = "plot" if ("type", "application/json") in attributes else tag
        if tag == "tr":
            self.tables.setdefault(self.title, []).append([])

    def handle_endtag(self, tag):
        self.tag = None

    def handle_data(self, text):
        if self.tag == "plot":
            self.plots.setdefault(self.title, json.loads(text))
        elif self.tag not in ("script", "style"):
            self.words += text.split()
            if self.tag == "h4":
                self.title = text
            elif self.tag in ("th", "td"):
                self.tables[self.title][-1].append(text)


@pytest.fixture
def report_of(tmp_path):
    """Runs a workflow and reads its report, of which no part may have failed unless `whole` is off."""

    def run(data, *steps, plugins=(), whole=True, **validate):
        workflow = workflow_of(data, *steps, **validate)
        report = Report(widefold.run(workflow, out=tmp_path / "out", jobs=1, plugins=plugins))
        assert not whole or "This report lacks" not in report.text
        return report

    return run
