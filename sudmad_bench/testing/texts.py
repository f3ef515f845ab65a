"""Made-up text in several scripts, in which each author favours different words."""

import random
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from sudmad_bench.model import Annotations, Corpus, Document, Example, Problem

# Words, what stands between them, and what ends a sentence.
_SCRIPTS = {
    "English": (
        "the of and to in that it is was for upon while by not but with which as be this river"
        " house letter morning king field people road winter garden stone voice city night bread"
        " said went saw made took came found gave old small good long quiet never often perhaps",
        " ",
        ".",
    ),
    "pointed Hebrew": ("אֶת כִּי עַל אֲשֶׁר לֹא כָּל אֶל בֵּן אִישׁ יוֹם אֶרֶץ מֶלֶךְ בַּיִת דָּבָר עַם יָד", " ", "׃"),
    "Hebrew": ("את כי על אשר לא כל אל בן איש יום ארץ מלך בית דבר עם יד", " ", "."),
    "Russian": ("не на что он как это по но из дом река день ещё был она время", " ", "."),
    "Hindi": ("और का में है की से को पर यह नहीं घर नदी दिन राजा पानी किताब", " ", "।"),
    "Japanese": ("の に は を た が で て と し 山 川 人 日 家 道 ペン 🌸", "", "。"),
}
OTHER_SCRIPTS = tuple(_SCRIPTS)[1:]


def sample_corpus(authors: int, documents: int, length: int, script: str = "English") -> Corpus:
    """Return `documents` of `length` sentences from each author, taking turns."""
    listed, space, stop = _SCRIPTS[script]
    words, rng = listed.split(), random.Random(0)
    habits = [[rng.random() ** 3 for _ in words] for _ in range(authors)]
    written = []
    for number in range(documents):
        for author, habit in enumerate(habits):
            drawn = (rng.choices(words, habit, k=rng.randint(4, 16)) for _ in range(length))
            sentences = tuple(space.join(sentence).capitalize() + stop for sentence in drawn)
            name = f"author-{author}" if script == "English" else f"{words[author]} {author}"
            written.append(Document(name, str(number), sentences, annotate(sentences)))
    return Corpus(tuple(written))


def with_candidates(script: str = "English") -> Problem:
    """Return a text by two authors, with a sample of each and of a third."""
    documents = sample_corpus(3, 3, 40, script).documents
    sentences = tuple(sentence for at in (0, 1, 3, 4) for sentence in documents[at].sentences)
    samples = {document.author: (document.sentences,) for document in documents[6:]}
    return Problem(sentences, 2, annotations=annotate(sentences), samples=samples)


def sample_examples(changes_only: bool) -> list[Example]:
    """Return twelve problems, in each of which two of three authors write two passages each."""
    corpus, examples = sample_corpus(3, 24, 5), []
    for number in range(12):
        names = tuple(name for at, name in enumerate(corpus.authors) if at != number % 3)
        passages = corpus.only(names).documents[4 * number : 4 * number + 4]
        sentences = tuple(sentence for passage in passages for sentence in passage.sentences)
        labels = np.repeat([0, 1, 2, 3] if changes_only else [0, 1, 0, 1], 5)
        problem = Problem(sentences, 2, annotations=annotate(sentences))
        examples.append(Example(problem, labels, () if changes_only else names, changes_only))
    return examples


def annotate(sentences: Sequence[str]) -> Annotations:
    """Return every layer that a corpus may have, so that a method which needs one is exercised."""
    words = [sentence.lower().rstrip(".").split() for sentence in sentences]
    lemmas = cycle(map(str, range(1, 1000)))  # Numbers in a dictionary, as Hebrew corpora have.
    return {
        "lemmas": tuple(" ".join(islice(lemmas, len(each))) for each in words),
        "tags": tuple(" ".join(f"T{len(word)}" for word in each) for each in words),
        "chapter_start": tuple(np.where(np.arange(len(words)) % 20, "", "1").tolist()),
    }
