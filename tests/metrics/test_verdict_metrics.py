import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, f1_score, roc_auc_score

import sudmad_bench as sb
from sudmad_metrics.guests import GuestF1, GuestScore, WronglyDivided
from sudmad_metrics.names import WronglyNamed
from sudmad_metrics.verdicts import CollaborationsFound, FalseAlarms, SeveralBrier

METRICS = ["several-auc", "several-brier", "collaborations-found", "false-alarms"]


def truth(*labels):
    return sb.Truth(np.array(labels), len(set(labels)))


def test_guest_f1_is_scikit_learns_for_the_smaller_group():
    rng = np.random.default_rng(0)
    for _ in range(100):
        true, marked = (rng.permutation(21) < rng.integers(1, 11) for _ in range(2))
        labels = np.where(marked, rng.integers(1, 3, 21), 5)
        expected = f1_score(true, marked)
        assert GuestF1().score(truth(*~true * 1), labels) == pytest.approx(expected)
        withdrawn = np.where(marked & (rng.random(21) < 0.3), sb.UNASSIGNED, labels)
        assert GuestF1().score(truth(*true * 1), withdrawn) <= expected
    assert GuestF1().score(truth(0, 0, 1), np.array([4, 4, 4])) == 0
    assert GuestF1().score(truth(0, 0, 0), np.array([0, 0, 1])) is None


@pytest.mark.parametrize(
    ("true", "labels", "score", "divided"),
    [
        ([0, 0, 0, 0], [3, 3, 3, 3], 1, 0),
        ([0, 0, 0, 0], [3, 3, 3, 0], 0, 1),
        ([0, 0, 0, 0], [-1, -1, -1, -1], 0, 1),
        ([0, 0, 0, 1], [3, 3, 3, 3], 0, None),
        ([0, 0, 0, 1], [3, 3, 5, 5], 2 / 3, None),
    ],
)
def test_the_guest_score_is_the_f1_or_the_lack_of_a_false_alarm(true, labels, score, divided):
    assert GuestScore().score(truth(*true), np.array(labels)) == pytest.approx(score)
    assert WronglyDivided().score(truth(*true), np.array(labels)) == divided


def test_only_another_writers_name_is_a_wrong_name():
    true = sb.Truth(np.array([0, 0, 0, 1, 1]), 2, authors=("A", "B"), candidates=("A", "C"))
    answer = sb.Decomposition(np.array([0, 1, -1, 0, 2]), names=("A", "C", None))
    assert WronglyNamed().judge(true, answer) == 2 / 5
    assert WronglyNamed().judge(truth(0, 0, 0, 1, 1), answer) is None


@pytest.mark.parametrize(
    ("labels", "verdict", "said", "p"),
    [
        ([0, 1], None, 1, 1),
        ([0, 0], None, 0, 0),
        ([0, 1], "undecided", 0, 0.5),
        ([0, 1], "one", 0, 0),
    ],
)
def test_a_verdict_counts_before_the_labels(labels, verdict, said, p):
    answer = sb.Decomposition(np.array(labels), verdict=verdict)
    assert CollaborationsFound().judge(truth(0, 1), answer) == said
    assert FalseAlarms().judge(truth(0, 0), answer) == said
    assert SeveralBrier().judge(truth(0, 0), answer) == p**2
    assert CollaborationsFound().judge(truth(0, 0), answer) is None
    assert FalseAlarms().judge(truth(0, 1), answer) is None


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_leaderboards_give_scikit_learns_auc_and_brier_score(db, tmp_path):
    rng = np.random.default_rng(0)
    several = np.arange(14) % 3 > 0
    p = np.round(rng.random(14) * 0.7 + 0.3 * several, 1) * 1e-3
    (tmp_path / "book.txt").write_text("".join(f"Book {n}.\n" for n in range(14) for _ in "ab"))
    section = '{{ author = "{0}{1}", lines = [{2}, {2}] }}'.format
    (tmp_path / "books.toml").write_text(
        "".join(
            f'[b{n}]\nfile = "book.txt"\n'
            f"sections = [{section('A', n, 2 * n + 1)}, {section('AB'[int(two)], n, 2 * n + 2)}]\n"
            for n, two in enumerate(several)
        )
    )

    def rated(sentences, gives_up_on=-1):
        number = int(sentences[0][5:-1])
        assert number != gives_up_on
        return sb.Decomposition([0, p[number] > 6e-4], p_several=p[number])

    def flaky(sentences):
        return rated(sentences, gives_up_on=3)

    rated.estimates_count = flaky.estimates_count = True
    study = {"corpus": tmp_path / "books.toml", "withhold_count": True, "metrics": METRICS}
    sb.run(study, db, decomposers=[rated, flaky, "one-author"], jobs=1)
    board = sb.leaderboard(db, metric=METRICS).set_index(["method", "metric"])
    expected = [roc_auc_score(several, p), brier_score_loss(several, p)]
    expected += [(p[several] > 6e-4).mean(), (p[~several] > 6e-4).mean()]
    assert board.loc["rated"].loc[METRICS, "mean"].tolist() == pytest.approx(expected)
    assert board.loc["rated"].loc[METRICS, "problems"].tolist() == [14, 14, 9, 5]
    assert board.loc["rated"].loc[METRICS, "one_author"].tolist() == pytest.approx(
        [0.5, 9 / 14, 0, 0]
    )
    auc = board.xs("several-auc", level="metric")
    assert 0 <= auc.ci_low["rated"] < expected[0] < auc.ci_high["rated"] <= 1
    assert auc["mean"]["one-author"] == 0.5 and auc["mean"]["flaky"] == 0
    found = sb.compare("rated", "one-author", db, metric="several-auc")
    assert found.difference.item() == pytest.approx(expected[0] - 0.5)
