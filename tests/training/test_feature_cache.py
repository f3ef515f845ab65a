"""The cache of features, and the home of loaded models."""

import multiprocessing
import os
import signal
import time

import numpy as np
import pytest

import sudmad_bench as sb
from plugin_files import write_methods
from sudmad_bench.plugin.keeping import clock

SENTENCES = [f"Sentence {number}." for number in range(700)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


class Encoder:
    """Notes each sentence that it is given in a file, which other processes share."""

    def __init__(self, width=2, pause=0.0, dies_after=None):
        self.width, self.pause, self.dies_after = width, pause, dies_after

    def __call__(self, sentences):
        if self.dies_after is not None and len(self.asked()) >= self.dies_after:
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


def test_a_sentence_is_computed_once_for_a_key_and_a_function():
    encoder, odd = Encoder(), ["b", "", "b", "\ud800", "שלום"]
    for sentences in (odd, ["c", *odd[::-1]]):
        found = sb.cached(encoder, sentences, "key")
        assert found.dtype == np.float32 and np.array_equal(found, encoder.expected(sentences))
    assert len(encoder.asked()) == 5
    sb.cached(encoder, ["b"], "other")
    assert len(encoder.asked()) == 6
    assert sb.cached(lambda batch: [1] * len(batch), ["b"], "key").tolist() == [1]
    assert sb.cached(lambda batch: [2] * len(batch), ["b"], "key").tolist() == [2]


def test_the_clock_charges_every_user_what_the_rows_first_cost():
    def timed():
        started = clock()
        sb.cached(Encoder(pause=0.2), ["a", "b"], "key")
        return clock() - started

    assert timed() >= 0.2 and timed() >= 0.2 and len(Encoder().asked()) == 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_processes_share_the_work_and_one_that_is_killed_loses_little():
    assert in_processes(Encoder(dies_after=256)) == [-signal.SIGKILL]
    assert in_processes(*[Encoder(pause=0.1)] * 3) == [0, 0, 0]
    encoder = Encoder()
    assert np.array_equal(sb.cached(encoder, SENTENCES, "key"), encoder.expected(SENTENCES))
    assert sorted(encoder.asked()) == sorted(map(ascii, SENTENCES))


def test_the_cache_keeps_to_its_size_by_dropping_the_oldest(folder, monkeypatch):
    monkeypatch.setenv("SUDMAD_BENCH_CACHE_MB", "1")
    encoder = Encoder(width=2000)
    for start in range(0, 700, 20):
        sb.cached(encoder, SENTENCES[start : start + 20], "key")
    assert (folder / "cache.db").stat().st_size < 1.3 * 2**20
    sb.cached(encoder, [*SENTENCES[-50:], SENTENCES[0]], "key")
    assert encoder.asked()[700:] == [ascii(SENTENCES[0])]


@pytest.mark.parametrize("fault", ["damaged", "no folder", "off"])
def test_answers_are_right_without_a_cache(fault, folder, monkeypatch, capsys):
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
