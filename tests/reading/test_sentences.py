import random
import textwrap
import unicodedata

import pytest

from sudmad_bench.text.sentences import normalise, sentence_spans, split_sentences

CASES = {
    "abbreviations": [
        "'Mr. J. Smith met Ms. Jones of the U.S. Army, e.g. at St. Mary's.",
        "See No. 5, fig. 2 etc. in vol. 3.",
        "It cost 3.50 at example.org.",
        "She told me.",
        "So did I.",
        "He said no.",
        "It is art.",
        "Done.",
    ],
    "dialogue": ['"Who?" she asked.', '"Nobody!"', "He waited . . . and left.", "Why?!", "Well."],
    "unclosed": ['He said (as "ever.', "Nothing closes [here.", "It goes on."],
    "footnotes": ["It was so.[12]", "It is so.³", "It ends."],
    "note marks": [
        "It was so.12",
        "See vol.2 There it is.†",
        "It is “so.”3,4",
        "Yes.[1][2]",
        "End.",
    ],
    "references": [
        "Cf. Smith et al. (2004), op. cit. pp. 3 ff., and MS. Harley, fol. 12r, ll. 3–4.",
        "See Works, ed. Skeat, vol. II, bk. iv, written c. 1380 (Sat. vii. 167).",
        "He said no.",
        "I left in Jan.",
        "I came back.",
    ],
    "lower-case questions": [
        "τίς ἔκλεισε τὴν θύραν;",
        "ὁ γεωργός.",
        "quid uenit?",
        "nihil uenit.",
        "ita",
    ],
    "greek dialogue": ["Τι κάνεις; ρώτησε εκείνη.", "Τίποτα."],
    "german": ["Am 3. Mai kam z. B. Dr. Müller.", "Er sah mich.", "»Schön.«", "Ärger gab es."],
    "french": ["« É. Zola est là ! »", "M. Véron était déjà parti.", "À demain."],
    "latin": ["sic erat res.", "tum Cn. Pompeius et L. Sulla uenerunt.", "haec ille."],
    "greek": ["Τί λέγεις;", "Οὐδέν."],
    "russian": ["А. С. Пушкин, т. е. поэт, пришёл.", "Всё."],
    "hebrew": ["בְּרֵאשִׁית בָּרָא אֱלֹהִים׃ פ", "וַיְהִי אוֹר׃", "פֶּן תָּמוּת׃"],
    "arabic": ["من أنت؟", "أنا هنا."],
    "hindi": ["यह घर है।", "वह गया ॥१॥", "फिर आया।"],
    "papers": [
        "As Lee et al. [Lee84] and Ng et al. (2004) show, i.e. in Fig. S1, it holds (cf. Eq. 3).",
        "Eqs. (2) and Ref. [4] agree with Sec. IV, and Tab. shows it.",
        "It is due to Lee et al.",
        "We agree.",
    ],
    "arabic titles": ["قال د. سمير و أ.د. علي إن الجسر قديم.", "نعم."],
    "hebrew initials": ["ש. עגנון ופרופ כהן באו.", "כן."],
    "indic initials": ["डॉ. ए. के. शर्मा और एम. आर. राव आए।", "घर बड़ा है.", "மு. க. ராமன் வந்தார்.", "हाँ."],
    "typed dandas": ["वह आया |", "फिर गया||", "সে এল৷", "ठीक।"],
    "armenian": ["Նա ասաց. Արամը 2018 թ. եկավ:", "Մենք տանն ենք:", "Այո։"],
    "ethiopic": ["በ2010 ዓ.ም. መጣ::", "ሄደ፡፡", "አዎ።"],
    "georgian": ["ი. ჭავჭავაძე მოვიდა!", "ის წავიდა.", "კარგი."],
    "cyrillic": ["Акад и проф. Орлов жил в г. Москве на сев. берегу.", "Умер в 1990 г.", "Всё."],
    "thai": ["ปี พ.ศ. 2500 ดร. สมชาย 1. มาช่วย!", "ดี?"],
}
UNSPACED = {
    "chinese": ["他说：“你好吗？”", "她没有回答……只是笑了!", "真的？！", "第三章完。"],
    "typed stops": ['"下雨了。"', "他说。", '"回家吧!"', '她说:"好。"', "天黑了。"],
    "japanese": [
        "「だめだ。」と彼は言った。",
        "「そうか……」と、私はがっかりした。",
        "（終わり。）",
    ],
}


