from itertools import pairwise

import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.testing.texts import sample_corpus
from sudmad_bench.text.tokens import tokenize
from sudmad_decomposers.style_hmm.features import find_features, spell_features
from sudmad_decomposers.style_hmm.held_out import held_out_scores
from sudmad_decomposers.style_hmm.labelling import SMOOTHING, SentenceHmm
from sudmad_decomposers.style_hmm.method import StyleHmm
from sudmad_decomposers.style_hmm.text import Text

SENTENCES = tuple(sample_corpus(3, 2, 100).sentences)


@pytest.mark.parametrize("pairs", [True, False])
def test_a_feature_is_spelt_as_the_sentences_that_have_it_spell_it(pairs):
    sentences = [*SENTENCES[:40], "Oh, oh!", "Oh, no."]
    features = find_features(sentences, pairs)
    style, names = features.style, spell_features(features.tokens, pairs)
    assert len(set(names)) == style.shape[1]
    assert ("(start) Oh" in names) == pairs
    for row, sentence in zip(style.toarray(), sentences, strict=True):
        tokens = tokenize(sentence, punctuation=True)
        written = {*tokens, *map(" ".join, pairwise(["(start)", *tokens, "(end)"]))}
        assert set(names[row > 0]) == written & set(names)


def test_the_weights_add_up_to_the_labelling_models_lead_over_the_runner_up():
    method, problem = StyleHmm(), sb.Problem(SENTENCES, 3)
    shares = np.random.default_rng(0).dirichlet([3, 3, 3], len(SENTENCES))
    answer = sb.Decomposition(np.repeat([0, 1, 2], 200), probabilities=shares)
    model = SentenceHmm(Text.of(problem, method))
    style, windows = model.text.features.style, (model.starts, model.stops)
    scores = held_out_scores(
        style.indptr, style.indices, model.weights, model.lengths, shares, *windows, SMOOTHING
    )
    passages = [range(200), range(250, 251), range(590, 600)]
    for own, reason in enumerate(method.give_reasons(problem, answer, passages, 0)):
        chances, totals = (each[passages[own]].sum(axis=0) for each in (shares, scores))
        assert reason.runner_up == next(at for at in (-chances).argsort() if at != own)
        lead = totals[own] - totals[reason.runner_up]
        assert sum(reason.features.values()) == pytest.approx(lead, abs=0.01)


def test_a_planted_habit_weighs_most_and_documents_get_no_reason():
    text = (*(f"Whilst {each}" for each in SENTENCES[:50]), *SENTENCES[:50], "")
    labels = np.repeat([0, 1], [50, 51])
    answer = sb.Decomposition(labels, probabilities=np.eye(2)[labels])
    method = StyleHmm(word_pairs=False)
    first, empty = method.give_reasons(sb.Problem(text, 2), answer, [range(50), range(100, 101)], 0)
    assert max(first.features, key=first.features.get) == "Whilst"
    assert empty.features == {}
    whole = sb.Problem(text, 2, documents=tuple(labels))
    assert method.give_reasons(whole, answer, [range(50)], 0) == [None]
