"""The loaders of published texts, on cases small enough to read."""

from pathlib import Path

import pytest

from sudmad_corpora.editions import Aozora, ParlaMint, even_typography


@pytest.mark.parametrize(
    ("printed", "even"),
    [
        (
            ["“No,” he said.", "‘No,’ he said.", "»No,« he said.", "„No,“ he said."],
            '"No," he said.',
        ),
        (["« Qu’y a-t-il ? » dit-il.", "«Qu'y a-t-il?» dit-il."], '"Qu\'y a-t-il?" dit-il.'),
        (["The boys' 'den' isn't", "The boys’ “den” isn’t"], "The boys' \"den\" isn't"),
        (["‘Go.", "“Go."], '"Go.'),
        (["So--well", "So—well", "So – well", "So - well"], "So — well"),
        (["-Ven.", "—Ven.", "– Ven."], "— Ven."),
        (["Yes… no", "Yes . . . no", "Yes.... no"], "Yes... no"),
        (["The _beſt_ of -5", "The *best* of -5"], "The best of -5"),
    ],
)
def test_editions_of_a_sentence_are_read_alike(printed, even):
    assert even_typography(printed) == (even,) * len(printed)


def test_aozora_leaves_out_the_header_ruby_notes_and_colophon(write):
    rule = "-" * 55
    lines = [
        "こころ",
        "夏目漱石",
        "",
        rule,
        "《》：ルビ",
        rule,
        "［＃５字下げ］一［＃「一」は中見出し］",
    ]
    lines += [
        "　私《わたくし》は｜先生と呼んだ。本名は書かない。",
        "［＃５字下げ］二［＃「二」は中見出し］",
    ]
    lines += ["　夏であった。", "", "底本：「こころ」集英社文庫", "入力：某"]
    write({"k.txt": "\r\n".join(lines).encode("cp932")})
    (book,) = Aozora().load([Path("k.txt")]).documents
    assert book.sentences == ("私は先生と呼んだ。", "本名は書かない。", "夏であった。")
    assert (
        book.annotations["section_start"] == book.annotations["paragraph_start"] == ("1", "", "1")
    )


def test_parlamint_has_the_members_own_words_without_the_chair_or_the_clerk(write):
    sitting = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>
        <u who="#Chair" ana="#chair" xml:id="u1"><seg>Tiene la palabra.</seg></u>
        <note>La señora ANA:</note>
        <u who="#Ana" ana="#regular" xml:id="u2"><seg>Gracias. Es
          falso <kinesic><desc>Aplausos</desc></kinesic>, señor.</seg><seg>Nada más.</seg></u>
    </body></text></TEI>"""
    write({"s.xml": sitting})
    (turn,) = ParlaMint().load([Path("s.xml")]).documents
    assert (turn.author, turn.name) == ("Ana", "u2")
    assert turn.sentences == ("Gracias.", "Es falso, señor.", "Nada más.")
    assert turn.annotations["paragraph_start"] == ("1", "", "1")
