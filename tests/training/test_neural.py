"""The methods that need an encoder. Loading one is slow, so one test does all that needs it."""

import contextlib
import sqlite3
import sys

import numpy as np
import pytest

import sudmad_bench as sb
from lessons import write_levels
from plugin_files import write
from sudmad_bench.testing import cases, watching
from sudmad_decomposers import EmbeddingClusters, TrainedAuthors, TrainedChanges
from sudmad_decomposers.shared.encoder import Encoder

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SUBJECTS = {
    "cook": "bread soup butter cheese onions garlic pastry noodles pepper honey rice salad",
    "astronomer": "Mars Saturn comets galaxy Jupiter nebula orbits Venus Pluto stars moons Io",
}


def text(words, runs):
    """No telling word comes twice, so only meaning joins two sentences."""
    left = {author: iter(own) for author, own in words.items()}
    authors = [author for author, length in runs for _ in range(length)]
    names, labels = np.unique(authors, return_inverse=True)
    sentences = tuple(f"About {next(left[author])}." for author in authors)
    return sb.Example(sb.Problem(sentences, 2), labels, tuple(names.tolist()))


def test_a_real_encoder_serves_every_method_and_embeds_a_sentence_once(tmp_path, monkeypatch):
    pytest.importorskip("sentence_transformers", reason="the neural extra is not installed")
    monkeypatch.setenv("SUDMAD_BENCH_CACHE", str(tmp_path))

    def embedded():
        with contextlib.closing(sqlite3.connect(tmp_path / "cache.db")) as db:
            return db.execute("SELECT max(rowid) FROM items").fetchone()[0]

    unseen = {
        "cook": ["pizza", "sausages", "yoghurt", "pancakes", "bacon", "pasta"],
        "astronomer": ["Neptune", "asteroids", "Uranus", "telescopes", "planets", "supernovae"],
    }
    test = text(unseen, [("cook", 3), ("astronomer", 6), ("cook", 3)])
    sentences, changes = test.problem.sentences, [2, 8]
    for count in (2, None):
        labels = sb.decompose(sentences, count, "embedding-clusters").labels
        assert np.flatnonzero(np.diff(labels)).tolist() == changes and labels[0] == labels[-1]
    assert embedded() == 12

    rng, examples = np.random.default_rng(0), []
    for _ in range(60):
        words = {author: rng.permutation(own.split()) for author, own in SUBJECTS.items()}
        first, second = rng.permutation(list(SUBJECTS))
        examples.append(text(words, [(a, rng.integers(2, 7)) for a in (first, second, first)]))
    gaps = sb.train(TrainedChanges(encoder=MODEL, n_trees=30), examples)
    assert np.flatnonzero(np.diff(sb.decompose(sentences, None, gaps).labels)).tolist() == changes
    authors = sb.train(TrainedAuthors(encoder=MODEL, n_trees=30), examples)
    assert sb.decompose(sentences, 2, authors).labels.tolist() == test.labels.tolist()
    assert embedded() == 12 + 24

    for case in cases.decomposer_cases(EmbeddingClusters()):
        if case.check == cases.TINY and len(case.given.sentences) < 30:
            assert watching.observe(EmbeddingClusters(), case).answer, case.description

    # A copy in a folder shares the cache, until its weights change.
    encoder = sb.loaded(Encoder, MODEL, "cpu")
    peer = encoder._model
    assert encoder.embed(sentences) == pytest.approx(peer.encode(list(sentences)), abs=1e-5)
    peer.save(str(tmp_path / "own"), create_model_card=False)
    copy = Encoder(str(tmp_path / "own"), "cpu")
    assert copy.digest == encoder.digest
    next(copy._model.parameters()).data *= 2
    copy._model.save(str(tmp_path / "tuned"), create_model_card=False)
    tuned = Encoder(str(tmp_path / "tuned"), "cpu")
    assert not np.allclose(tuned.embed(sentences), encoder.embed(sentences), atol=1e-3)

    (tmp_path / "empty").mkdir()
    for settings, message in [
        ({"encoder": str(tmp_path / "empty")}, "Cannot load the encoder"),
        ({"encoder": str(tmp_path / "absent")}, "There is no folder"),
        ({"device": "abacus"}, "cannot use the device 'abacus'"),
    ]:
        with pytest.raises(sb.Unavailable, match=message):
            sb.decompose(sentences, 2, EmbeddingClusters(**settings))


def test_without_the_extra_a_run_stops_with_one_message(checked, tmp_path):
    # Workers take this process's path, and find this before the real library.
    write(tmp_path / "bare" / "torch.py", "raise ModuleNotFoundError(\"No module named 'torch'\")")
    sys.path.insert(0, str(tmp_path / "bare"))
    write_levels(tmp_path / "test", 2, easy=2)
    said = checked("run", "--corpus", "test", "-d", "embedding-clusters", "-j", 1, status=2).err
    assert said.count("pip install '.[neural]'") == 1 and "Traceback" not in said
    assert sb.query("SELECT count(*) AS n FROM trials")["n"].item() == 0
