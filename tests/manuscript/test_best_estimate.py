"""The count, its range, the verdict and the alternative, as a reader meets them."""

import json

import numpy as np
import pytest

import sudmad_bench as sb
from books import read
from pages.answers import Silent, book, findings_of
from sudmad_bench.api.documents import attribute_sentences
from sudmad_bench.manuscript.inputs import AttributionRequest
from sudmad_bench.report.manuscript.records import summary_json
from sudmad_bench.report.manuscript.terminal import print_findings
from synthetic import sentences_by

HALVES = np.repeat([0, 1], 20)
TEXT = sentences_by("Ann", 40)


class Hesitant(Silent):
    """Leaves a text whole, with its halves as the alternative, unless it is told the count."""

    def decompose(self, problem, seed):
        size = len(problem.sentences)
        halves = 2 * np.arange(size) // size
        if problem.n_authors:
            return halves
        return sb.Decomposition(
            0 * halves, np.ones(size), p_several=0.3, rejected=halves, n_authors_range=(1, 3)
        )


@pytest.mark.parametrize(
    ("verdict", "divided", "words"),
    [
        ("several", True, "More than one author."),
        ("undecided", True, "Undecided, but the best estimate is more than one author."),
        ("undecided", False, "Undecided, but the best estimate is one author."),
        ("one", False, "One author."),
    ],
)
def test_the_headline_and_the_verdict_agree(capsys, verdict, divided, words):
    answer = {"n_authors_range": (1, 4), "rejected": None if divided else HALVES}
    findings = findings_of([book(HALVES)], HALVES * divided, verdict=verdict, **answer)
    print_findings(findings, "table")
    out, summary = capsys.readouterr().out, json.loads(summary_json(findings))
    headline = f"{'2 authors' if divided else '1 author'} (1 to 4) in 40 sentences"
    assert out.splitlines()[:2] == [f"book.txt: {headline}", f"Verdict: {words}"]
    assert ("Alternative" in out, "reject" in out.lower()) == (not divided, False)
    assert (summary["n_authors_range"], summary["verdict_in_words"]) == ([1, 4], words)


def test_a_count_that_is_sure_has_no_range():
    findings = findings_of([book(HALVES)], HALVES, n_authors_range=(2, 2))
    assert findings.headline == "2 authors (estimated) in 40 sentences"


@pytest.mark.parametrize(("writers", "expected"), [("A", (1, 3)), ("AB", (2, 3)), ("ABCD", (4, 4))])
@pytest.mark.parametrize("ignore", [(), "dialogue"])
def test_the_range_allows_for_the_known_writers(writers, expected, ignore):
    known = {name: [at] for at, name in enumerate(writers)}
    result = sb.decompose(["“No.”"] * 4 + TEXT, None, Hesitant(), known=known, ignore=ignore)
    assert result.n_authors_range == expected


def test_the_range_holds_the_count_of_whole_documents():
    class Outvoted(Silent):
        def decompose(self, problem, seed):
            return sb.Decomposition([0, 0, 2, 1, 1, 1], n_authors_range=(3, 4))

    assert sb.cluster([TEXT[:3], TEXT[3:6]], None, Outvoted()).n_authors_range == (2, 4)


def test_a_whole_text_is_no_surer_than_it_is_of_one_author():
    assert sb.decompose(TEXT, None, Hesitant()).confidence == pytest.approx(0.7)
    known = sb.decompose(TEXT, None, Hesitant(), known={"Ann": [0]})
    assert known.confidence[:2] == pytest.approx([1, 0.7])


@pytest.mark.parametrize("lines_each", [1, 3])
def test_the_reruns_of_a_whole_text_test_its_alternative(lines_each):
    lines = np.array(" ".join(TEXT).split()).reshape(40 * lines_each, -1)
    text = read("\n".join(map(" ".join, lines)), lines=True)
    findings = attribute_sentences(text, AttributionRequest(Hesitant(), None, 0, stability=True))
    summary = json.loads(summary_json(findings))
    assert (summary["n_authors_range"], summary["stability"]) == ([1, 3], None)
    assert [p["support"] for p in summary["passages"] + summary["rejected"]["passages"]] == [
        None,
        1,
        1,
    ]
    assert summary["rejected"]["stability"]["boundaries"][0]["at"] == 20 * lines_each
    assert "no evidence of a second author" in summary["conclusions"][-1]


@pytest.mark.parametrize(("last", "who"), [(19, "No author"), (2, "Only Author C")])
def test_where_most_documents_stand_alone_the_exceptions_are_named(capsys, last, who):
    print_findings(findings_of([book([0] * 5)] * 20, [*range(19), last]), "table")
    out = capsys.readouterr().out
    assert out.splitlines()[1] == f"{who} is given more than one document."
    assert "share" not in out
