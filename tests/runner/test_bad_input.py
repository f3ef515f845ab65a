import pytest

import sudmad_bench as sb
from postgres import free_port


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"decomposers": "sequential-du"}, "Did you mean 'sequential-ud'"),
        ({"decomposers": "sequential-ud[min_rum=3]"}, "Did you mean 'min_run'"),
        ({"decomposers": "sequential-ud[min_run=abc]"}, "'min_run' cannot be 'abc'"),
        ({"decomposers": "sequential-ud[min_run=3,-1]"}, "'min_run' cannot be -1"),
        ({"decomposers": "sequential-ud[min_run=true]"}, "'min_run' cannot be True"),
        ({"decomposers": "sequential-ud-refined[threshold=NaN]"}, "finite"),
        ({"decomposers": "sequential-ud[min_run=3"}, "Cannot read"),
        ({"decomposers": "sequential-ud[3]"}, "Cannot read"),
        ({"decomposers": [3]}, "not a decomposer"),
        ({"decomposers": [lambda sentences: [0], lambda sentences: [1]]}, "Two different"),
        ({"decomposers": [lambda text: [0]]}, "Cannot supply the argument 'text'"),
        ({"merge": "unifrom"}, "Did you mean 'uniform'"),
        ({"merge": "articles[articles=50]"}, "Ann has 3"),
        ({"metrics": "purty"}, "Did you mean 'purity'"),
        ({"corpus": "bibel"}, "Did you mean 'bible'"),
        ({"authors": "Ann,Bobb"}, "Did you mean 'Bob'"),
        ({"authors": "Ann,ann"}, "named once"),
        ({"group_size": 4}, "Groups of 4"),
        ({"repeats": 0}, "'repeats'"),
        ({"repeets": 2}, "Did you mean 'repeats'"),
        ({"repeats": 10**9}, "limit is 1,000,000"),
        ({"plugins": "absent.py"}, "Cannot read the plugin"),
        ({"timeout": 0}, "time-out"),
        ({"memory_limit": "lots"}, "memory limit"),
    ],
)
def test_it_is_refused_before_the_database_is_made(toy_corpus, tmp_path, settings, message):
    with pytest.raises(sb.InputError, match=message):
        sb.run(**{"corpus": toy_corpus, "decomposers": "random"} | settings, db=tmp_path / "r.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_command_gives_one_message_and_leaves_the_database_alone(checked, toy_corpus, tmp_path):
    checked("run", "--corpus", toy_corpus, "-d", "random")
    before = (tmp_path / "sudmad-bench.db").read_bytes()
    (tmp_path / "bad.toml").write_text('corpus = "bible-en"\nrepeats = [')
    (tmp_path / "empty" / "Ann").mkdir(parents=True)
    (tmp_path / "empty" / "Ann" / "1.txt").touch()
    for arguments, message in [
        (["run", "bad.toml"], "bad.toml is not valid TOML"),
        (["run", "quik"], "Did you mean 'quick'"),
        (["run", "--corpus", "empty"], "empty/Ann/1.txt is empty"),
        (["leaderboard", "--metric", "purty"], "Did you mean 'purity'"),
        (["compare", "random", "randon"], "Did you mean 'random'"),
        (["show", "99"], "no trial 99"),
        (["sql", "DELETE FROM trials"], "read-only"),
    ]:
        done = checked(*arguments, status=2)
        assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout
    assert (tmp_path / "sudmad-bench.db").read_bytes() == before


def test_an_unreachable_database_is_named_without_its_password(toy_corpus, tmp_path):
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    for db in (f"postgresql://me:hunter2@127.0.0.1:{free_port()}/x", tmp_path / "absent" / "r.db"):
        with pytest.raises(sb.InputError, match="Cannot reach the database") as refusal:
            sb.run(corpus=toy_corpus, decomposers="random", db=db)
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("sentences", "count", "message"),
    [
        (["One.", "Two."], 3, "more authors"),
        ([], 2, "no sentences"),
        ({"a": "One."}, 1, "not a dict"),
        ("One text.", 2, "list of sentences"),
        (["One.", None], 2, "index 1"),
        (["One."], 0, "1 or more"),
        (["One."], None, "must be told"),
    ],
)
def test_decompose_names_the_cause(sentences, count, message):
    with pytest.raises(sb.InputError, match=message):
        sb.decompose(sentences, count, "sequential-ud")
