from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import sudmad_bench as sb
from pages.answers import LINES, Silent, book, findings_of, read
from sudmad_bench.api.documents import attribute_sentences
from sudmad_bench.manuscript.explanation import explain_passages
from sudmad_bench.manuscript.inputs import AttributionRequest
from sudmad_bench.report.manuscript.text_page import text_page
from sudmad_bench.text.manuscript import parse_manuscript

LABELS = np.repeat([0, 1], 100)


class Counting(Silent):
    """Its reasons are the counts of a passage's words, with "it" against."""

    def decompose(self, problem, seed):
        return ["dog" in sentence for sentence in problem.sentences]

    def give_reasons(self, problem, answer, passages, seed):
        texts = [" ".join(problem.sentences[at] for at in passage) for passage in passages]
        return [
            sb.Reason(1 - answer.labels[passage.start], {**Counter(text.split()), "it": -1})
            for passage, text in zip(passages, texts, strict=True)
        ]


def names(habits):
    return [habit.name for habit in habits]


def test_the_methods_own_reasons_reach_the_page():
    findings = findings_of([book(LABELS)], LABELS, 0.75, method=Counting())
    first, second = explain_passages(findings, findings.passages)
    assert (first.decisive, first.runner_up, first.chance) == (True, 1, 0.25)
    assert list(map(str, first.favouring + first.against)) == ["The", "cat", "sat", "upon", "it"]
    assert (names(second.favouring[:2]), second.runner_up) == (["A", "dog"], 0)
    page = text_page(findings)
    assert "Method’s evidence" in page
    assert "Typical habits" not in page


def test_documents_and_lines_of_verse_are_explained_by_their_own_sentences():
    documents = [read(LINES[n % 2] * (n + 1)) for n in range(3)]
    findings = findings_of(documents, [0, 1, -1], method=Counting())
    found = explain_passages(findings, findings.pieces[1:])
    assert ["dog" in names(why.favouring) for why in found] == [True, False]

    verse = "".join(LINES[label].replace(", ", ",\n") + "\n" for label in LABELS)
    manuscript = parse_manuscript(verse.encode(), "poem.txt", lines=True)
    findings = attribute_sentences(manuscript, AttributionRequest(Counting(), None, 0))
    assert len(findings.manuscripts[0].running.sentences) == 200
    found = explain_passages(findings, findings.passages)
    assert [why.favouring[1].name for why in found] == ["cat", "dog"]


def test_without_reasons_the_typical_habits_for_and_against_are_given():
    labels = np.repeat([0, 1, 0], [100, 100, 1])
    text = read(" ".join([*(LINES[label] for label in LABELS), "Whilst a dog ran."]))
    findings = findings_of([text], labels)
    first, _, last = explain_passages(findings, findings.passages)
    assert (first.against, last.decisive, last.runner_up) == ((), False, 1)
    assert [(h.name, h.uses, h.rate) for h in last.favouring] == [("the word “whilst”", 1, 250)]
    assert sorted(names(last.against))[-1] == "the word “ran”"
    assert {habit.rate_elsewhere for habit in last.against} == {0}


def test_without_a_runner_up_a_passage_is_compared_with_all_other_authors():
    lines = ("Yes; so; no; go.", "Yes; so no go.", "Yes so no go.", "Y; e; s; o; h.")
    labels = np.repeat([0, 1, 2, -1], 50)
    findings = findings_of([book(labels, lines=lines)], labels)
    first = explain_passages(findings, findings.passages)[0]
    assert first.runner_up is None
    assert str(first.favouring[0]) == "semicolons: 750 in 1,000 words, against 125"


def test_a_known_passage_is_not_said_to_be_inferred():
    findings = findings_of([book(LABELS)], LABELS, method=Counting(), names=("Ann", None))
    request = replace(findings.request, known=["Ann"] * 100 + [None] * 100)
    found = explain_passages(replace(findings, request=request), findings.passages)
    assert [(why.known, why.decisive) for why in found] == [(True, False), (False, True)]


@pytest.mark.parametrize(
    ("given", "cause"),
    [([], "a Reason or None for each"), ([sb.Reason(0, {})] * 2, "another of the answer's labels")],
)
def test_malformed_reasons_name_the_method(given, cause):
    class Faulty(Silent):
        def give_reasons(self, problem, answer, passages, seed):
            return given

    findings = findings_of([book(LABELS)], LABELS, method=Faulty())
    with pytest.raises(sb.InputError, match=f"silent, in giving its reasons.*{cause}"):
        explain_passages(findings, findings.passages)
