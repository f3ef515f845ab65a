import textwrap

import pytest

from books import prose, read
from sudmad_bench.text.manuscript import read_manuscript
from sudmad_bench.text.sentences import split_sentences

NAMES = ("Ann", "Ben", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo")
SIGHTS = ("The mill", "A barge at dusk", "The orchard", "Tail piece", "A lantern", "The cellar")
LONG = "and of all that came to pass on the road from the mill to the orchard"


def body(name):
    return "\n\n".join([textwrap.fill(prose(name), 70)] * 3)


SENTENCES = split_sentences("\n\n".join(map(body, NAMES)))


def volumes(front, restart=False):
    """Two of five chapters. `front` gives what stands before one, from its numbers and names."""
    parts = []
    for volume, names in enumerate((NAMES[:5], NAMES[5:])):
        chapters = list(enumerate(names, 1 if restart else 1 + 5 * volume))
        parts.append(f"VOLUME {volume + 1}\n\n{front(chapters)}")
        parts += [f"CHAPTER {n}.\n\nThe tale of {name}\n\n{body(name)}" for n, name in chapters]
    return "\n\n\n".join(parts)


def with_pages(chapters):
    return "\n".join(f"{n}. The tale of {name} . . . {n}7" for n, name in chapters)


def wrapped(chapters):
    return "\n\n".join(textwrap.fill(f"CHAPTER {n} Of {name} {LONG}", 70) for n, name in chapters)


def too_few_to_tell(chapters):
    return f"CONTENTS OF VOL. II.\n\n{with_pages(chapters[:3])}"


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("contents", [with_pages, wrapped, too_few_to_tell])
def test_every_volumes_contents_are_left_out(contents, restart):
    found = read(volumes(contents, restart))
    assert found.sentences == SENTENCES
    assert [title.rpartition("of ")[2] for title in found.titles] == list(NAMES)


def test_contents_are_found_however_far_into_the_book():
    verse = "The night is long,\nand cold the stone.\n\n" * 600
    found = read(f"{verse}\n{volumes(with_pages)}")
    assert found.sentences[600:] == SENTENCES


@pytest.mark.parametrize(
    "contents", [wrapped, lambda chapters: ""], ids=["after contents", "alone"]
)
@pytest.mark.parametrize(
    "pictures",
    [
        textwrap.fill(" ".join(f"{n}.  {s.upper()}" for n, s in enumerate(SIGHTS * 3, 37)), 70),
        "\n".join(f"{sight:<40}{page}" for page, sight in enumerate(SIGHTS, 12)),
        "\n\n".join(SIGHTS),
    ],
    ids=["run together", "with pages", "bare"],
)
def test_every_volumes_list_of_illustrations_is_left_out(contents, pictures):
    found = read(volumes(lambda chapters: f"{contents(chapters)}\n\nILLUSTRATIONS\n\n{pictures}"))
    assert found.sentences == SENTENCES
    assert found.titles[5].endswith("CHAPTER 6, The tale of Flo")


def test_a_preface_after_the_contents_stays():
    found = read(volumes(lambda own: f"CONTENTS\n\n{with_pages(own)}\n\n\nPREFACE\n\n{body('Al')}"))
    preface = split_sentences(body("Al"))
    assert found.sentences == [*preface, *SENTENCES[:120], *preface, *SENTENCES[120:]]
    assert found.titles[6].endswith("PREFACE")


def test_a_chapter_called_illustrations_stays():
    text = volumes(wrapped).replace("The tale of Gus\n\nThen", "Illustrations\n\nThen")
    assert read(text).sentences[144:168] == split_sentences(body("Gus"))


def test_unpunctuated_poems_after_the_contents_stay():
    poems = [f"{name.upper()}’S SONG\n\n{name} and the night\nand the cold stone" for name in NAMES]
    contents = "\n".join(poem.partition("\n")[0] for poem in poems[:3])
    found = read("\n\n\n".join([f"CONTENTS\n\n{contents}", *poems, f"NOTES\n\n{body('Al')}"]))
    assert " ".join(found.sentences).count("and the cold stone") == len(NAMES)


@pytest.mark.slow
def test_the_seven_parts_of_the_gilded_age_begin_with_their_chapters(real_corpora):
    book = read_manuscript(real_corpora / "books" / "gilded_age.txt")
    lines = [line.strip() for line in book.text.split("\n")]
    starts = [at for at, line in enumerate(lines, 1) if line == "CONTENTS"]
    pictures = [at for at, line in enumerate(lines, 1) if line == "ILLUSTRATIONS"]
    ends = [
        next(n for n in range(at, at + 50) if lines[n].startswith("CHAPTER")) for at in pictures
    ]
    assert len(starts) == 7
    read_lines = set(map(book.line, range(len(book.sentences))))
    for start, end in zip(starts, ends, strict=True):
        assert not read_lines.intersection(range(start, end + 1))
        assert read_lines.intersection(range(end + 1, end + 8))
