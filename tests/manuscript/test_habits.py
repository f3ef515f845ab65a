"""A habit's name, rates and example, against counts made in another way."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest

import sudmad_bench as sb
from pages.answers import findings_of, read
from sudmad_bench.manuscript.habits import HabitCounter
from sudmad_bench.report.manuscript.records import summary_json
from sudmad_bench.report.manuscript.terminal import print_findings
from sudmad_bench.testing.texts import sample_corpus
from sudmad_bench.text.tokens import tokenize
from sudmad_decomposers.style_hmm.method import StyleHmm

ENGLISH = [
    "“It’s John’s dog, and I don't care,” said Mr. Brown--who'd paid 1,200.50 (or so).",
    "'The boys' well-known song' — you know that… Well: is it; or not?!",
    "But wait . . . and _see_ - the end...",
]


def test_each_habit_of_punctuation_is_counted_as_on_paper():
    habits = HabitCounter(ENGLISH)
    assert {name: habits.uses(name).tolist() for name in habits.punctuation} == {
        "commas": [0, 0, 0],
        "semicolons": [1],
        "colons": [1],
        "sentences that end in a full stop": [0],
        "ellipses": [1, 2, 2],
        "question marks": [1],
        "exclamation marks": [1],
        "dashes": [0, 1, 2],
        "hyphens within words": [1],
        "brackets": [0, 0],
        "quotation marks": [0, 0],
        "single quotation marks, and apostrophes that start or end a word": [1, 1, 1],
        "underscores, which plain text uses for italics": [2, 2],
        "numbers in figures": [0],
        "contractions": [0, 0, 0],
        "’s after a name or noun": [0],
    }


@pytest.mark.parametrize(
    ("text", "features", "name", "marked"),
    [
        ("It's the end, and he's gone.", ["' s", "s", "'", "he '"], "contractions", "It's"),
        ("The end.", [". (end)", "."], "sentences that end in a full stop", "."),
        ("“But, sir,” but I.", ["(start) But"], "sentences that open with “But”", "But"),
        ("Of old, of the king of Rome.", ["of the", "Of the"], "the phrase “of the”", "of the"),
        ("I, i and I.", ["i", "I"], "the word “I”", "I"),
        ("Tom & Ann.", ["&"], "the sign “&”", "&"),
        ("Mais l’homme qu’il aime.", ["l ’", "qu", "’"], "apostrophes within words", "l’"),
        ("Wie geht's dir?", ["'"], "apostrophes within words", "geht'"),
        ("Un cafe\u0301 noir.", ["café"], "the word “café”", "café"),
        ("Dün İSTANBUL idi.", ["İSTANBUL"], "the word “İSTANBUL”", "İSTANBUL"),
        ("見ました、ね。", ["ま し"], "the characters “まし”", "まし"),
        ("他笑了，走了。", ["，"], "commas", "，"),
        ("ברא אֵת השמים.", ["אֵת"], "the word “אֵת”", "אֵת"),
    ],
)
def test_features_that_show_one_habit_are_joined_and_named(text, features, name, marked):
    habits = HabitCounter([text])
    [(key, weight)] = habits.joined(dict.fromkeys(features, 1)).items()
    assert (habits.name(key), weight) == (name, len(features))
    example, (start, stop) = habits.example(key, 0)
    assert example[start:stop] == marked


def uses_by_brute_force(name, sentences):
    if quoted := re.search("“(.*)”", name):
        wanted, found = quoted[1].lower().split(), 0
        for sentence in map(str.lower, sentences):
            tokens = re.findall(r"\w+|\S", sentence)
            if name.startswith("sentences that open with"):
                found += re.findall(r"\w+", sentence)[:1] == wanted
            else:
                found += [*zip(tokens), *pairwise(tokens)].count(tuple(wanted))
        return found
    if name == "sentences that end in a full stop":
        return sum(sentence.endswith(".") for sentence in sentences)
    sign = {"commas": ",", "semicolons": ";", "contractions": "'", "question marks": "?"}[name]
    return "".join(sentences).count(sign)


def rate_by_brute_force(name, sentences):
    return (
        1000 * uses_by_brute_force(name, sentences) / len(re.findall(r"\w+", " ".join(sentences)))
    )


@pytest.fixture(scope="module")
def mixed():
    """Three writers, of whom the second likes contractions. Some sentences are mislabelled."""
    corpus = sample_corpus(3, 2, 60)
    labels, sentences = corpus.author_of_sentence.copy(), np.array(corpus.sentences, dtype=object)
    for at in np.flatnonzero(labels == 1)[::2]:
        sentences[at] = f"You don't think that the {sentences[at].lower()}"
    labels[np.flatnonzero(labels == 1)[:8]] = 2
    return sentences, labels


@pytest.mark.slow
@pytest.mark.parametrize("decisive", [True, False])
def test_every_rate_and_example_is_true_of_the_text(mixed, decisive):
    sentences, labels = mixed

    class Fixed(StyleHmm if decisive else sb.Decomposer):
        name = "fixed"

        def decompose(self, problem, seed):
            shares = np.array([[0.9, 0.07, 0.03], [0.07, 0.9, 0.03], [0.03, 0.07, 0.9]])
            return sb.Decomposition(labels, probabilities=shares[labels])

    found = sb.decompose(sentences, 3, Fixed(), explain=True).explanations
    assert [why.start for why in found] == [0, *(np.flatnonzero(np.diff(labels)) + 1)]
    assert all(why.decisive == decisive for why in found)
    assert any(why.against for why in found)
    assert "contractions" in {habit.name for why in found for habit in why.favouring}
    for why in found:
        here = sentences[why.start : why.stop]
        rest = labels == labels[why.start]
        rest[why.start : why.stop] = False
        for habits, other in ((why.favouring, labels == why.runner_up), (why.against, rest)):
            for habit in habits:
                assert habit.uses == uses_by_brute_force(habit.name, here)
                rates = [rate_by_brute_force(habit.name, side) for side in (here, sentences[other])]
                assert [habit.rate, habit.rate_elsewhere] == pytest.approx(rates)
                assert rates[0] > rates[1]
                assert any(habit.example.strip("…") in sentence for sentence in here)
                assert uses_by_brute_force(habit.name, [habit.example[slice(*habit.marked)]]) == 1


@pytest.mark.slow
def test_python_the_summary_and_the_terminal_give_a_document_the_same_habits(capsys):
    texts = ["The cat; the mat; and you. " * 9, "The dog isn't here, and you are. " * 12]
    result = sb.cluster(texts, 2, lambda problem, seed: problem.documents, explain=True)
    findings = findings_of([read(text, f"{n}.txt") for n, text in enumerate(texts)], [0, 1])
    records = json.loads(summary_json(findings))["explanations"]
    print_findings(findings, "table")
    out = capsys.readouterr().out
    assert "Habits of Author A in 0.txt, against Author B:\n  semicolons: 333 in 1,000" in out
    for why, record, name in zip(result.explanations, records, ("0.txt", "1.txt"), strict=True):
        assert record["document"] == name
        given = [(each["name"], each["rate"]) for each in record["favouring"]]
        assert given == [(habit.name, habit.rate) for habit in why.favouring]
        assert f"  {why.favouring[0]}\n    as in: {why.favouring[0].example}" in out


@pytest.mark.parametrize("seed", range(5))
def test_every_use_in_an_odd_text_has_an_example(seed):
    pieces = [
        *"aIİßΣς'’\"-–—.…,;\n\t1_&笑のא\u0301\u00ad\u200b\x1b",
        " ",
        " ",
        "the ",
        "it's",
        ". .",
    ]
    rng = np.random.default_rng(seed)
    sentences = ["".join(rng.choice(pieces, rng.integers(25))) for _ in range(20)]
    habits = HabitCounter(sentences)
    tokens = [["(start)", *tokenize(each, punctuation=True), "(end)"] for each in sentences]
    features = {" ".join(pair): 1 for each in tokens for pair in pairwise(each)}
    for key in (*habits.punctuation, *habits.joined(features)):
        for sentence in habits.uses(key):
            example, (start, stop) = habits.example(key, sentence)
            marked = example[start:stop]
            if isinstance(key, str):
                assert re.search(r"[\W\d_]", marked)
            else:
                found = tokenize(marked, lowercase=True, punctuation=True)
                assert found == [token for token in key if token != "(start)"]


def test_rates_are_by_character_in_a_script_without_spaces():
    book = read("猫が寝た、また寝た。" * 20 + "犬は走った。" * 20)
    summary = json.loads(summary_json(findings_of([book], [0] * 20 + [1] * 20)))
    habits = [sb.model.Habit(**habit) for habit in summary["explanations"][0]["favouring"]]
    assert "the character “寝”: 250 in 1,000 characters, against 0" in map(str, habits)
    assert HabitCounter(ENGLISH).unit == "words"
