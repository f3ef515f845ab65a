import random
import sys
from collections import Counter

import pytest

from sudmad_bench.text.counts import count_tokens
from sudmad_bench.text.tokens import tokenize

AWKWARD = (
    "aAbB1  _.'İıΣσςßé\u0301\u0327אבָּ־׃कि्।猫かー、\u3099ที่"
    "한\u1100\u1161\u00ad\u200b\u200d\ufe0f😀𠀀\ud800\0\n"
)


def assert_counts_match_tokenize(sentences, **options):
    counts = count_tokens(sentences, **options)
    expected = [tokenize(sentence, **options) for sentence in sentences]
    assert counts.vocabulary == list(dict.fromkeys(token for row in expected for token in row))
    matrix = counts.matrix
    assert matrix.shape == (len(sentences), len(counts.vocabulary))
    for tokens, start, stop in zip(expected, matrix.indptr, matrix.indptr[1:], strict=False):
        columns = matrix.indices[start:stop].tolist()
        assert columns == sorted(set(columns))
        found = zip(columns, matrix.data[start:stop], strict=True)
        assert {counts.vocabulary[column]: count for column, count in found} == Counter(tokens)


def test_a_case_worked_on_paper():
    counts = count_tokens(["To be, or not to be", "", "Be"], lowercase=True)
    assert counts.vocabulary == ["to", "be", "or", "not"]
    assert counts.matrix.toarray().tolist() == [[2, 2, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0]]


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("punctuation", [False, True])
def test_random_text_in_mixed_scripts(lowercase, punctuation):
    rng = random.Random(0)
    for n_sentences in [0, 1, 1, 2, 3, 5, 2000]:
        sentences = ["".join(rng.choices(AWKWARD, k=rng.randrange(25))) for _ in range(n_sentences)]
        assert_counts_match_tokenize(sentences, lowercase=lowercase, punctuation=punctuation)


@pytest.mark.slow
def test_every_code_point_beside_a_letter_and_a_han_character():
    # Planes 4 to 13 are unassigned, and 15 and 16 are private.
    codes = [*range(0x40000), *range(0xE0000, 0xE1000), sys.maxunicode]
    pieces = [f"a{chr(code)}猫{chr(code)}" for code in codes]
    sentences = ["".join(pieces[start : start + 500]) for start in range(0, len(pieces), 500)]
    assert_counts_match_tokenize(sentences, punctuation=True)


def test_sentences_without_tokens():
    assert_counts_match_tokenize(["", " ", "?"], lowercase=True)
