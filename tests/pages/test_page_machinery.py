import pytest
from markupsafe import Markup

from sudmad_bench.errors import InputError
from sudmad_bench.report.common.figures import inline_svg, new_figure
from sudmad_bench.report.common.pages import check_output, render_page, write_page
from sudmad_bench.report.common.palette import look

AWKWARD = '$5 and $\\x <b id="a">&amp; 源氏 שלום'


def figure_with(label):
    with new_figure() as figure:
        axes = figure.subplots()
        axes.plot([0.01, 100], [1, 2], marker="o")
        axes.set(xscale="log", title=label)
        return inline_svg(figure, label)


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


@pytest.mark.parametrize("fault", ['<img src="absent.png">', '<p style="width: 2000px">wide'])
def test_the_browser_notices_requests_and_overflow(show, tmp_path, fault):
    (tmp_path / "page.html").write_text(fault)
    with pytest.raises(AssertionError):
        show(tmp_path / "page.html")


def test_series_differ_in_shape_where_colours_repeat():
    assert len({(look(index).colour, look(index).marker) for index in range(56)}) == 56
    assert (look(0).tint(0), look(0).tint(1)) == ("#ffffff", look(0).colour)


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
