import json

import numpy as np
import pytest

import sudmad_bench as sb
from books import read
from pages.answers import Silent, book, findings_of
from sudmad_bench.api.documents import attribute_sentences
from sudmad_bench.manuscript.inputs import AttributionRequest, ReferenceTexts
from sudmad_bench.plugin.contract import ContractError
from sudmad_bench.report.manuscript.terminal import print_findings
from synthetic import sentences_by

SENTENCES = [f"Sentence {number}." for number in range(6)]

PLUGIN = '''
import numpy as np
import sudmad_bench as sb

class Told(sb.Decomposer):
    """Names the second half after the first sample, or rejects that division."""
    name = "told"
    estimates_count = True
    verdict: str = "several"

    def decompose(self, problem, seed):
        size = len(problem.sentences)
        halves = 2 * np.arange(size) // size
        grounds = (f"It read {sum(map(len, problem.background.values()))} other works.",)
        if self.verdict == "one":
            return sb.Decomposition(0 * halves, None, None, (), {}, 0.004, "one", grounds, halves)
        names = (None, next((name for name, _ in problem.samples.items()), None))
        return sb.Decomposition(halves, None, None, (), {}, 0.6, self.verdict, grounds, None, names)

@sb.hookimpl
def sudmad_decomposers():
    return [Told]
'''
TOLD = ("--plugin", "told.py", "-d", "told")


@pytest.fixture
def desk(tmp_path):
    """A book of four chapters of 20 sentences, with samples and a background beside it."""
    (tmp_path / "told.py").write_text(PLUGIN)
    chapters = [
        f"CHAPTER {number}\n\n" + " ".join(sentences_by("Ann", 20, number))
        for number in ("I", "II", "III", "IV")
    ]
    (tmp_path / "book.txt").write_text("\n\n".join(chapters))
    for name in ("ann.txt", "bob/1.txt", "bob/2.txt", "bg/cy/1.txt", "bg/cy/2.txt", "bg/di.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(" ".join(sentences_by(name, 120)))
    (tmp_path / "tiny.txt").write_text("Too short.")
    return tmp_path


def answering(answer):
    def method(problem):
        return answer

    method.estimates_count = True
    return method


def test_no_answer_contradicts_the_known_passages():
    rng = np.random.default_rng(0)
    for _ in range(150):
        known = rng.choice([None, None, "Ann", "Bob", "Cy"], 6).tolist()
        count = rng.choice([None, 3, 4])
        shares = rng.dirichlet(np.ones(3), 6)
        labels = np.where(rng.random(6) < 0.2, -1, shares.argmax(axis=1))
        names = [(), ("Di", None, None), (known[0], None, "Di")][rng.integers(3)]
        answer = sb.Decomposition(labels, shares.max(axis=1), shares, names=names)
        result = sb.decompose(
            SENTENCES, count, answering(answer), known=known, samples={"Di": "A text."}
        )
        for at, name in enumerate(known):
            if name is None:
                assert result.labels[at] == labels[at]
            else:
                assert result.name_of(result.labels[at]) == name
                assert result.probabilities[at, result.labels[at]] == result.confidence[at] == 1
        assert result.n_authors <= (count or 6)
        assert len(set(filter(None, result.names))) == len(list(filter(None, result.names)))


def test_a_known_passage_names_its_whole_group_and_no_other():
    halves = answering([0, 0, 0, 1, 1, 1])
    assert sb.decompose(SENTENCES, 2, halves, known={"Bob": [5]}).names == (None, "Bob")
    result = sb.decompose(SENTENCES, None, halves, known={"Ann": range(2), "Bob": [2]})
    assert (result.labels.tolist(), result.names) == ([0, 0, 2, 1, 1, 1], ("Ann", None, "Bob"))
    assert "contradicted 33%" in result.warnings[0]


def test_two_known_writers_overrule_a_verdict_of_one():
    one = sb.Decomposition([0] * 6, p_several=0.1, verdict="one", rejected=[0, 0, 0, 1, 1, 1])
    result = sb.decompose(SENTENCES, None, answering(one), known={"Ann": [0, 1], "Bob": [5]})
    assert (result.verdict, result.p_several, result.rejected) == ("several", 1, None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"names": ("Ann",)}, "every label needs"),
        ({"names": ("Ann", "Zoe")}, "'Zoe' has no sample"),
        ({"names": ("Ann", "Ann")}, "more than one label"),
        ({"names": {0: "Ann"}}, "give a tuple"),
        ({"n_authors_range": (3, 5)}, "count of 2"),
        ({"n_authors_range": (0, 2)}, "1 or more"),
        ({"n_authors_range": (1, 2.5)}, "two whole numbers"),
        ({"n_authors_range": 2}, "two whole numbers"),
        ({"rejected": [0, 1]}, "expected 6"),
        ({"rejected": [0, 1] * 3}, "rejected division"),
    ],
)
def test_malformed_names_and_rejections_are_refused(fields, cause):
    method = answering(sb.Decomposition([0, 0, 0, 1, 1, 1], **fields))
    with pytest.raises(ContractError, match=cause):
        sb.decompose(SENTENCES, 2, method, samples={"Ann": "A text."})


