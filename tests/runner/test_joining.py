"""Selecting problems, joining a stored experiment, and withdrawing trials from one."""

import json
import shutil
from pathlib import Path

import pytest

import sudmad_bench as sb
from stored import rows
from sudmad_bench.experiment.training import TrainingSet
from sudmad_bench.plugin.registry import Registry
from synthetic import write_corpus

pytestmark = pytest.mark.slow

LOADER = """
import sudmad_bench as sb

def document(author, size, word):
    return sb.Document(author, word, tuple(f"{author} {word} {n}." for n in range(size)))

SAMPLES = (document("Ann", 2, "sample"), document("Cy", 3, "sample"))

class Tracks(sb.CorpusLoader):
    name = "tracks"

    def load(self, paths):
        return [
            sb.Corpus(
                (document("Ann", 4, track + language), document("Bob", 5, track + language)),
                f"{track}/{language}/1",
                track=track,
                language=language,
                genre=paths[0].read_text(),
                samples=SAMPLES * (track == "b"),
            )
            for track in "ab"
            for language in ("de", "en", "ja")
        ]

@sb.hookimpl
def sudmad_corpus_loaders():
    return [Tracks]
"""
SUITE = {
    "name": "suite",
    "corpus": "tracks",
    "plugins": ["loader.py"],
    "decomposers": ["one-author"],
    "problems": [{"track": "a"}, {"track": "b", "withhold_count": True}],
}
HELD = "SELECT DISTINCT trial_id, method, problem_id FROM results WHERE experiment = 'study'"


@pytest.fixture
def tracks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loader.py").write_text(LOADER)
    Path("genre.txt").write_text("novel")
    Path("corpora.toml").write_text('[tracks]\npath = "genre.txt"\nloader = "tracks"')


@pytest.fixture(scope="module")
def stored_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    settings = {"group_size": 2, "repeats": 2, "seed": 7, "metrics": "cohen-kappa", "by": "authors"}
    corpus = write_corpus(folder / "texts", documents=1)
    methods = ["one-author", "random"]
    sb.run(settings, folder / "r.db", name="study", corpus=corpus, decomposers=methods, jobs=1)
    return folder


@pytest.fixture
def study(stored_study, tmp_path, monkeypatch):
    """A database in which two methods have met three pairs of authors twice."""
    monkeypatch.chdir(tmp_path)
    return shutil.copy(stored_study / "r.db", "sudmad-bench.db")


def held(db):
    return sorted(rows(db, HELD))


def test_tracks_and_languages_narrow_a_suite_and_the_rest_can_follow(tracks, db, capsys):
    columns = ["part", "track", "language", "genre", "count_given"]
    first = sb.run(SUITE, db, track="B", language=["DE,ja"], jobs=1)
    assert first[columns].drop_duplicates().values.tolist() == [
        ["b/de/1", "b", "de", "novel", 0],
        ["b/ja/1", "b", "ja", "novel", 0],
    ]
    assert sorted(sb.problem(first.problem_id[0], db).samples.values()) == [
        (("Ann sample 0.", "Ann sample 1."),),
        (("Cy sample 0.", "Cy sample 1.", "Cy sample 2."),),
    ]
    Path("genre.txt").write_text("essay")
    whole = sb.run(SUITE, db, jobs=1)
    assert "4 trials computed, 2 reused" in (said := capsys.readouterr().err)
    assert "from 2 to 6 problems" in said and not rows(db, "SELECT * FROM displaced_trials")
    assert set(whole.genre) == {"essay"} and whole.count_given.eq(whole.track == "a").all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"track": "c"}, "Unknown track 'c'. Choose from: a, b"),
        ({"track": ["a", "c"]}, "Unknown track 'c'. Choose from: a, b"),
        ({"language": "ger"}, "Unknown language 'ger'. Choose from: de, en, ja"),
        ({"parts": "a", "track": "b"}, "No problem has"),
    ],
)
def test_a_selection_of_nothing_is_refused(tracks, settings, message):
    with pytest.raises(sb.InputError, match=message):
        sb.run(SUITE, "r.db", **settings)
    assert not Path("r.db").exists()


def test_a_model_learns_from_a_whole_track_and_not_from_the_problems_own_kind(tracks):
    training = TrainingSet("tracks[allow_overlap=true]", Registry.discover(["loader.py"]))
    split = training.split_for(training.corpus)
    learnt = [[each.part for each in split.select(part, ()).recipes] for part in range(6)]
    assert learnt == [[0, 1, 2]] * 3 + [[3, 4, 5]] * 3


