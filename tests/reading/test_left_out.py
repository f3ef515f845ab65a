import textwrap

import pytest

from books import prose, read
from sudmad_bench.text.sentences import split_sentences

BODY = f"{prose('Ann')}\n\n{prose('Ben')}"
SENTENCES = split_sentences(BODY)
LICENCE = "You may copy it. Give it away."
SMALL_PRINT = (
    f"***START**THE SMALL PRINT!**FOR PUBLIC DOMAIN ETEXTS**START***\n{LICENCE}\n"
    "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*"
)
START, END = (f"*** {mark} OF THE PROJECT GUTENBERG EBOOK A TALE ***" for mark in ("START", "END"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "parts",
    [
        (LICENCE, START, BODY, END, LICENCE),
        (
            LICENCE,
            "***START OF THIS PROJECT GUTENBERG EBOOK A LONG\nTITLE***",
            "Produced by A. Reader and the Online\nDistributed Proofreading Team",
            BODY,
            "End of Project Gutenberg's A Tale, by Ann",
            END,
            SMALL_PRINT,
        ),
        (LICENCE, SMALL_PRINT, "This etext was prepared by A. Reader.", BODY),
        (LICENCE, SMALL_PRINT, BODY, "End of The Project Gutenberg Etext of A Tale", LICENCE),
        (BODY, SMALL_PRINT),
        (BODY, END, LICENCE),
        (
            LICENCE,
            START,
            prose("Ann"),
            END,
            SMALL_PRINT,
            LICENCE,
            START,
            prose("Ben"),
            END,
            LICENCE,
        ),
    ],
    ids=["new", "credits", "old", "old with end", "print last", "no header", "two books"],
)
def test_gutenbergs_boilerplate_is_left_out(parts, line_end):
    text = "\n\n".join(parts)
    found = read(text.replace("\n", line_end))
    assert found.sentences == SENTENCES
    assert sum(found.left_out.values()) == len(text.split()) - len(BODY.split())
    assert found.line(0) == text[: text.index(SENTENCES[0])].count("\n") + 1


def test_gutenbergs_title_page_is_left_out():
    chapters = [f"CHAPTER {n}\n\n{BODY}\n\n{BODY}" for n in (1, 2, 3)]
    found = read(
        "\n\n\n\n".join([START, "A Tale\n\nby Ann.\n\nAll rights reserved.", *chapters, END])
    )
    assert (found.sentences, found.titles[0]) == (SENTENCES * 6, "CHAPTER 1")


def test_a_mention_of_gutenberg_is_prose():
    text = f"Project Gutenberg began in 1971. It was not the end of Project Gutenberg.\n\n{BODY}"
    assert read(text).sentences == split_sentences(text)


@pytest.mark.parametrize(
    "text",
    [
        "It was so.[1] It ends.\n\n[1] A note.\n\nMore.",
        "It was so.[1] It ends.\n[1] A note.\nMore.",
        "It was{1} so. It ends.{2}\n\nNOTES\n\n{1} A note.\n\nIt runs on.\n\n{2} Two.\n\nMore.",
        "It was so.(1) It ends.\n\n   (1) A note.\n\n   It runs on.\n\nMore.",
        "It was so.¹ It ends.2\n\n[Footnote 1: A note [sic].\n\nIt runs on.]\n\nMore.",
        "It was [Illustration: A mill] so. It\n\n[Pg 12]\n\nends.\n\n[Illustration]\n\nMore.",
    ],
)
def test_notes_marks_and_captions_are_left_out(text):
    assert read(text).sentences == ["It was so.", "It ends.", "More."]


def test_numbers_that_are_no_notes_stay():
    text = (
        "[1] Gallia est. [2] Hi omnes.\n\n[1] So f(1) is 3 m², at No.5 High St, by 3.14 Ann says."
    )
    assert read(text).sentences == split_sentences(text)


def test_offsets_and_lines_still_refer_to_the_file():
    text = "[Pg 4]\nIt was[1] so.[2]\n[Pg 5]\nIt ends."
    found = read(text)
    assert [text[start:end] for start, end in found.spans] == ["It was[1] so.", "It ends."]
    assert [(found.line(at), found.page(at)) for at in (0, 1)] == [(2, "4"), (4, "5")]


@pytest.mark.parametrize(
    "furniture", ["\n\n{}\n\n", "\n{}\n", "\n\n{} THE MILL\n\n", "\n{}\n\fThe Mill\n"]
)
def test_page_numbers_and_running_heads_in_plain_text_are_left_out(furniture):
    lines = textwrap.wrap(" ".join(SENTENCES * 3), 66)
    pages = ["\n".join(lines[at : at + 5]) for at in range(0, len(lines), 5)]
    text = "".join(page + furniture.format(n) for n, page in enumerate(pages, 7))
    found = read(text)
    assert (found.sentences, found.titles) == (SENTENCES * 3, [""])


def test_the_line_numbers_of_verse_are_left_out():
    text = "".join(f"The night is long,\nand cold the stone.     {2 * n}\n" for n in range(1, 9))
    assert read(text).sentences == ["The night is long, and cold the stone."] * 8


@pytest.mark.parametrize(
    "form",
    [
        "[01/03/2021, 9:0{0}] {1}: {2}",
        "\u200e[01.03.21, 09:0{0}:15] {1}: {2}",
        "3/1/21, 9:0{0}\u202fPM - {1}: {2}",
        "2021-03-01 09:0{0}:00 {1}: {2}",
        "[09:0{0}] <{1}> {2}",
        "{1}, [01.03.21 09:0{0}]\n{2}\n",
        "{1} — 01/03/2021 09:0{0}\n{2}",
    ],
)
def test_a_chats_timestamps_and_senders_are_left_out(form):
    said = ["ok", "See you at 10:30: the mill", "NO WAY", "Yes"] * 2
    senders = ["Bo", "+44 7700 900123"] * 4
    text = "\n".join(form.format(*message) for message in zip(range(8), senders, said, strict=True))
    assert read(text).sentences == said


def test_a_chats_own_lines_are_left_out():
    said = "1/3/21, 9:00 - Bo: One\nand two\n1/3/21, 9:01 - Bo: <Media omitted>\n" * 3
    assert read(f"1/3/21, 8:59 - Bo joined\n{said}").sentences == ["One", "and two"] * 3


@pytest.mark.parametrize("form", ["{}.\n{}\n\n", "{}: {}\n", "{} (softly). {}\n\n", "_{}._ {}\n\n"])
def test_a_plays_speakers_and_directions_are_left_out(form):
    turns = [("ANN", "Who is [turning] there?"), ("OLD BEN", "Only the wind, and the rain.")] * 3
    scene = "[Enter ANN.]\n\n" + "".join(form.format(*turn) for turn in turns)
    found = read(f"SCENE I.\n\n{scene}\n\nSCENE II.\n\n{scene}")
    assert found.sentences == ["Who is there?", "Only the wind, and the rain."] * 6
    assert found.titles == ["SCENE I", "SCENE II"]
