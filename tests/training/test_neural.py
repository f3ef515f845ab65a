"""The methods that need an encoder. Loading a real one is slow, so one test does that."""

import contextlib
import json
import shutil
import sqlite3
import sys

import numpy as np
import pytest

import sudmad_bench as sb
from plugin_files import write
from sudmad_bench.testing import cases, observing
from sudmad_decomposers.baselines.change_point import EmbeddingClusters
from sudmad_decomposers.shared.encoder import Encoder
from sudmad_decomposers.trained.methods import TrainedAuthors, TrainedChanges
from training_data import write_levels

pytestmark = pytest.mark.slow

NO_EXTRA = "the neural extra is not installed"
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
    pytest.importorskip("sentence_transformers", reason=NO_EXTRA)
    monkeypatch.setenv("SUDMAD_BENCH_CACHE", str(tmp_path))

    written = set()

    def embedded():
        """Counts the rows written so far. One that is written again has a new rowid."""
        with contextlib.closing(sqlite3.connect(tmp_path / "cache.db")) as db:
            written.update(db.execute("SELECT rowid FROM items WHERE form != ''"))
        return len(written)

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
    assert embedded() == 12 + 24
    authors = sb.train(TrainedAuthors(encoder=MODEL, n_trees=30), examples)
    assert sb.decompose(sentences, 2, authors).labels.tolist() == test.labels.tolist()
    assert embedded() == 12 + 24

    for case in cases.decomposer_cases(EmbeddingClusters()):
        if case.check == cases.TINY and len(case.given.sentences) < 30:
            assert observing.observe(EmbeddingClusters(), case).answer, case.description

    encoder = sb.loaded(Encoder, MODEL, "cpu")
    expected = encoder._model.encode(list(sentences))
    assert encoder.embed(sentences) == pytest.approx(expected, abs=1e-5)


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """The folder of a small random BERT, which reads letters as words and six of them at once."""
    library = pytest.importorskip("sentence_transformers", reason=NO_EXTRA)
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmnop猫犬"]
    write(folder / "bert/vocab.txt", "\n".join(vocabulary))
    tokenizer = transformers.BertTokenizerFast.from_pretrained(folder / "bert", model_max_length=8)
    tokenizer.save_pretrained(folder / "bert")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), num_attention_heads=2, initializer_range=0.5, **sizes
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder / "bert")
    model = library.SentenceTransformer(str(folder / "bert"), device="cpu")
    model.save(str(folder / "model"), create_model_card=False)
    return folder / "model"


def copy_with(folder, copy, edits):
    """An encoder from a copy of `folder`, with new values in the JSON files that `edits` names."""
    shutil.copytree(folder, copy)
    for name, values in edits.items():
        (copy / name).write_text(json.dumps(json.loads((copy / name).read_bytes()) | values))
    return sb.loaded(Encoder, str(copy), "cpu")


def by_the_library(encoder, texts):
    return encoder._model.encode(texts, normalize_embeddings=True)


