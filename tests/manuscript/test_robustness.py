import json

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.labels import from_runs
from sudmad_bench.manuscript.ignoring import name_remover, without_dialogue
from sudmad_bench.manuscript.stability import aligned, stability_of
from sudmad_bench.model import Boundary
from sudmad_bench.text.tokens import tokenize
from synthetic import sentences_by, write_corpus

DELTA = "cosine-delta[chunks_per_author=2]"


def cut_at(at, size=100):
    return from_runs([(0, at, 0), (at, size, 1)])


def spy(seen):
    def method(problem):
        seen.append(problem)
        return np.arange(len(problem.sentences)) * 2 // len(problem.sentences)

    method.estimates_count = True
    return method


def test_support_and_intervals_on_paper():
    slip = cut_at(50)
    slip[10] = 1
    found = stability_of(cut_at(50), [cut_at(47), 1 - cut_at(55), slip, cut_at(50) + 7])
    assert (found.level, found.boundaries) == (0.6, (Boundary(50, 47, 55, 1.0),))
    assert np.flatnonzero(found.support == 0.75).tolist() == [10, *range(47, 55)]


def test_a_rerun_without_the_change_opens_the_interval_to_the_passage_that_it_lacks():
    labels = from_runs([(0, 60, 0), (60, 70, 1), (70, 100, 0)])
    found = stability_of(labels, [labels, np.zeros(100, dtype=int)])
    assert found.boundaries == (Boundary(60, 60, 69, 0.5), Boundary(70, 61, 70, 0.5))


def test_groups_are_paired_one_to_one_and_the_unassigned_with_none():
    labels, other = np.array([2, 2, 2, 0, 0, -1]), np.array([1, 1, 0, 5, -1, 5])
    assert aligned(other, labels).tolist() == [2, 2, 3, 0, -1, 0]


def test_a_rerun_hides_the_same_half_of_the_words_in_text_and_samples():
    seen, text = [], sentences_by("Ann", 60)
    sb.decompose(text, None, spy(seen), samples={"Ann": text}, stability=True)
    whole, *reruns = (set(tokenize(" ".join(p.sentences), lowercase=True)) for p in seen)
    assert len(set(map(frozenset, reruns))) == 19
    assert np.mean([len(words & whole) for words in reruns]) == pytest.approx(len(whole) / 2, abs=3)
    for problem in seen[1:]:
        assert (problem.n_authors, problem.samples["Ann"]) == (2, (problem.sentences,))
        assert {len(tokenize(sentence)) for sentence in problem.sentences} == {9}


def test_a_split_of_style_survives_and_one_that_rests_on_a_word_does_not():
    text = sentences_by("Ann", 200) + sentences_by("Bob", 200)
    firm = sb.decompose(text, 2, DELTA, stability=True).stability
    assert (firm.support.min(), firm.boundaries) == (1, (Boundary(200, 200, 200, 1.0),))
    text = sentences_by("Ann", 200) + [f"Whale {s}" for s in sentences_by("Ann", 200, "later")]
    frail = sb.decompose(
        text, 2, lambda sentences: ["Whale" in s for s in sentences], stability=True
    )
    assert 0.2 < frail.stability.boundaries[0].support < 0.8
    assert sb.decompose(text, 1, "one-author", stability=True).stability is None


@pytest.mark.parametrize(
    ("paragraph", "left"),
    [
        ('"Go. Now," he said, "or else." / She went.', "he said, / She went."),
        ("“Go. / Now,” he said. / “I’m off", " / he said. / "),
        ("'I can't go,' said the boys' aunt.", "said the boys' aunt."),
        ("‘It’s late,’ she said.", "she said."),
        ("'Tis the boys' own, in the '90s.", "'Tis the boys' own, in the '90s."),
        ("Il dit : « Va. / Vite ! » et sortit.", "Il dit : / et sortit."),
        ("»Geh!« sagte er, „sofort“ zu ihr.", "sagte er, zu ihr."),
        ("—Vete. / Ya.", " / "),
        ("彼は「行け」と言った。", "彼は と言った。"),
        ('A 12" rule, and a dash—here.', 'A 12" rule, and a dash—here.'),
    ],
)
def test_dialogue_is_found_by_each_language_s_marks_and_ends_with_its_paragraph(paragraph, left):
    sentences = [*paragraph.split(" / "), "Then night fell."]
    paragraphs = [0] * (len(sentences) - 1) + [1]
    assert without_dialogue(sentences, paragraphs) == [*left.split(" / "), "Then night fell."]


