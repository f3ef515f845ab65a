from itertools import count

import pytest

from browser import Tab, chromium, find_chromium
from manuscript.conftest import two_styles, using  # noqa: F401
from report.conftest import database  # noqa: F401
from sudmad_bench.api.reports import write_report
from sudmad_bench.plugin.registry import Registry


# Not for the session: while playwright runs, this thread can start no other event loop.
@pytest.fixture(scope="package")
def show():
    """Opens an HTML file in the one tab, as one of `browser.VIEWS`."""
    pytest.importorskip("playwright", reason="playwright is absent; pip install playwright")
    if find_chromium() is None:
        pytest.skip("Chromium is not on PATH; install Debian's chromium package")
    with chromium() as browser:
        yield Tab(browser).open


@pytest.fixture
def open_report(show, database, tmp_path):  # noqa: F811
    numbers = count()

    def opened(db=database, experiment=None, metric=None):
        path = tmp_path / f"report-{next(numbers)}.html"
        write_report(path, db, Registry.discover(), experiment, metric)
        page = show(path)
        assert not {"nan", "None", "<NA>"} & set(page.inner_text("body").split())
        return page

    return opened
