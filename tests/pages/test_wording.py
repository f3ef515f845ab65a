"""Taking paths and passwords out of text, and shortening it."""

import json

import pytest

from sudmad_bench.report.redaction import redacted, short_names, shown_paths
from sudmad_bench.report.wording import opening


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("/home/ann/thesis/toy", "toy"),
        ("/home/ann/thesis/toy/", "toy/"),
        ("</home/ann//runs/10:30:00/log.txt>", "<log.txt>"),
        ("/home/ann/.cache/.hidden", ".hidden"),
        ("~/thesis/toy and ~ann/toy and ../../ann/toy", "toy and toy and toy"),
        ("Cannot read /home/ann/a.txt or /mnt/b.txt.", "Cannot read a.txt or b.txt."),
        ("Not at /home/ann/toy. See docs/corpora.md", "Not at toy. See docs/corpora.md"),
        ("/home/ann/a.txt has 3/4 of it", "a.txt has 3/4 of it"),
        ("in /Users/Ann O'Neil/My Drive (work)/my book.txt: bad", "in my book.txt: bad"),
        ('  File "/home/ann/St. Ives, 1897/mine.py", line 3', '  File "mine.py", line 3'),
        ("No such file: '/home/ann/lr=0.1/[a].bin'", "No such file: '[a].bin'"),
        ("['/home/ann/a', 'easy/b']", "['a', 'easy/b']"),
        ("m[a=/home/ann/x,b=easy/y,c=(/p/q,/r/s)]@t/u", "m[a=x,b=easy/y,c=(q,s)]@t/u"),
        ("m[a=/home/ann/x]@pan/easy", "m[a=x]@pan/easy"),
        ("/home/ann/toy[parts=easy/train]", "toy[parts=easy/train]"),
        ("path:/home/ann/a.txt:/usr/lib/b.so", "path:a.txt:b.so"),
        ("file:///home/ann/a.db?mode=ro sqlite:////home/ann/b.db", "a.db?mode=ro b.db"),
        (r"in C:\Users\Ann Lee\toy and D:/texts/b.txt", "in toy and b.txt"),
        (r"\\server\ann\toy and //server/ann/toy", "toy and toy"),
        ("/home/יוסף/源氏/物語.txt", "物語.txt"),
        ("postgresql://ann:sesame@/db?host=/home/ann/run", "postgresql://ann:***@/db?host=run"),
        ('m[password="a b",n=1] m[password=é,n=2]@t', "m[password=***,n=1] m[password=***,n=2]@t"),
        ("cc -I/home/ann/include", "cc -Iinclude"),
        ("with password='open sesame'", "with password=***"),
    ],
)
def test_a_path_is_cut_to_its_name_in_prose_and_in_json(written, expected):
    assert redacted(written) == expected
    stored = json.dumps({"error": f"Failed\n{written}"})
    assert json.loads(redacted(stored)) == {"error": f"Failed\n{expected}"}


@pytest.mark.parametrize(
    "written",
    [
        "easy/problem-1 and ./data/toy",
        "https://doi.org/10.18653/v1/P16-1067 and http://localhost:8000/a/b",
        pytest.param("../" * 100, id="no file after many folders"),
        'm[url="http://localhost:8000/a"]@lessons',
        r'{"error": "in f:\nnothing"}',
        "sentence-transformers/all-MiniLM-L6-v2",
        "1/2/3, and/or, a / b / c, (a+b)/c/d, </b></i>, ~5/6",
        r'm[tag=/NN,pattern="\\w+\\s\\d"]',
    ],
)
def test_what_is_no_path_of_a_machine_stays(written):
    assert redacted(written) == written


def test_labels_that_differ_only_in_a_folder_stay_distinct():
    folders = ["/home/ann/runs/first", "/home/ann/runs/second", "/home/ann/w", "/home/bob/w"]
    labels = [f"m[file={folder}/m.bin]" for folder in [*folders, "/home/ann", "/home/bob"]]
    shown = [redacted(label, labels) for label in labels]
    assert shown[:2] == ["m[file=first/m.bin]", "m[file=second/m.bin]"]
    assert len(set(shown)) == len(labels)
    assert not [label for label in shown if "ann" in label or "bob" in label]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["essays/1.txt", "/home/ann/drafts/2.txt"], ["essays/1.txt", "2.txt"]),
        (["/home/ann/e/cy/1.txt", "/home/ann/e/di/2.txt"], ["cy/1.txt", "di/2.txt"]),
        (["/home/ann/e/1.txt", "/mnt/disk/e/2.txt"], ["1.txt", "2.txt"]),
        (["/home/ann/e/1.txt", "/mnt/disk/f/1.txt"], ["e/1.txt", "f/1.txt"]),
        (["1.txt", "../e/1.txt"], ["1.txt", "…/1.txt"]),
    ],
)
def test_documents_keep_distinct_names(paths, expected):
    assert shown_paths(paths) == expected


def test_shortening():
    assert opening("one two three four", 12) == "one two…"
    assert opening("吾輩は猫である。", 9) == "吾輩は猫…"
    assert opening("בָּ" * 9, 4) == "בָּ" * 3 + "…"
    assert short_names(["a/bc/1.txt", "a/bd/1.txt"]) == ["bc/1.txt", "bd/1.txt"]
