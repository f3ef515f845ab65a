import numpy as np
import pytest

import sudmad_bench as sb
from synthetic import sentences_by

TEXT = sentences_by("Ann", 300) + sentences_by("Bob", 150)


def samples(*names):
    return {name: sentences_by(name, 280, "sample") for name in names}


def names_of(result):
    return [result.name_of(label) for label in result.labels]


@pytest.mark.parametrize(
    ("candidates", "second"), [(("Cy", "Bob", "Ann"), "Bob"), (("Ann", "Cy"), None)]
)
@pytest.mark.parametrize("count", [None, 2])
def test_each_part_gets_its_writer_s_name_or_none(candidates, second, count):
    result = sb.decompose(TEXT, count, samples=samples(*candidates))
    names = names_of(result)
    assert (names[:295], names[305:]) == (["Ann"] * 295, [second] * 145)
    assert "Ann 9" in result.grounds[-1]


@pytest.mark.parametrize("count", [None, 1])
def test_a_text_by_one_author_is_named_whole(count):
    assert set(names_of(sb.decompose(TEXT[:300], count, samples=samples("Bob", "Ann")))) == {"Ann"}
    assert not any(sb.decompose(TEXT[:300], count, samples=samples("Bob", "Cy")).names)


@pytest.mark.parametrize("pair", [(0, 1), (1, 2), (0, 2)])
def test_known_passages_decide_which_two_of_three_styles_are_one_writer_s(pair):
    text = [sentence for name in ("Ann", "Bob", "Cy") for sentence in sentences_by(name, 200)]
    writers = ["Pair" if part in pair else "Other" for part in range(3)]
    known = [writers[at // 200] if 70 <= at % 200 < 130 else None for at in range(600)]
    result = sb.decompose(text, 2, known=known)
    assert np.mean(np.array(names_of(result)) == np.repeat(writers, 200)) > 0.95
    assert not any("contradicted" in warning for warning in result.warnings)


@pytest.mark.parametrize("count", [None, 3])
def test_one_document_among_many_goes_to_its_candidate(count):
    writers = ["Ann"] * 12 + ["Bob"] * 8 + ["Cy"]
    documents = [sentences_by(name, 120, at) for at, name in enumerate(writers)]
    result = sb.cluster(documents, count, samples=samples("Di", "Cy", "Bob", "Ann"))
    assert names_of(result) == writers
    assert result.probabilities.sum(axis=1) == pytest.approx(1)
