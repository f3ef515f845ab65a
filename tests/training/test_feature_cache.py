"""The cache of features, and the home of loaded models."""

import contextlib
import functools
import multiprocessing
import os
import signal
import sqlite3
import time
from collections import defaultdict

import numpy as np
import pytest

import sudmad_bench as sb
from plugin_files import set_cut, write, write_methods
from sudmad_bench.store import features
from sudmad_bench.store.features import Reuse, clock
from synthetic import write_corpus
from training_data import write_levels

SENTENCES = [f"Sentence {number}." for number in range(700)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SUDMAD_BENCH_RUN", "")
    monkeypatch.setattr(features, "_usable", defaultdict(dict))
    return tmp_path / "cache"


@pytest.fixture
def one_run():
    """As in a worker, which takes its own run's rows unchecked."""
    features.join_run("first", "setting", Reuse.CHECK_SOME)


class Encoder:
    """Notes each sentence that it is given in a file, which other processes share."""

    def __init__(self, width=2, pause=0.0):
        self.width, self.pause = width, pause

    def __call__(self, sentences):
        if len(self.asked()) >= float(os.environ.get("DIES_AFTER", "inf")):
            os.kill(os.getpid(), signal.SIGKILL)
        with open("asked", "a") as log:  # noqa: PTH123
            log.write("".join(f"{sentence!a}\n" for sentence in sentences))
        time.sleep(self.pause)
        return self.expected(sentences)

    def expected(self, sentences):
        return np.array([[sum(map(ord, s))] * self.width for s in sentences], dtype=np.float32)

    def asked(self):
        with open("asked", "a+") as log:  # noqa: PTH123
            log.seek(0)
            return log.read().splitlines()


def in_processes(*encoders):
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=sb.cached, args=(one, SENTENCES, "key")) for one in encoders]
    for child in children:
        child.start()
    return [child.join() or child.exitcode for child in children]


def test_a_sentence_is_computed_once_for_a_key_and_a_function(one_run):
    encoder, odd = Encoder(), ["b", "", "b", "\ud800", "שלום"]
    for sentences in (odd, ["c", *odd[::-1]]):
        found = sb.cached(encoder, sentences, "key")
        assert found.dtype == np.float32 and np.array_equal(found, encoder.expected(sentences))
    assert len(encoder.asked()) == 5
    sb.cached(encoder, ["b"], "other")
    assert len(encoder.asked()) == 6
    assert sb.cached(lambda batch: [1] * len(batch), ["b"], "key").tolist() == [1]
    assert sb.cached(lambda batch: [2] * len(batch), ["b"], "key").tolist() == [2]