def test_names_are_words_that_keep_their_capital_within_a_sentence():
    text = ["Then I saw Tom, and Éva.", "TOM ran to the Hill.", "A hill, he said: Then go."]
    assert list(map(name_remover(text), text)) == [
        "Then I saw , and .",
        "ran to the Hill.",
        text[2],
    ]


def test_an_ignored_sentence_follows_its_own_section_and_known_passages_hold():
    seen = []
    text = ["He saw Tom.", "He sat.", "“No.”", "“No.”", "“No.”", "“No.”", "She sat.", "She ran."]
    given = {"sections": [0] * 6 + [1] * 2, "samples": {"Ann": ["“Yes,” said Tom."]}}
    result = sb.decompose(text, None, spy(seen), ignore=["names", "dialogue"], **given)
    assert seen[0].sentences == ("He saw .", "He sat.", "She sat.", "She ran.")
    assert (seen[0].sections, seen[0].samples["Ann"]) == ((0, 0, 1, 1), (("said .",),))
    assert result.labels.tolist() == [0] * 6 + [1] * 2
    result = sb.decompose(text, None, spy(seen), ignore="dialogue", known={"Bo": [2]})
    assert result.name_of(result.labels[2]) == "Bo"
    with pytest.raises(sb.InputError, match="document at index 1"):
        sb.cluster(["He sat.", "“No.”"], None, spy(seen), ignore="dialogue")


@pytest.mark.slow
def test_the_command_says_how_a_split_stood_up(command, tmp_path):
    """One author, whose second half has speeches in another's manner."""
    speeches = zip(sentences_by("Ann", 200, 1), sentences_by("Bob", 200), strict=True)
    text = sentences_by("Ann", 200) + [f"“{said[:-1]},” {told.lower()}" for told, said in speeches]
    (tmp_path / "book.txt").write_text("\n\n".join(text))
    run = ("decompose", "book.txt", "-d", DELTA, "--authors", "2")
    out = command(*run, "--stability", "--summary", "s.json", "--html", "s.html").out
    assert "400 of the 400 sentences kept their author" in out
    boundaries = json.loads((tmp_path / "s.json").read_text())["stability"]["boundaries"]
    assert boundaries == [{"at": 200, "earliest": 200, "latest": 200, "support": 1.0}]
    out = command(*run, "--ignore", "dialogue", "--html", "s.html").out
    assert "This result ignores dialogue: 33.3% of the words." in out
    assert int(out.partition("keeps at least ")[2].partition("%")[0]) < 80
    assert "No names could be found" in command(*run, "--ignore", "names").out
    assert "not 'verbs'" in command(*run, "--ignore", "verbs").err


def test_documents_and_lines_of_verse_have_support(command, tmp_path):
    write_corpus(tmp_path / "texts", ("Ann", "Bob"))
    options = ("-d", DELTA, "--authors", "2", "--stability", "--format", "json")
    rows = json.loads(command("cluster", "texts", *options).out)
    assert [row["support"] for row in rows] == [1] * 6
    words = " ".join(sentences_by("Ann", 200) + sentences_by("Bob", 200)).split()
    lines = [" ".join(words[at : at + 3]) for at in range(0, len(words), 3)]
    (tmp_path / "verse.txt").write_text("\n".join(lines))
    done = command("decompose", "verse.txt", "--lines", "--summary", "s.json", *options)
    assert "judged as 400 whole sentences" in done.err
    [boundary] = json.loads((tmp_path / "s.json").read_text())["stability"]["boundaries"]
    assert boundary["earliest"] == boundary["latest"] == 600
