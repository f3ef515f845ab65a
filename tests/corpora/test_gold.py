"""Gold labels in tables: a row for each sentence, or a row for each text."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sudmad_bench as sb
from sudmad_bench.corpora.dataframes import as_source
from sudmad_bench.experiment.groups import identities

ROWS = pd.DataFrame(
    [
        ("d2", "Zoë came. She sat", "Ann"),
        ("d2", "down, 'tired'", "Ben"),
        ("d1", "* * *", "Cy"),
        ("d2", "At last.", "Ann"),
        ("d1", "No.", "Ann"),
        ("solo", "All mine.", "Di"),
        ("solo", "And this.", "Di"),
    ],
    columns=["document", "text", "author"],
)
EXPECTED = {
    "d2": [("Zoë came. She sat", "Ann"), ("down, 'tired'", "Ben"), ("At last.", "Ann")],
    "d1": [("* * *", "Cy"), ("No.", "Ann")],
    "solo": [("All mine.", "Di"), ("And this.", "Di")],
}
LISTS = ROWS.groupby("document", sort=False).agg(sentences=("text", list), labels=("author", list))
SAVE = {
    "t.csv": lambda frame, name: frame.to_csv(name, sep=";", encoding="utf-8-sig"),
    "t.parquet": lambda frame, name: frame.to_parquet(name),
    "t.json": lambda frame, name: frame.reset_index().to_json(name, orient="records", indent=1),
    "t.jsonl": lambda frame, name: frame.reset_index().to_json(name, orient="records", lines=True),
}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SUDMAD_BENCH_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("name", [*SAVE, None])
@pytest.mark.parametrize(
    "frame",
    [
        ROWS,
        ROWS.set_axis(["doc_id", "Sentence", "label"], axis=1),
        ROWS.assign(document=["d2", "D2", "d1", "d2", "d1", "solo", "solo "]),
        ROWS.astype({"author": "category"}).set_index("document"),
        LISTS,
        LISTS.set_axis(["text", "author"], axis=1),
    ],
)
def test_every_form_gives_the_documents_with_their_rows_as_units(problems_in, frame, name):
    if name:
        SAVE[name](frame, name)
    assert problems_in(name or as_source(frame)) == EXPECTED


def test_a_folder_of_parquet_files_names_its_splits(problems_in):
    Path("set").mkdir()
    LISTS[:1].to_parquet("set/train.parquet")
    LISTS[1:].to_parquet("set/test.parquet")
    assert list(problems_in("set")) == ["test/d1", "test/solo", "train/d2"]


def test_a_table_that_is_mixed_says_so(load, caplog):
    load(as_source(ROWS))
    assert "such as 'd2', have several authors. So all 3 were read" in caplog.text


@pytest.mark.parametrize(
    "rows",
    [
        ["Al,1,One.", "Al,1,Two.", "Al,2,Three.", "Bo,1,Four.", "Bo,2,Five."],
        ["Al,essay,One is. Two is. Three is.", "Bo,essay,Four is. Five is. Six is."],
    ],
)
def test_works_that_only_share_a_name_are_still_merged(write, load, caplog, rows):
    entry = '[joint]\npath = "t.csv"\noptions = { ready_made = true }'
    write({"t.csv": "\n".join(["author,document,text", *rows]), "corpora.toml": entry})
    [corpus] = load("t.csv").parts
    assert (corpus.part, corpus.authors) == ("", ("Al", "Bo"))
    assert "ready_made = true" in caplog.text
    assert all(part.part for part in load("joint").parts)


def test_a_table_of_authors_and_texts_ignores_its_other_columns(documents_in):
    others = {"doc_id": [1], "entities": [[[0, 3, "X"]]], "sentences": [["a"]], "labels": [[0]]}
    frame = pd.DataFrame({"author": [0], "text": ["One. Two."]} | others)
    assert documents_in(as_source(frame)) == [("0", "row-1", "One.", "Two.")]


def people_in(corpus):
    return set().union(*(identities(corpus.name, p.part, p.authors) for p in corpus.parts))


@pytest.mark.parametrize(
    ("first", "second", "people"),
    [
        ([0, 1], [1, 0], None),
        ([1, 2], [1.0, "2"], None),
        (["0.00e+00", "１"], [1, 0], None),
        ([-1, "+1"], [1, 1], None),
        ([True, False], [False, False], None),
        (["A", "B"], ["b", "C"], None),
        (["Speaker 1", "Speaker 2"], ["author_a", "author_b"], None),
        ([17, 4], [4, 230], {"4", "17", "230"}),
        (["J", "P"], ["P", "E"], {"e", "j", "p"}),
        (["human", "machine"], ["Human", "human"], {"human", "machine"}),
        ([0, 1], ["Ann", "Ben"], {("t.jsonl", "line-1"), "ann", "ben"}),
    ],
)
def test_labels_that_only_count_authors_are_anonymous(write, load, first, second, people):
    lines = (json.dumps({"sentences": ["a", "b"], "labels": own}) for own in (first, second))
    write({"t.jsonl": "\n".join(lines)})
    corpus = load("t.jsonl")
    assert people_in(corpus) == (people or {("t.jsonl", "line-1"), ("t.jsonl", "line-2")})
    assert len(corpus.parts[0].authors) == 2


@pytest.mark.parametrize(
    ("labels", "option", "people"),
    [("01", "false", {"0", "1"}), (["host", "guest"], "true", {("t", "d")})],
)
def test_an_option_says_whether_labels_are_anonymous(write, load, labels, option, people):
    entry = f'[t]\npath = "t.csv"\noptions = {{ anonymous = {option} }}'
    write({"t.csv": "document,text,author\nd,a,{}\nd,b,{}".format(*labels), "corpora.toml": entry})
    assert people_in(load("t")) == people


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "document,text,author\nd,a,0\nd,b,1\n,c,1", "Line 4 .* no 'document'"),
        ("t.csv", "document,text,author\nd,a,0\nd,b,1\nd,c,-1", "label -1, which may mean"),
        ("t.csv", "document,text,author\nd,a,0\nd,b,NA", "label NA, which may mean"),
        ("t.csv", "sentences,labels\n['a' 'b'],['Al' 'Bo']", "each a list"),
        ("t.json", '[{"sentences": ["a", "b"], "labels": [0, null]}]', "2 sentences, but 1"),
        ("t.json", '[{"sentences": ["a"], "labels": [0]}', "not a whole JSON array"),
        ("t.json", "[1]", "Item 1 .* not a JSON object"),
        ("t.parquet", "author,text", "not a whole Parquet file"),
    ],
)
def test_bad_gold_labels_get_their_cause(write, load, name, content, cause):
    write({name: content})
    with pytest.raises(sb.InputError, match=cause):
        load(name)


@pytest.mark.slow
def test_the_trials_of_a_dataframe_can_be_shown_verified_and_rescored(tmp_path):
    db, methods = tmp_path / "results.db", ["one-author"]
    rows = sb.run(db=db, corpus=ROWS, decomposers=methods, name="mine", repeats=1, jobs=1)
    purity = rows[rows["metric"] == "purity"].set_index("part")
    assert purity["value"].to_dict() == pytest.approx({"d2": 2 / 3, "d1": 1 / 2, "solo": 1})
    trial = purity["trial_id"]["d2"]
    assert list(sb.trial_sentences(trial, db)["text"]) == [text for text, _ in EXPECTED["d2"]]
    assert sb.verify(db, jobs=1).attrs["verified"]
    assert sb.rescore("cohen-kappa", db) == 3

    shutil.rmtree(tmp_path / "cache" / "dataframes")
    with pytest.raises(sb.InputError, match=r"'dataframe\.jsonl' is not at"):
        sb.trial_sentences(trial, db)
    with pytest.raises(sb.InputError, match="no longer has the text"):
        sb.trial_sentences(trial, db, corpus=ROWS.replace("At last.", "At first."))
    assert len(sb.trial_sentences(trial, db, corpus=ROWS)) == 3
    changed = sb.verify(db, corpora={"dataframe.jsonl": ROWS.replace("No.", "Yes.")}, jobs=1)
    assert changed.set_index("part")["outcome"]["d1"] == "different"


def test_several_dataframes_have_names_of_their_own():
    arrays = LISTS.map(np.array)
    experiment = sb.Experiment(corpus=[ROWS, arrays], train=ROWS)
    names = [Path(source).stem for source in (*experiment.corpus, experiment.train)]
    assert names == ["dataframe", "dataframe-2", "training-dataframe"]
    assert as_source(arrays) == as_source(LISTS)


@pytest.mark.slow
@pytest.mark.parametrize("frame", [ROWS, LISTS.reset_index()])
def test_a_list_of_rows_is_one_corpus(frame):
    found = sb.run(corpus=frame.to_dict("records"), decomposers=["one-author"], jobs=1)
    sizes = dict(zip(found.part, found.n_units, strict=True))
    assert sizes == {name: len(units) for name, units in EXPECTED.items()}