def test_the_clock_charges_every_user_what_the_rows_first_cost(one_run):
    def timed():
        started = clock()
        sb.cached(Encoder(pause=0.2), ["a", "b"], "key")
        return clock() - started

    assert timed() >= 0.2 and timed() >= 0.2 and len(Encoder().asked()) == 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_processes_share_the_work_and_one_that_is_killed_loses_little(one_run):
    encoder = Encoder(pause=0.1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIES_AFTER", "256")
        assert in_processes(encoder) == [-signal.SIGKILL]
    assert in_processes(*[encoder] * 3) == [0, 0, 0]
    assert np.array_equal(sb.cached(encoder, SENTENCES, "key"), encoder.expected(SENTENCES))
    assert sorted(encoder.asked()) == sorted(map(ascii, SENTENCES))


def test_the_cache_keeps_to_its_size_by_dropping_the_oldest(folder, monkeypatch, one_run):
    monkeypatch.setenv("SUDMAD_BENCH_CACHE_MB", "1")
    encoder = Encoder(width=2000)
    for start in range(0, 700, 20):
        sb.cached(encoder, SENTENCES[start : start + 20], "key")
    assert (folder / "cache.db").stat().st_size < 1.3 * 2**20
    sb.cached(encoder, [*SENTENCES[-50:], SENTENCES[0]], "key")
    assert encoder.asked()[700:] == [ascii(SENTENCES[0])]


@pytest.mark.parametrize("fault", ["damaged", "no folder", "off"])
def test_answers_are_right_without_a_cache(fault, folder, monkeypatch, capsys, one_run):
    if fault == "damaged":
        folder.mkdir()
        (folder / "cache.db").write_bytes(b"not a database" * 100)
    elif fault == "no folder":
        folder.write_text("")
    else:
        monkeypatch.setenv("SUDMAD_BENCH_CACHE_MB", "0")
    for _ in range(2):
        assert sb.cached(Encoder(), ["a"], "key").tolist() == [[97, 97]]
    assert len(Encoder().asked()) == 2
    assert capsys.readouterr().err.count("is not used") == (fault != "off")


def test_misuse_is_refused(monkeypatch):
    with pytest.raises(sb.InputError, match="a row for each of 2"):
        sb.cached(lambda batch: [1], ["a", "b"], "key")
    with pytest.raises(sb.InputError, match="lambda"):
        sb.loaded(lambda: 1)

    class Keeper(sb.Decomposer):
        def warm_up(self):
            self.model = 1

    with pytest.raises(AttributeError, match=r"sudmad_bench\.loaded"):
        Keeper().warm_up()
    monkeypatch.setenv("SUDMAD_BENCH_CACHE_MB", "lots")
    with pytest.raises(sb.InputError, match="whole number of megabytes"):
        sb.cached(Encoder(), ["a"], "key")


@pytest.mark.slow
def test_all_who_use_a_loaded_model_depend_on_its_file_and_none_on_the_cache(tmp_path, toy_corpus):
    body = (
        "cut = int(sb.loaded(Path.read_text, Path('cut.txt')))\nsb.cached(np.char.str_len, 'ab', 0)"
    )
    top = "from pathlib import Path\nimport numpy as np"
    plugins = [write_methods(tmp_path / f"{name}.py", top, **{name: body}) for name in "ab"]
    (tmp_path / "cut.txt").write_text("5")
    sb.run(corpus=toy_corpus, decomposers=["a", "b"], plugins=plugins, jobs=1, db="results.db")
    for used in sb.query("SELECT dependencies FROM methods", "results.db")["dependencies"]:
        assert "path:cut.txt" in used and "cache.db" not in used and "claims" not in used
    assert (tmp_path / "cache" / "cache.db").exists()


@pytest.mark.parametrize(
    ("reuse", "again"), [(Reuse.CHECK_SOME, 16), (Reuse.CHECK_ALL, 700), (Reuse.NEVER, 700)]
)
def test_another_run_checks_rows_once_before_it_uses_them(one_run, reuse, again):
    encoder = Encoder()
    sb.cached(encoder, SENTENCES, "key")
    features.join_run("second", "setting", reuse)
    for _ in range(2):
        assert np.array_equal(sb.cached(encoder, SENTENCES, "key"), encoder.expected(SENTENCES))
    assert len(encoder.asked()) == 700 + again


class Scaler:
    factor = 1

    def encode(self, batch):
        return [self.factor * len(sentence) for sentence in batch]


def test_a_setting_is_not_given_the_rows_of_one_that_set_the_model_otherwise():
    for factor in (1, 2, 1):
        features.join_run("first", f"factor={factor}", Reuse.CHECK_SOME)
        sb.loaded(Scaler).factor = factor
        assert sb.cached(sb.loaded(Scaler).encode, ["abc"], "key").tolist() == [3 * factor]


def test_rounding_is_no_change_and_neither_is_a_functions_own_count():
    asked = []

    def rounds(batch):
        asked.extend(batch)
        return [[1 + 1e-7 * len(batch), np.nan, 0] for _ in batch]

    first, second = (sb.cached(rounds, SENTENCES, "key") for _ in range(2))
    assert np.array_equal(first, second, equal_nan=True) and len(asked) == 700 + 16


# Each edit changes one row in 700, which a check of a few rows would miss.
NOTEBOOK = """
import functools, json, pathlib
import sudmad_bench as sb

RARE = "Sentence 1."
def helper(): return "Sentence 2."
def load(path): return json.loads(pathlib.Path(path).read_text())
def logged(function):
    @functools.wraps(function)
    def wrapper(batch): return function(batch)
    return wrapper
def marked(batch, *sentences): return [sentence in sentences for sentence in batch]

class Model:
    def __init__(self, word): self.word = word
    def encode(self, batch): return marked(batch, self.word)

def by_constant(batch): return marked(batch, RARE)
def by_helper(batch): return marked(batch, helper())
def by_default(batch, word="Sentence 3."): return marked(batch, word)
def by_file(batch): return marked(batch, load("word.json"))
@logged
def by_decorated(batch): return marked(batch, "Sentence 5.")
by_partial = functools.partial(by_default, word="Sentence 6.")
by_object = Model("Sentence 7.").encode
"""


WAYS = ["constant", "helper", "default", "file", "decorated", "partial", "object"]


@pytest.mark.parametrize(("row", "name"), list(enumerate(WAYS, 1)))
def test_rows_follow_an_edit_to_anything_that_the_function_uses(name, row, tmp_path):
    for now in (row, 600):
        write(tmp_path / "word.json", f'"Sentence {now if name == "file" else 0}."')
        exec(NOTEBOOK.replace(f"Sentence {row}.", f"Sentence {now}."), space := {"__name__": "nb"})
        assert np.flatnonzero(sb.cached(space[f"by_{name}"], SENTENCES, "key")).tolist() == [now]


def test_two_functions_under_one_decorator_have_rows_of_their_own(one_run):
    def timed(function):
        return lambda batch: function(batch)

    for decorate in (timed, np.vectorize, functools.partial):
        shorter = decorate(lambda text: np.char.str_len(text))
        longer = decorate(lambda text: np.char.str_len(text) + 1)
        assert [sb.cached(each, ["abc"], "key").item() for each in (shorter, longer)] == [3, 4]


def test_rows_follow_what_no_hook_sees(monkeypatch):
    def by_variable(batch):
        import os

        return [int(os.environ["VALUE"])] * len(batch)

    for value in (1, 2, 1):
        monkeypatch.setenv("VALUE", str(value))
        assert set(sb.cached(by_variable, SENTENCES, "key")) == {value}


RARE_ROW = "cut = int(sb.cached(compute, problem.sentences, 'key').argmax())"
ONE_ROW = """
import os, subprocess
from pathlib import Path
import numpy as np
TEXT = ''.join(file.read_text() for file in sorted(Path('texts').glob('*/*')))
LINES = list(filter(None, TEXT.splitlines()))
def load(path): return int(subprocess.check_output('cat ' + path + '*', shell=True))
def compute(batch):
    return [sentence == LINES[{}] for sentence in batch]
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("__import__('cut').CUT", [{}, {"db": "new.db"}]),
        ("int(Path('cut.txt').read_text())", [{}, {"db": "new.db"}]),
        ("sb.loaded(load, 'cut.txt')", [{}, {"db": "new.db"}]),
        ("int(os.environ['CUT'])", [{}, {"force": True}, {"db": "new.db", "force": True}]),
    ],
)
def test_a_run_never_stores_a_score_from_old_rows(tmp_path, monkeypatch, source, options):
    corpus = write_corpus(tmp_path / "texts", authors=["Ann", "Bob"], documents=1, sentences=400)
    plugin = write_methods(tmp_path / "m.py", ONE_ROW.format(source), m=RARE_ROW)
    study = {"corpus": corpus, "merge": "natural", "plugins": plugin, "decomposers": "m"}
    for cut, more in zip((100, 200, 300, 400), [{}, *options], strict=False):
        set_cut(tmp_path / "cut.py", cut)
        set_cut(tmp_path / "cut.txt", cut)
        monkeypatch.setenv("CUT", str(cut))
        results = sb.run(study, **{"db": "r.db", "jobs": 1} | more)
        assert results[results.metric == "purity"].value.item() == (400 + cut) / 800


def test_a_damaged_item_counts_as_missing(folder, one_run):
    encoder = Encoder()
    sb.cached(encoder, ["a", "b"], "key")
    cut_short(folder)
    assert sb.cached(encoder, ["a", "b"], "key").tolist() == [[97, 97], [98, 98]]
    assert len(encoder.asked()) == 4


@pytest.mark.slow
def test_a_model_comes_from_the_cache_unless_it_is_truncated(folder, workspace, checked):
    def trains(part):
        command = ["run", "--corpus", "test", "--train", "train", "-d", "trained-changes"]
        return "Trained 1 model" in checked(*command, "--part", part, "-j", 1).err

    write_levels(workspace / "test", 3, easy=2)
    assert trains("easy/problem-1") and not trains("easy/problem-2")
    cut_short(folder)
    assert trains("easy/problem-3")


def cut_short(folder):
    with contextlib.closing(sqlite3.connect(folder / "cache.db")) as cache, cache:
        cache.execute("UPDATE items SET value = substr(value, 1, length(value) - 3)")