@pytest.mark.parametrize("sentences", CASES.values(), ids=CASES)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_any_wrapping_gives_the_same_sentences(sentences, form):
    expected = [unicodedata.normalize("NFC", sentence) for sentence in sentences] * 2
    text = unicodedata.normalize(form, " ".join(sentences))
    for width, line_end in [(999, "\n"), (23, "\n"), (31, "\r\n"), (40, "\r")]:
        wrapped = textwrap.fill(text, width)
        assert split_sentences(f"{wrapped}\n\n{wrapped}\n".replace("\n", line_end)) == expected


@pytest.mark.parametrize("sentences", UNSPACED.values(), ids=UNSPACED)
def test_unspaced_text_may_be_wrapped_anywhere(sentences):
    text = "".join(sentences) * 3
    for width in range(7, 40):
        wrapped = "\n".join(text[at : at + width] for at in range(0, len(text), width))
        assert [s.replace(" ", "") for s in split_sentences(wrapped)] == sentences * 3
    assert split_sentences(f"{text[:5]}\r\n{text[5:]}") == sentences * 3


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\n\n", "\n \t\n\n"])
def test_paragraphs_need_no_blank_lines(separator):
    text = separator.join(["A Title", "One. Two.", "He wrote:", "* * *", "1. Three.", "Four"])
    assert split_sentences(text) == ["A Title", "One.", "Two.", "He wrote:", "1. Three.", "Four"]


def test_a_point_ends_an_unspaced_sentence_only_for_want_of_a_wide_stop():
    assert split_sentences("我们走了.天黑了.") == ["我们走了.", "天黑了."]
    assert split_sentences("一辆翠幄青.车来了。") == ["一辆翠幄青.车来了。"]


def test_text_without_stops_is_read_by_line():
    assert split_sentences("אחד שנים\nשלשה\nארבעה") == ["אחד שנים", "שלשה", "ארבעה"]


def test_lines_are_never_split_or_joined():
    assert split_sentences(" One.  Two\r\n\r\n...\nthree", lines=True) == [
        "One. Two",
        "...",
        "three",
    ]


def test_wrapping_leaves_no_trace_in_words():
    assert normalise("a well-\r\nknown de\xad\ncision\xa0 here") == "a well-known decision here"


def test_invisible_characters_are_not_text():
    assert split_sentences("\x1b[32mOne\x1b[0m.\x00 Two.\u200b Three.") == [
        "One.",
        "Two.",
        "Three.",
    ]
    assert split_sentences("One\n\u200b\nTwo\n\x1a", lines=True) == ["One", "Two"]


def test_spans_are_offsets_into_the_text_as_given():
    assert sentence_spans("  Cafe\u0301 𝒳y.\r\n\r\nNext\r\none. ") == [(2, 11), (15, 25)]


@pytest.mark.parametrize("lines", [False, True])
def test_spans_are_ordered_and_lose_no_letter(lines):
    rng = random.Random(1000)
    for _ in range(1500):
        text = "".join(rng.choices('aB1 \n\r..!"(”。」道׃פ।;λ…-', k=rng.randrange(40)))
        spans = sentence_spans(text, lines=lines)
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges)
        pieces = [text[start:end] for start, end in spans]
        assert all(piece and piece == piece.strip() for piece in pieces)
        assert [*filter(str.isalpha, "".join(pieces))] == [*filter(str.isalpha, text)]
