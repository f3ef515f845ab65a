"""The span exports of Label Studio and doccano, written here as those tools write them."""

import json
import random
import zipfile

import pandas as pd
import pytest

import sudmad_bench as sb

TEXT = "Ann begins here. She goes on.\n\nBen takes over. He ends it."
SPANS = [(0, 29, "Ann"), (31, 58, "Ben")]
SENTENCES = ["Ann begins here.", "She goes on.", "Ben takes over.", "He ends it."]
EXPECTED = {"7": list(zip(SENTENCES, ["Ann", "Ann", "Ben", "Ben"], strict=True))}


def values(spans, text=TEXT):
    return [{"start": a, "end": b, "text": text[a:b], "labels": [who]} for a, b, who in spans]


def annotation(spans, **facts):
    tags = {"from_name": "label", "to_name": "text", "type": "labels"}
    choice = {"from_name": "genre", "type": "choices", "value": {"choices": ["letter"]}}
    results = [*(tags | {"value": value} for value in values(spans)), choice]
    return {"result": results, "was_cancelled": False, "completed_by": 1} | facts


def task(*annotations, number=7):
    guess = [annotation([(0, 58, "Cy")])]
    data = {"body": TEXT, "title": "A letter"}
    return {"id": number, "data": data, "annotations": annotations, "predictions": guess}


def doccano(spans, text=TEXT):
    return json.dumps({"id": 7, "text": text, "label": spans, "Comments": []})


