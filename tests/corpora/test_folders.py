import shutil
import zipfile

import docx
import pytest

from sudmad_bench import InputError
from sudmad_bench.text.files import MAX_FILE_BYTES

WORK = {
    "work/zoe\u0308/ch1.txt": "One. Two.",
    "work/al/Ch2.MD": "# *Three*",
    "work/zoe\u0308/ch10.txt": "Fünf.".encode("utf-16"),
    "work/README.md": "About the corpus.",
    "work/al/LICENSE.txt": "Free.",
    "work/.DS_Store": b"\0\1",
    "work/al/._Ch2.MD": b"\0\1",
    "work/al/~$ch3.docx": b"\0\1",
    "work/al/Thumbs.db": b"\0\1",
    "work/__MACOSX/al/ch2.txt": b"\0\1",
    "work/pictures/cover.png": b"\0\1",
}


@pytest.mark.parametrize("source", ["work", "./work/", "wrapped.zip", "bare.zip"])
def test_documents_come_in_natural_order_without_stray_files(write, documents_in, source):
    write(WORK)
    document = docx.Document()
    document.add_paragraph("Four.")
    document.save("work/al/ch3.docx")
    shutil.make_archive("wrapped", "zip", ".", "work")
    shutil.make_archive("bare", "zip", "work")
    assert documents_in(source) == [
        ("zoë", "ch1", "One.", "Two."),
        ("al", "Ch2", "Three"),
        ("al", "ch3", "Four."),
        ("zoë", "ch10", "Fünf."),
    ]


def test_one_file_an_author(write, documents_in):
    write({"c/al.txt": "One.", "c/bo.txt": "Two.", "c/readme.txt": "About."})
    assert documents_in("c") == [("al", "al", "One."), ("bo", "bo", "Two.")]


def test_a_sentence_a_line_inside_a_zip(write, documents_in):
    write({"corpora.toml": '[c]\npath = "c.zip"\nloader = "lines"\noptions.inside = "a/b"'})
    with zipfile.ZipFile("c.zip", "w") as archive:
        archive.writestr("a/b/al.txt", "One. Still one\r\n\r\ntwo[1]\r\n")
        archive.writestr("a/other.txt", "Not read.")
    assert documents_in("c") == [("al", "al", "One. Still one", "two[1]")]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"c/a/1.txt": "One.", "c/b/2.txt": ""}, r"2\.txt is empty"),
        ({"c/a/1.txt": "One.", "c/b/2.txt": "* * *"}, r"2\.txt holds no words"),
        ({"c/a/1.txt": "One.", "c/b/2.doc": "x"}, r"format of .*2\.doc"),
        ({"c/a/1.txt": "One.", "c/b/2.odt": "x"}, r"2\.odt is not a readable ODT"),
        ({"c/a.txt": "One.", "c/b.txt": "Two.", "c/old/a.txt": "One."}, "authors are unclear"),
        ({"c/a/1.txt": "One.", "c/a/1.md": "One."}, "one document twice"),
        ({"c/.DS_Store": "x"}, "Found no corpus"),
        ({"c": "A single text."}, "Found no corpus"),
    ],
)
def test_a_bad_folder_gets_its_cause(write, load, contents, cause):
    write(contents)
    with pytest.raises(InputError, match=cause):
        load("c")


def test_a_bad_archive_gets_its_cause(write, load):
    write({"cut.zip": b"PK\x03\x04"})
    with pytest.raises(InputError, match="readable zip"):
        load("cut.zip")
    with zipfile.ZipFile("large.zip", "w") as archive:
        archive.writestr("a/1.txt", "One.")
        archive.infolist()[0].file_size = MAX_FILE_BYTES + 1
    with pytest.raises(InputError, match="limit of 500 MB"):
        load("large.zip")


def test_a_real_collaboration_is_rebuilt(real_corpora, load):
    (corpus,) = load(real_corpora / "collab_gallic_war").parts
    assert [d.author for d in corpus.documents] == ["caesar"] * 7 + ["hirtius"]
    assert corpus.sentences[1] == "Hi omnes lingua, institutis, legibus inter se differunt."


@pytest.mark.parametrize(
    ("names", "option", "expected"),
    [
        ("Ann_Mill Ann_The_Ferry Ben_Mill", "auto", "Ann/Mill Ben/Mill Ann/The_Ferry"),
        ("ann_lee ben_roe", "auto", "ann_lee/ann_lee ben_roe/ben_roe"),
        ("Ann_Mill Ben_Mill", "author_title", "Ann/Mill Ben/Mill"),
        ("al_lee al_roe bo", "author", "al_lee/al_lee al_roe/al_roe bo/bo"),
    ],
)
def test_stylos_names_give_authors_with_works(write, documents_in, caplog, names, option, expected):
    write({f"c/{name}.txt": "One." for name in names.split()})
    write({"corpora.toml": f'[c]\npath = "c"\noptions.file_names = "{option}"'})
    assert [f"{author}/{name}" for author, name, _ in documents_in("c")] == expected.split()
    assert ("file_names" in caplog.text) == (option == "auto")


def test_structure_travels_as_layers(write, load):
    write({"c/al.md": "# A\nOne. Two.\n\nThree.\n# B\nFour.", "c/bo.txt": "Five."})
    # With one file an author, its start would give the truth away.
    assert not load("c").parts[0].documents[0].annotations
    write(
        {
            "d/al/1.md": "# A\nOne. Two.\n\nThree.\n# B\nFour.",
            "d/al/2.txt": "V.",
            "d/bo/3.txt": "X.",
        }
    )
    assert load("d").parts[0].documents[0].annotations == {
        "section_start": ("1", "", "", "1"),
        "paragraph_start": ("1", "", "1", "1"),
    }


def test_nothing_is_passed_over_or_guessed_in_silence(command, write):
    write({"c/al/1.md": "# A\nOne.", "c/al/1.xml": "<list/>", "c/loose.txt": "Two."})
    write({"c/bo/2.txt": "Fünf.".encode("utf-16")})
    notices = command("corpora", "fetch", "./c").err
    assert "c: Left out, in words: headings 1." in notices
    assert "2.txt: The encoding was guessed to be" in notices
    assert "Passed over, as not documents: al/1.xml, loose.txt." in notices