def test_a_method_joins_on_exactly_the_stored_problems(study, stored_study, checked):
    def halves(sentences):
        return [2 * n // len(sentences) for n in range(len(sentences))]

    sb.withdraw("study", authors="Cy,ann", repetition=1)
    before = held(study)
    joined = sb.run(join="study", decomposers=[halves], jobs=1)
    assert sorted(set(joined.problem_id)) == sorted({problem for *_, problem in before})
    assert joined.problem_id.nunique() == 5 and "cohen-kappa" in set(joined.metric)
    assert set(before) < set(held(study))
    assert len(rows(study, "SELECT DISTINCT problem_id, seed FROM results")) == 5

    # The trials are those that the first command makes, wherever the corpus is now.
    shutil.copytree(stored_study / "texts", "moved")
    again = ["run", "--experiment", "study", "-d", "random", "--corpus", "texts=moved"]
    done = checked(*again, "--format", "json")
    assert "0 trials computed, 5 reused" in done.err
    assert len({row["authors"] for row in json.loads(done.out)}) == 3
    Path("moved/Bob/0.txt").write_text("Another text. Quite another.")
    assert "no longer has the text" in checked(*again, status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--name study -d random", "--experiment study in place of --name"),
        ("--name study --repeats 5 --group-size 2 --dry-run", "--experiment study in place"),
        ("--experiment study", "Name the methods"),
        ("--experiment stdy -d random", "Did you mean 'study'"),
        ("--experiment study -d random --repeats 3", "leave out repeats"),
        ("--experiment study -d random --corpus bible-en", "only says where"),
        ("--experiment study -d random --track hands", "Unknown track"),
        ("quick --experiment study", "any suite"),
    ],
)
def test_a_run_that_would_change_the_problems_by_accident_is_refused(
    study, checked, arguments, message
):
    before = rows(study, "SELECT * FROM runs")
    assert message in checked("run", *arguments.split(), status=2).err
    assert rows(study, "SELECT * FROM runs") == before


def test_the_default_suite_adds_only_what_is_asked_for(checked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = ["run", "--name", "own", "-d", "one-author", "-j", "1"]
    checked(*own, "--authors", "Jer,Eze", "--repeats", "1")
    for more in ("--authors Jer,Eze --repeats 2", "--authors Job,Prov --repeats 1"):
        assert "from 1 to 2 problems" in checked(*own, *more.split(), "--dry-run").err
    assert "--experiment own" in checked(*own, "--repeats", "1", status=2).err


def test_withdrawn_trials_leave_every_figure_and_can_come_back(study, checked):
    before, everything = held(study), sb.query("SELECT * FROM results ORDER BY trial_id, metric")
    said = checked("withdraw", "--experiment", "study", "-d", "Random").err
    assert "Withdrew 6 trials on 6 problems" in said
    assert set(sb.leaderboard(experiment="study").method) == {"one-author"}
    assert len(sb.withdraw("study", authors=["Ann,Bob", "Bob, Cy"], repetition=0)) == 2
    assert len(held(study)) == 4 and len(rows(study, "SELECT * FROM displaced_trials")) == 8
    assert len(sb.withdraw("study", method="one-author", undo=True)) == 2
    checked("withdraw", "--experiment", "study", "--undo")
    assert held(study) == before and not rows(study, "SELECT * FROM displaced_trials")
    assert sb.query("SELECT * FROM results ORDER BY trial_id, metric").equals(everything)


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({}, "Say which trials"),
        ({"method": ["random", "randm"]}, "Did you mean 'random'"),
        ({"methods": "random"}, "Did you mean 'method'"),
        ({"trial": 1, "problem": 6}, "No trial in study matches every option"),
        ({"undo": True}, "No trial"),
    ],
)
def test_a_mistaken_withdrawal_changes_nothing(study, filters, message):
    with pytest.raises(sb.InputError, match=message):
        sb.withdraw("study", **filters)
    assert len(held(study)) == 12


def test_an_outdated_trial_is_not_put_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = write_corpus(tmp_path / "texts", authors=["Ann", "Bob"], documents=1)
    sb.run(name="study", corpus=corpus, decomposers="random", jobs=1)
    sb.withdraw("study", method="random")
    (corpus / "Ann" / "0.txt").write_text("Another text. Quite another.")
    sb.run(name="study", corpus=corpus, decomposers="one-author", jobs=1)
    assert sb.withdraw("study", undo=True) == []
    assert [method for _, method, _ in held(None)] == ["one-author"]


def test_a_merge_follows_the_last_withdrawal_or_its_undoing(study, db, checked):
    def methods_after_merging(source, target):
        checked("db", "merge", source, "--db", target)
        assert rows(target, "SELECT count(*) FROM trials") == [(12,)]
        return sorted(method for _, method, _ in held(target))

    fewer, both = ["one-author"] * 6, ["one-author"] * 6 + ["random"] * 6
    assert methods_after_merging(study, db) == both
    sb.withdraw("study", db, method="random")
    assert methods_after_merging(study, db) == fewer
    assert methods_after_merging(db, "backup.db") == methods_after_merging(db, study) == fewer
    assert len(sb.withdraw("study", "backup.db", undo=True)) == 6
    assert methods_after_merging(db, "backup.db") == both
    assert methods_after_merging("backup.db", db) == methods_after_merging(study, db) == both
    assert not rows(db, "SELECT * FROM displaced_trials")