MINIMAL = {"text": TEXT, "id": 7, "who": values(SPANS), "annotator": 1, "annotation_id": 3}
AS_CSV = pd.DataFrame([MINIMAL | {"who": json.dumps(values(SPANS)), "author": "both"}])
ENTITIES = [{"id": 1, "start_offset": a, "end_offset": b, "label": who} for a, b, who in SPANS]
OTHER = [(0, 16, "Ann"), (17, 58, "Ben")]
FORMS = {
    "full.json": json.dumps([task(annotation(SPANS)), task(number=8)], indent=2),
    "cancelled.json": json.dumps([task(annotation(OTHER, was_cancelled=True), annotation(SPANS))]),
    "truth.json": json.dumps([task(annotation(OTHER), annotation(SPANS, ground_truth=True))]),
    "agreed.json": json.dumps([task(annotation(SPANS), annotation([(0, 30, "Ann"), SPANS[1]]))]),
    "old.json": json.dumps(task(annotation(SPANS))).replace('"annotations"', '"completions"'),
    "storage.json": json.dumps(annotation(SPANS, id=3, task={"id": 7, "data": {"text": TEXT}})),
    "min.json": json.dumps([MINIMAL]),
    "export.csv": AS_CSV.to_csv(index=False),
    "windows.tsv": AS_CSV.to_csv(index=False, sep="\t").replace("\n", "\r\n"),
    "all.jsonl": f"{doccano([]).replace('7', '6')}\n{doccano(SPANS[::-1])}",
    "relations.jsonl": json.dumps({"id": 7, "text": TEXT, "entities": ENTITIES, "relations": []}),
    "older.jsonl": json.dumps({"id": 7, "data": TEXT, "labels": SPANS}),
    "oldest.json": json.dumps({"id": 7, "text": TEXT, "annotations": ENTITIES}),
    "sloppy.jsonl": doccano([(1, 10, "Ann"), (8, 33, "Ann"), (32, 55, "Ben")]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_export_gives_the_same_problem(write, problems_in, name):
    write({name: FORMS[name]})
    assert problems_in(name) == EXPECTED


def test_doccanos_zip_has_a_file_for_each_annotator(write, problems_in):
    write({"corpora.toml": '[chosen]\npath = "export.zip"\noptions = { annotator = "jo" }'})
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("admin.jsonl", doccano([]))
        archive.writestr("idle.jsonl", "")
        archive.writestr("jo.jsonl", doccano(SPANS))
    assert problems_in("export.zip") == EXPECTED
    with zipfile.ZipFile("export.zip", "a") as archive:
        archive.writestr("ed.jsonl", doccano(OTHER))
    with pytest.raises(sb.InputError, match="annotators ed and jo disagree on the text '7'"):
        problems_in("export.zip")
    assert problems_in("chosen") == EXPECTED


def test_annotators_may_letter_the_authors_differently(write, problems_in):
    both = (annotation([(0, 29, first), (31, 58, second)]) for first, second in ("AB", "BA"))
    write({"t.json": json.dumps([task(*both)])})
    assert [who for _, who in problems_in("t.json")["7"]] == ["author-1"] * 2 + ["author-2"] * 2


WIDTHS = {"points": [1, 1, 2, 5], "utf-16": [1, 2, 2, 8], "clusters": [1, 1, 1, 1]}
SIGNS = ["x", "😀", "q\u0301", "👨\u200d👩\u200d👧"]


@pytest.mark.parametrize("unit", WIDTHS)
@pytest.mark.parametrize("tool", ["doccano", "label-studio"])
def test_offsets_are_read_in_whichever_unit_they_count(write, problems_in, tool, unit):
    rng, sentences, spans, at = random.Random(0), [], [], 0
    for number in range(30):
        chosen = rng.choices(range(4), k=6)
        sentences.append(f"We saw {''.join(SIGNS[n] for n in chosen)} there.")
        spans.append(
            (at, at := at + 14 + sum(WIDTHS[unit][n] for n in chosen), ("Ann", "Ben")[number % 2])
        )
        at += 1
    text = " ".join(sentences)
    marked = [{"start": a, "end": b, "labels": [who]} for a, b, who in spans]
    export = json.dumps({"id": 7, "text": text, "label": marked})
    write({"t.jsonl": doccano(spans, text) if tool == "doccano" else export})
    assert problems_in("t.jsonl")["7"] == list(zip(sentences, ["Ann", "Ben"] * 15, strict=True))


def test_a_cut_sentence_goes_to_most_of_its_letters(write, problems_in, caplog):
    text = "Title\n\nSo said I. Then we met and Ben went on for long. Last."
    write({"t.jsonl": doccano([(7, 17, "Ann"), (18, 29, "Cy"), (30, 61, "Ben")], text)})
    expected = [("So said I.", "Ann"), (text[18:55], "Ben"), ("Last.", "Ben")]
    assert problems_in("t.jsonl") == {"7": expected}
    assert "have no label: 1." in caplog.text and "most of their letters: 1." in caplog.text


def test_an_export_that_marks_one_author_must_say_who_wrote_the_rest(write, problems_in):
    entry = '[t]\npath = "t.jsonl"\noptions = { unlabelled = "Ann" }'
    write({"t.jsonl": doccano(SPANS[1:]), "corpora.toml": entry})
    with pytest.raises(sb.InputError, match="marks only one author"):
        problems_in("t.jsonl")
    assert problems_in("t") == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (doccano([(0, 58, "Ann"), (31, 46, "Ben")]), "offset 31 both the labels 'Ann' and 'Ben'"),
        (doccano([(0, 59, "Ann")]), "do not fit its text"),
        (doccano([(0, 3, "PERSON")]), "no labelled sentence"),
        (doccano([]), "no labelled sentence"),
        (json.dumps(MINIMAL | {"text": "/data/upload/1/letter.txt"}), "not its address"),
        (json.dumps(MINIMAL | {"text": TEXT[::-1]}), "do not fit its text"),
        (json.dumps(MINIMAL | {"ner": values(SPANS)}), "several kinds of span: who, ner"),
        (json.dumps(MINIMAL | {"who": [{"start": "/p[1]", "end": "/p[2]"}]}), "not HyperText"),
        (json.dumps(task(annotation(SPANS), annotation(OTHER, completed_by=2))), "1 and 2 dis"),
    ],
)
def test_a_bad_export_gets_its_cause(write, load, content, cause):
    write({"t.json": content})
    with pytest.raises(sb.InputError, match=cause):
        load("t.json")
