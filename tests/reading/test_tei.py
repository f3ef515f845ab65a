"""A TEI edition's markup cuts no word and no sentence."""

import pytest

from books import prose, read, tei


def units(*texts, kind='type="textpart" subtype="section"'):
    return "".join(f'<div {kind} n="{n}"><p>{text}</p></div>' for n, text in enumerate(texts, 1))


@pytest.mark.parametrize("kind", ['type="section"', 'type="textpart" subtype="verse"'])
def test_citation_units_cut_no_sentence_and_make_no_section(kind):
    book = read(tei(units("They waited,", "and then", "left.", "It rained.", kind=kind)), "a.xml")
    assert book.sentences == ["They waited, and then left.", "It rained."]
    assert (book.sections, book.paragraphs) == ((0, 0), (0, 1))


def test_a_chapter_runs_on_only_after_a_pause():
    chapters = (units(text) for text in ("We waited,", "and left. Farewell", "It rained."))
    body = "".join(f'<div type="chapter" n="{n}">{text}</div>' for n, text in enumerate(chapters))
    book = read(tei(body), "a.xml")
    assert book.sentences == ["We waited, and left.", "Farewell", "It rained."]
    assert book.sections == (0, 1, 2)


def test_long_sections_are_the_authors_and_unpunctuated_units_stay_apart():
    long = read(tei(units(prose("Ann") * 10, prose("Ben") * 10, kind='type="section"')), "a.xml")
    assert long.titles == ["section 1", "section 2"]
    assert read(tei(units("we came", "we saw")), "a.xml").sentences == ["we came", "we saw"]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Mor-<lb/>\ngen", "Morgen"),
        ("Was¬<lb/>\nser", "Wasser"),
        ('lang<pc>-</pc><lb break="no"/>sam', "langsam"),
        ('Brü-<lb/><fw>cke</fw><pb n="2"/>\ncke', "Brücke"),
        ("Anglo-<lb/>Saxon", "Anglo-Saxon"),
        ("well-made and well-<lb/>made", "well-made and well-made"),
        ("Ein-<lb/>und Ausgang", "Ein- und Ausgang"),
        ("two<lb/>words", "two words"),
        ("hus<pb/>band", "husband"),
        ("we go as we<pb/>go", "we go as we go"),
        ('hus<gap extent="1 letter">\n<desc>•</desc>\n</gap>and', "husand"),
        ('slept<gap reason="lost"/>until', "slept until"),
        ('hus<g ref="char:EOLhyphen"/>band', "husband"),
        ("h<subst>\n<del>a</del>\n<add>u</add>\n</subst>sband", "husband"),
        ("<w>we</w><w>\n<m>go</m>\n<m>ne</m>\n</w>\n<pc>,</pc>", "we gone,"),
        ("<cit><quote>wide</quote><bibl>Anon. 3.14</bibl></cit>", "wide"),
        ("<q>wide</q> (<bibl>Anon. 3.14</bibl>)", "wide"),
        ("read <bibl>Tom Jones</bibl>", "read Tom Jones"),
    ],
)
def test_markup_within_a_sentence(marked, expected):
    assert read(tei(f"<p>So {marked} then.</p>"), "a.xml").sentences == [f"So {expected} then."]


def test_an_old_edition_is_read_without_its_outside_declarations():
    doctype = '<!DOCTYPE TEI [<!ENTITY % set SYSTEM "missing.ent"> %set;]>'
    assert read(tei("<p>C&aelig;sar.</p>", doctype=doctype), "a.xml").sentences == ["Cæsar."]


def test_a_part_in_another_file_gives_a_notice():
    body = '<p>So.</p><include xmlns="http://www.w3.org/2001/XInclude" href="b.xml"/>'
    assert "other files were not read" in read(tei(body), "a.xml").notices[0]
