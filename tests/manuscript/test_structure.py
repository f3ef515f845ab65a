import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_bench.text.sentences import split_paragraphs

SENTENCES = ["One.", "Two.", "Three.", "Four."]


def test_a_function_is_given_sections_and_paragraphs_numbered_from_zero():
    def by_structure(sections, paragraphs):
        assert paragraphs == (0, 1, 1, 2)
        return sections

    result = sb.decompose(
        SENTENCES,
        3,
        by_structure,
        sections=["I", "I", "II", "I"],
        paragraphs=np.array([5, 7, 7, 9]),
    )
    assert result.labels.tolist() == [0, 0, 1, 2]


def test_a_functions_own_parameter_called_sections_stays_its_own():
    def equal_parts(sentences, sections=2):
        return np.arange(len(sentences)) * sections // len(sentences)

    result = sb.decompose(SENTENCES, 2, equal_parts, sections=[0, 1, 1, 1])
    assert result.labels.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("sections", [[0, 2], "auto", 4])
def test_sections_need_a_value_a_sentence(sections):
    with pytest.raises(sb.InputError, match="each of the 4 sentences"):
        sb.decompose(SENTENCES, 1, "one-author", sections=sections)


def test_plain_text_is_split_by_paragraph():
    text = "One. Two\nmore.\n\n* * *\n\nThree."
    assert split_paragraphs(text) == [["One.", "Two more."], ["Three."]]
    assert split_paragraphs(text, lines=True) == [["One. Two", "more."], ["* * *"], ["Three."]]