SETTINGS = "config_sentence_transformers.json"
PROMPT = {SETTINGS: {"prompts": {"short": "o p "}, "default_prompt_name": "short"}}
EDITS = {
    "truncate_dim": {SETTINGS: {"truncate_dim": 4}},
    "prompt": PROMPT,
    "heads": {"config.json": {"num_attention_heads": 4}},
    "epsilon": {"config.json": {"layer_norm_eps": 1.0}},
    "tokeniser": {"tokenizer_config.json": {"tokenize_chinese_chars": False}},
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_setting_that_changes_the_embeddings_changes_the_key(edit, tiny_model, tmp_path):
    usual, texts = sb.loaded(Encoder, str(tiny_model), "cpu"), ["a b 猫犬", "c"]
    edited = copy_with(tiny_model, tmp_path / "edited", EDITS[edit])
    assert abs(usual.embed(texts)[0, 0] - by_the_library(edited, texts)[0, 0]) > 1e-4
    assert edited.digest != usual.digest
    assert edited.embed(texts) == pytest.approx(by_the_library(edited, texts), abs=1e-6)


def test_a_copy_has_the_same_key_until_its_weights_change(tiny_model, tmp_path):
    usual, texts = sb.loaded(Encoder, str(tiny_model), "cpu"), ["a b", "c"]
    copy = copy_with(tiny_model, tmp_path / "copy", {})
    assert copy.digest == usual.digest
    next(copy._model.parameters()).data *= 2
    copy._model.save(str(tmp_path / "tuned"), create_model_card=False)
    tuned = sb.loaded(Encoder, str(tmp_path / "tuned"), "cpu")
    assert tuned.digest != usual.digest
    assert not np.allclose(tuned.embed(texts), usual.embed(texts), atol=1e-3)


@pytest.mark.parametrize(
    ("edits", "windows"),
    [
        ({}, ["a b c d e f"]),
        ({}, ["a b c d", " e f g"]),
        ({}, ["a b c d", " e f g h", " i j k l", " m n o p"]),
        ({}, ["猫猫猫猫", "犬犬犬犬犬"]),
        (PROMPT, ["a b c d"]),
        (PROMPT, ["a b c", " d e"]),
    ],
    ids=["fits exactly", "one over", "long", "no spaces", "fits with prompt", "over with prompt"],
)
def test_a_long_unit_is_the_mean_of_its_windows(edits, windows, tiny_model, tmp_path):
    encoder = copy_with(tiny_model, tmp_path / "copy", edits)
    mean = [len("".join(w.split())) for w in windows] @ by_the_library(encoder, windows)
    before, after = by_the_library(encoder, ["", "p o n m"])
    expected = np.array([before, mean / np.linalg.norm(mean), after])
    assert encoder.embed(["", "".join(windows), "p o n m"]) == pytest.approx(expected, abs=1e-5)


def test_a_static_embedding_reads_past_its_tokenisers_limit(tiny_model, tmp_path):
    from sentence_transformers import SentenceTransformer, models
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(tiny_model / "tokenizer.json"))
    tokenizer.enable_truncation(2)
    one_hot = np.eye(tokenizer.get_vocab_size(), dtype=np.float32)
    model = SentenceTransformer(modules=[models.StaticEmbedding(tokenizer, one_hot)], device="cpu")
    model.save(str(tmp_path), create_model_card=False)
    [row] = sb.loaded(Encoder, str(tmp_path), "cpu").embed(["a b c d"])
    assert row[row > 0] == pytest.approx([0.5] * 4)


def test_an_encoder_that_cannot_be_loaded_is_named_as_the_cause(tmp_path):
    pytest.importorskip("sentence_transformers", reason=NO_EXTRA)
    (tmp_path / "empty").mkdir()
    for settings, message in [
        ({"encoder": str(tmp_path / "empty")}, "Cannot load the encoder"),
        ({"encoder": str(tmp_path / "absent")}, "There is no folder"),
        ({"device": "abacus"}, "cannot use the device 'abacus'"),
    ]:
        with pytest.raises(sb.Unavailable, match=message):
            sb.decompose(["a", "b"], 2, EmbeddingClusters(**settings))


def test_without_the_extra_a_run_stops_with_one_message(checked, tmp_path):
    # Workers take this process's path, and find this before the real library.
    write(tmp_path / "bare" / "torch.py", "raise ModuleNotFoundError(\"No module named 'torch'\")")
    sys.path.insert(0, str(tmp_path / "bare"))
    write_levels(tmp_path / "test", 2, easy=2)
    said = checked("run", "--corpus", "test", "-d", "embedding-clusters", "-j", 1, status=2).err
    assert said.count("pip install '.[neural]'") == 1 and "Traceback" not in said
    assert sb.query("SELECT count(*) AS n FROM trials")["n"].item() == 0
