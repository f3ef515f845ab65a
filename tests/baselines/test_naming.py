import numpy as np
import pytest

import sudmad_bench as sb
from sudmad_decomposers.shared.naming import Candidates, pair_features
from sudmad_decomposers.shared.profiles import profiles_of
from synthetic import sentences_by

TEXT = tuple(sentences_by("Ann", 400) + sentences_by("Bob", 200))
LABELS = np.repeat([2, 0], [400, 200])


def writings(*names):
    return {name: (tuple(sentences_by(name, 280, "sample")),) for name in names}


@pytest.mark.parametrize(
    ("candidates", "names"),
    [
        (("Cy", "Bob", "Ann"), ("Bob", None, "Ann")),
        (("Ann",), (None, None, "Ann")),
        (("Cy", "Ann"), (None, None, "Ann")),
        (("Cy",), (None, None, None)),
    ],
)
def test_a_group_gets_its_writer_s_name_or_none(candidates, names):
    assert (
        Candidates.of(sb.Problem(TEXT, samples=writings(*candidates))).name(LABELS).names == names
    )


def test_the_true_division_suits_the_samples_best():
    candidates = Candidates.of(sb.Problem(TEXT, samples=writings("Ann", "Bob")))
    wrong = (np.zeros(600, dtype=int), np.arange(600) % 2, np.arange(600) // 200)
    assert all(candidates.name(w).evidence < candidates.name(LABELS).evidence for w in wrong)


def test_a_background_writer_is_a_rival_who_gets_nothing():
    given = {"samples": writings("Cy", "Ann"), "background": writings("Bob", "Di", "Ann")}
    assert Candidates.of(sb.Problem(TEXT, **given)).name(LABELS).names == (None, None, "Ann")


def test_a_known_passage_outweighs_a_sample():
    known = (None,) * 590 + ("Ann",) * 10
    problem = sb.Problem(TEXT, samples=writings("Ann"), known=known)
    assert Candidates.of(problem).name(LABELS).names == ("Ann", None, None)


@pytest.mark.parametrize("size", [100, 300, 3000])
def test_texts_that_differ_by_chance_are_at_no_distance_whatever_their_length(size):
    profiles = profiles_of([sentences_by("Ann", size, salt) for salt in range(8)])
    totals = np.array([text.sum(axis=0) for text in profiles.texts])
    net, gross = (d[np.triu_indices(8, 1)].mean() for d in profiles.distances(totals, totals))
    assert abs(net) < 0.25 * gross


def test_the_leads_are_projections_and_a_cosine():
    group, rival, writer, other = points = np.random.default_rng(1).normal(size=(4, 30))
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    groups, writers = group - rival, writer - other
    assert pair_features(squares, squares, 2, 2)[0, 0, 3:6] == pytest.approx(
        [
            (2 * writer - group - rival) @ groups / (groups @ groups),
            (2 * group - writer - other) @ writers / (writers @ writers),
            groups @ writers / np.linalg.norm(groups) / np.linalg.norm(writers),
        ]
    )


def test_an_edition_s_quotation_marks_and_dashes_change_nothing():
    def naming(opening, dash):
        sample = tuple(f"{opening}{s.replace(' ', dash, 1)}" for s in sentences_by("Ann", 200, 1))
        return Candidates.of(sb.Problem(TEXT, samples={"Ann": (sample,)})).name(LABELS)

    assert naming("“", "—") == naming('"', " -- ")


@pytest.mark.parametrize("text", [("…",), ("Yes.", "…")])
def test_a_sample_with_no_words_names_nobody(text):
    problem = sb.Problem(text, samples={"Ann": (("…",),)})
    assert not any(Candidates.of(problem).name(np.arange(len(text))).names)
