import pytest
from markupsafe import Markup

from sudmad_bench.analysis.breakdowns import Point
from sudmad_bench.errors import InputError
from sudmad_bench.report.charts import time_chart
from sudmad_bench.report.files import check_output, write_page
from sudmad_bench.report.html import render_page, series_style

AWKWARD = '$5 and $\\x <b id="a">&amp; 源氏 שלום'


def figure_with(label):
    return time_chart([(label, [Point(0.01, 1, 1, 1), Point(100, 2, 2, 2)])], label)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_users_text_stays_text_in_pages_and_figures(show, tmp_path):
    figures = Markup("<main>") + figure_with(AWKWARD) + figure_with("second")
    page = render_page("base.html", title=AWKWARD).replace("<main>", figures)
    write_page(tmp_path / "page.html", page)
    page = show(tmp_path / "page.html")
    assert page.inner_text("h1") == AWKWARD
    assert {AWKWARD, "0.01", "100"} <= set(page.locator("svg text").all_text_contents())
    ids = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
    assert len(ids) == len(set(ids)) > 0


@pytest.mark.slow
@pytest.mark.parametrize("fault", ['<img src="absent.png">', '<p style="width: 2000px">wide'])
def test_the_browser_notices_requests_and_overflow(show, tmp_path, fault):
    (tmp_path / "page.html").write_text(fault)
    with pytest.raises(AssertionError):
        show(tmp_path / "page.html")


def test_series_differ_in_shape_where_colours_repeat():
    assert (
        len({(series_style(index).colour, series_style(index).marker) for index in range(56)}) == 56
    )
    assert (series_style(0).tint(0), series_style(0).tint(1)) == ("#ffffff", series_style(0).colour)


def test_an_output_path_is_checked_without_changing_anything(tmp_path):
    source = tmp_path / "text.txt"
    source.write_text("mine")
    (tmp_path / "link").symlink_to(source)
    for path, cause in [
        (tmp_path / "link", "is an input"),
        (tmp_path, "directory"),
        (tmp_path / "absent" / "page.html", "No such file"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_output(path, [source])
    check_output(tmp_path / "new.html", [source])
    check_output(source)
    assert source.read_text() == "mine"
    assert not (tmp_path / "new.html").exists()