def test_a_rejected_division_has_a_label_a_document():
    answer = sb.Decomposition([0] * 6, rejected=[0, 0, 1, 1, 1, 1])
    result = sb.cluster([SENTENCES[:3], SENTENCES[3:]], None, answering(answer))
    assert result.rejected.tolist() == [0, 1]


def test_a_writer_is_given_as_a_text_or_sentences_or_works_or_a_path(desk):
    def record(samples, background):
        seen.append((dict(samples), dict(background)))
        return [0] * 6

    seen = []
    samples = {"A": "One. Two.", "B": ["One.", "Two."], "C": [["One."], "Two."], "D": desk / "bob"}
    sb.decompose(SENTENCES, 1, record, samples=samples, background=desk / "bg")
    found, background = seen[0]
    assert found["A"] == found["B"] == (("One.", "Two."),)
    assert found["C"] == (("One.",), ("Two.",))
    assert [len(work) for work in found["D"]] == [120, 120]
    assert {name: len(works) for name, works in background.items()} == {"cy": 2, "di.txt": 1}


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"samples": ["A text."]}, "maps each writer"),
        ({"samples": {"Ann": ""}}, "sample of Ann is empty"),
        ({"samples": {3: "A text."}}, "must be text"),
        ({"samples": {"Ann": 3}}, "not a int"),
        ({"known": ["Ann"]}, "each of the 6"),
        ({"known": {"Ann": (0, 3)}}, "range"),
        ({"known": {"Ann": [6]}}, "6 is no such index"),
        ({"known": {"Ann": [0], "Bob": [0]}}, "both Ann and Bob"),
        ({"known": {"Ann": [0], "Bob": [1]}}, "name 2 writers"),
    ],
)
def test_bad_keywords_name_their_cause(keywords, cause):
    with pytest.raises(sb.InputError, match=cause):
        sb.decompose(SENTENCES, 1, "one-author", **keywords)


def test_names_verdict_and_grounds_reach_every_output(command, desk):
    given = ("--sample", "Bob=bob", "--sample", "Ann=ann.txt", "--background", "bg")
    out = command("decompose", "book.txt", *TOLD, *given, "--summary", "s.json").out
    assert out.splitlines()[1:5] == [
        "Verdict: More than one author. The probability of more than one author is 60%.",
        "It read 3 other works.",
        "No candidate fits Author A.",
        "Nothing is given to Ann.",
    ]
    assert "Samples, in words: Bob 2,160; Ann 1,080." in out
    assert "no use" not in out
    summary = json.loads((desk / "s.json").read_text())
    assert [(p["start"], p["name"]) for p in summary["passages"]] == [(0, None), (40, "Bob")]
    rows = json.loads(command("decompose", "book.txt", *TOLD, *given, "--format", "json").out)
    assert [row["name"] for row in rows] == [None] * 40 + ["Bob"] * 40
    rows = json.loads(command("cluster", "bob", *TOLD, *given[2:], "--format", "json").out)
    assert [row["name"] for row in rows] == [None, "Ann"]


