from itertools import count

import pytest

from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report.benchmark.page import write_report


@pytest.fixture
def database(tmp_path):
    return tmp_path / "results.db"


@pytest.fixture(scope="module")
def tab(open_page, tmp_path_factory):
    """One browser tab for a module's reports, because a new one costs more than a report does."""
    blank = tmp_path_factory.mktemp("tab") / "blank.html"
    blank.write_text("<!DOCTYPE html>")
    return open_page(blank)


@pytest.fixture
def open_report(tab, database, tmp_path):
    """Writes and opens a report, which must load cleanly and fit the window."""
    numbers = count()

    def opened(db=database, experiment=None, metric=None):
        path = tmp_path / f"report-{next(numbers)}.html"
        write_report(path, db, Registry.discover(), experiment, metric)
        tab.errors.clear()
        tab.requests.clear()
        tab.page.goto(path.as_uri())
        assert (tab.errors, tab.requests) == ([], [path.as_uri()])
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not {"nan", "None", "<NA>"} & set(tab.page.inner_text("body").split())
        return tab.page

    return opened
