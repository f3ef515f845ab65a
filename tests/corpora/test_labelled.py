import json
from collections import Counter

import pytest

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry

TEXT = {"sentences": ["Café.", "No.", "So."], "authors": ["Ann", "ann ", "Bob"]}


def load(path):
    return load_corpus(str(path), Registry.discover()).parts


def write(path, *records, encoding="utf-8", end="\n"):
    lines = (json.dumps(record, ensure_ascii=False) for record in records)
    path.write_bytes(end.join(["", *lines, ""]).encode(encoding))
    return path


def test_coauthor_has_its_published_splits_and_two_authors(real_corpora):
    parts = load(real_corpora / "coauthor")
    splits = Counter(part.part.partition("/")[0] for part in parts)
    assert splits == {"train": 999, "valid": 217, "test": 229}
    written = Counter(d.author for part in parts for d in part.documents for _ in d.sentences)
    assert written == {"human": 25_203, "machine": 10_178}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_keeps_its_order_and_paragraphs_however_it_is_saved(tmp_path, encoding):
    record = TEXT | {"id": 7, "split": "test", "paragraph_starts": [0, 2]}
    [part] = load(write(tmp_path / "texts.jsonl", record, encoding=encoding, end="\r\n"))
    assert part.part == "test/7"
    assert [(d.author, d.sentences, d.annotations["paragraph_start"]) for d in part.documents] == [
        ("Ann", ("Café.", "No."), ("1", "")),
        ("Bob", ("So.",), ("1",)),
    ]


def test_files_name_the_splits_where_the_lines_do_not(tmp_path):
    for split in ("test", "train"):
        write(tmp_path / f"{split}.jsonl", TEXT)
    assert [part.part for part in load(tmp_path)] == ["test/line-2", "train/line-2"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (TEXT | {"id": 1}, "an id of its own"),
        (TEXT | {"authors": ["Ann", "Bob"]}, "3 sentences, but 2 authors"),
        (TEXT | {"authors": ["Ann", " ", "Bob"]}, "3 sentences, but 2 authors"),
        (TEXT | {"sentences": "Yes."}, "each a list of strings"),
        (TEXT | {"paragraph_starts": [3]}, "paragraph_starts"),
        ([], "not a JSON object"),
    ],
)
def test_a_bad_line_is_named(tmp_path, second, message):
    with pytest.raises(sb.InputError, match=f"Line 3 of .*{message}"):
        load(write(tmp_path / "texts.jsonl", TEXT | {"id": 1}, second))
