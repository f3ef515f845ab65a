from dataclasses import replace

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.corpora import LoadedCorpus
from sudmad_bench.experiment.problems import ProblemMaker
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.contract import ContractError, apply_merge, apply_metric
from sudmad_bench.plugin.registry import Registry
from sudmad_decomposers.baselines.rolling import RollingClassifier
from sudmad_metrics import NamingAccuracy, OutsiderShare
from synthetic import sentences_by, write_corpus

REGISTRY = Registry.discover()


def book(part, authors, common="the"):
    """Each author has three chapters of ten sentences of five words, which say whose they are."""
    starts = {"section_start": ("1",) + ("",) * 9}
    return sb.Corpus(
        tuple(
            sb.Document(
                author,
                str(number),
                tuple(f"{common} {author} {common}{line} {number} {line}." for line in range(10)),
                starts,
            )
            for number in range(3)
            for author in authors
        ),
        part,
    )


def problems(parts, merge, repetitions=30):
    corpus = LoadedCorpus("made-up", tuple(parts), None, {})
    (strategy,) = expand("merge", merge, REGISTRY)
    for made in ProblemMaker(corpus, 0).make((0, ("Ann", "Bob")), strategy, range(repetitions), 0):
        yield made, made.recipe.problem(parts[0].only(["Ann", "Bob"]), parts)


def writers(sentences):
    return {sentence.split()[1] for sentence in sentences}


@pytest.mark.parametrize("merge", ["natural", "uniform", "documents"])
def test_samples_are_no_part_of_the_text_and_do_not_give_the_outsider_away(merge):
    places = set()
    for made, problem in problems(
        [book("", ["Ann", "Bob", "Cy"])], f"{merge}-with-samples[words=30]"
    ):
        assert list(problem.samples) == ["candidate 1", "candidate 2", "candidate 3"]
        real = made.recipe.real_names(list(problem.samples))
        places.add(real.index("Cy"))
        assert writers(problem.sentences) == {"Ann", "Bob"}
        for name, (sample,) in zip(real, problem.samples.values(), strict=True):
            assert (writers(sample), len(sample)) == ({name}, 6)
            assert not set(sample) & set(problem.sentences)
            works = [
                {tuple(s.split()[1:4:2]) for s in text} for text in (sample, problem.sentences)
            ]
            assert merge == "natural" or not works[0] & works[1]
    assert places == {0, 1, 2}


def test_a_chapter_that_loses_its_opening_to_a_sample_is_still_a_section():
    merge = "natural-with-samples[words=40,outsiders=0]"
    for _, problem in problems([book("", ["Ann", "Bob"])], merge):
        chapters = [tuple(sentence.split()[1:4:2]) for sentence in problem.sentences]
        assert len(set(zip(chapters, problem.sections, strict=True))) == len(set(problem.sections))


def test_the_outsider_of_a_book_writes_its_language_and_is_not_one_of_its_authors():
    parts = [book("a", ["Ann", "Bob"]), book("b", ["Ann", "Cy"]), book("c", ["Dirk"], "der")]
    parts[2] = replace(parts[2], documents=(sb.Document("Dirk", "", ("Der Hund.",) * 40),))
    for made, _ in problems(parts, "natural-with-samples[words=30,candidates=main]"):
        assert {sample.author for sample in made.recipe.samples} - {"Ann", "Bob"} == {"Cy"}
        assert len(made.recipe.samples) == 2
    with pytest.raises(sb.InputError, match="the corpus has 0"):
        list(problems(parts[:1], "natural-with-samples"))


def test_a_merge_may_not_use_a_sentence_as_text_and_sample():
    class Leaky(sb.MergeStrategy):
        name = "leaky"

        def merge(self, corpus, rng):
            return sb.Layout(np.arange(30), samples={"Ann": np.array([0])})

    with pytest.raises(ContractError, match="sample of Ann"):
        apply_merge(Leaky(), book("", ["Ann", "Bob"]), 0)


def test_the_metrics_on_paper():
    truth = sb.Truth(np.repeat([0, 1, 2], [4, 3, 3]), 3, authors=("Ann", "Bob", "Cy"))
    labels = np.array([0, 0, 0, 1, 1, 2, 3, 2, 2, -1])
    answer = sb.Decomposition(labels, names=("Ann", "Out", None, "Bob"))
    assert apply_metric(NamingAccuracy(), truth, answer).value is None
    # Cy has no sample, so is rightly left unnamed.
    truth = replace(truth, candidates=("Out", "Bob", "Ann"))
    assert apply_metric(NamingAccuracy(), truth, answer).value == (3 + 1 + 2) / 10
    assert apply_metric(OutsiderShare(), truth, answer).value == 2 / 10


@pytest.mark.slow
def test_names_are_stored_rescored_and_rebuilt(db, tmp_path):
    corpus = write_corpus(tmp_path / "toy")
    sb.run(
        corpus=corpus,
        authors="Ann,Bob",
        merge="documents-with-samples[words=300]",
        decomposers="rolling-classifier",
        metrics="outsider-share",
        db=db,
        jobs=1,
    )
    sb.rescore("naming-accuracy", db=db)
    scores = sb.query("SELECT metric, value FROM results", db=db).set_index("metric")["value"]
    assert (scores["naming-accuracy"], scores["outsider-share"]) == (1, 0)
    assert len(sb.problem(1, db).samples) == 3
    for number in range(3):
        (corpus / "Cy" / f"{number}.txt").write_text(" ".join(sentences_by("Cy", 40, "edited")))
    with pytest.raises(sb.InputError, match="no longer has the text"):
        sb.problem(1, db)


@pytest.mark.parametrize("classifier", ["svm", "delta"])
@pytest.mark.slow
def test_the_rolling_classifier_finds_a_handover_to_within_a_step(classifier):
    samples = {name: sentences_by(name, 100, "sample") for name in ("Cy", "Bob", "Ann")}
    method = RollingClassifier(classifier=classifier, slice_words=360, overlap=315)
    text = sentences_by("Ann", 150) + sentences_by("Bob", 100)
    result = sb.decompose(text, None, method, samples=samples)
    names = [result.name_of(label) for label in result.labels]
    assert (names[:140], names[160:]) == (["Ann"] * 140, ["Bob"] * 90)
    assert sb.decompose(text, 1, method, samples=samples).labels.tolist() == [2] * 250
    # The usual slice is longer than this whole text.
    usual = sb.decompose(text, None, RollingClassifier(classifier=classifier), samples=samples)
    assert usual.labels.tolist()[:135] + usual.labels.tolist()[165:] == [2] * 135 + [1] * 85