def test_a_sample_with_long_lines_is_divided_as_the_text_is():
    class Recording(Silent):
        def decompose(self, problem, seed):
            seen.append(problem)
            return [0] * len(problem.sentences)

    seen = []
    text = read("\n".join([" ".join(sentences_by("Ann", 40))] * 10), lines=True)
    attribute_sentences(text, AttributionRequest(Recording(), 1, 0, ReferenceTexts({"A": [text]})))
    assert seen[0].samples["A"] == (seen[0].sentences,)


def test_a_rejected_division_is_shown_as_an_alternative(command, desk):
    method = (*TOLD[:-1], "told[verdict=one]", "--summary", "s.json")
    out = command("decompose", "book.txt", *method).out
    assert "Verdict: One author. The probability of more than one author is under 1%." in out
    assert "41–80" in out.partition("Alternative:")[2]
    assert len(json.loads((desk / "s.json").read_text())["rejected"]["passages"]) == 2


@pytest.mark.parametrize("warnings", [(), ("This is its best division.",)])
def test_what_undecided_means_is_said_once(capsys, warnings):
    labels = [0] * 300 + [1] * 300
    print_findings(
        findings_of([book(labels)], labels, verdict="undecided", warnings=warnings), "table"
    )
    out = capsys.readouterr().out
    assert out.count("best division") == 1


def test_a_method_that_ignores_samples_or_background_is_said_to(command, desk):
    given = ("--sample", "Bob=bob", "--background", "bg")
    out = command("decompose", "book.txt", "-d", "middle-cut", *given).out
    assert "middle-cut made no use of the samples." in out
    assert "middle-cut made no use of the background." in out


@pytest.mark.parametrize(
    "place", ["21-60", "21–60", "s2-s3", "section 2-3", "chapter ii-Chapter III"]
)
def test_a_known_passage_is_given_by_sentences_or_sections_or_titles(command, desk, place):
    known = ("--known", f"Ann Lee={place}", "--known", "Bob=61-80", "--known", "Cy=s1")
    done = command("decompose", "book.txt", "-d", "one-author", *known, "--format", "json")
    names = [row["name"] for row in json.loads(done.out)]
    assert names == ["Cy"] * 20 + ["Ann Lee"] * 40 + ["Bob"] * 20
    assert "by Ann Lee: sentences 21–60 (CHAPTER II to CHAPTER III)" in done.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--sample", "ann.txt"), "NAME=PATH"),
        (("--sample", "Ann=absent.txt"), "absent.txt"),
        (("--sample", "Ann=book.txt"), "cannot also be a sample"),
        (("--sample", "Ann=tiny.txt"), "sample of Ann is too short"),
        (("--sample", "Ann=bob/1.txt", "--sample", "Bob=bob"), "both Ann and Bob"),
        (("--sample", "Ann=ann.txt", "--summary", "ann.txt"), "is an input"),
        (("--background", "ann.txt"), "must be a folder"),
        (("--background", "."), "in the background"),
        (("--known", "1-5"), "NAME=FIRST-LAST"),
        (("--known", "Ann=0-5"), "within 1–80"),
        (("--known", "Ann=9-5"), "lower number first"),
        (("--known", "Ann=s1-s5"), "has 4 sections"),
        (("--known", "Ann=Chapter"), "4 have that title"),
        (("--known", "Ann=Epilogue"), "The first title is 'CHAPTER I'"),
        (("--known", "Ann=1-5", "--known", "Bob=5-9"), "sentence 5 to both"),
        (("--known", "Ann=1", "--known", "Bob=2", "--authors", "1"), "name 2 writers"),
    ],
    ids=str,
)
def test_bad_options_get_one_message(command, desk, options, cause):
    finished = command("decompose", "book.txt", "-d", "one-author", *options)
    assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert cause in finished.err
