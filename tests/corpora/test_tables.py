import pytest

from sudmad_bench import InputError

EXPECTED = [("Zoë", "row-1", "One, two.", "Three; four."), ("Al", "row-2", '"Five," he said.')]
CLEAN = 'author,text\nZoë,"One, two.\nThree; four."\nAl,"""Five,"" he said."\n'
FORMS = {
    "clean.csv": CLEAN,
    "windows.CSV": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": 'sep=;\nMy corpus;;\n;;\n Text ;AUTHOR;\n"One, two. Three; four.";Zoë;\n;;\n'
    '\nText;Author\n"""Five,"" he said."; Al ;\n',
    "plain.tsv": 'id\tauthor\ttext\n1\tZoe\u0308\tOne, two. Three; four.\n2\tAl\t"Five," he said.',
    "rows.jsonl": '\ufeff{"Author": "Zoë", "text": "One, two. Three; four.", "tags": []}\r\n\r\n'
    '{"author": "Al", "text": "\\"Five,\\" he said.", "document": null}',
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_table_gives_the_same_corpus(write, documents_in, name):
    write({name: FORMS[name]})
    assert documents_in(name) == EXPECTED


def test_neighbouring_rows_of_a_document_are_joined(write, documents_in):
    write({"t.csv": "author,document,text\nAl,a,One.\nAL,a,Two.\nAl,b,Three.\nBo,c,Four.\n"})
    assert documents_in("t.csv") == [
        ("Al", "a", "One.", "Two."),
        ("Al", "b", "Three."),
        ("Bo", "c", "Four."),
    ]


def test_columns_can_be_named_and_cells_can_be_long(write, documents_in):
    options = 'options = { author_column = "who", text_column = "full_text", lines = true }'
    text = "Word. " * 50_000 + "End."
    write({"t.csv": f"Who,Full Text\nAl,{text}", "corpora.toml": f'[t]\npath = "t.csv"\n{options}'})
    assert documents_in("t") == [("Al", "row-1", text)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "writer,text\nAl,One.", "no header with the columns 'author' and 'text'"),
        ("t.csv", "author,text,Text\nAl,One.,Two.", "two columns 'text'"),
        ("t.csv", "author,text\n", "is empty"),
        ("t.csv", 'Title\nauthor,text\nAl,"One.\nTwo."\n,Three.', "Line 5 .* no 'author'"),
        ("t.csv", "author,text\nAl", "Line 2 .* no 'text'"),
        ("t.csv", "author,text\nAl,One, two.", "line 2 .* more cells"),
        ("t.csv", 'author,text\nAl,One.\nAl,"Two.\nBo,Three.', "line 3 .* double quotes"),
        ("t.jsonl", '{"author": "Al", "text": "One."}\n[1]', "Line 2 .* not a JSON object"),
        ("t.jsonl", '{"author": ["Al", "Bo"], "text": "One."}', "'author' on line 1"),
    ],
)
def test_a_bad_table_gets_its_cause(write, load, name, content, cause):
    write({name: content})
    with pytest.raises(InputError, match=cause):
        load(name)
