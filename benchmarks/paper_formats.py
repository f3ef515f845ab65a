"""How far one paper gives the same sentences in different formats.

    python benchmarks/paper_formats.py paper.tex paper.pdf paper.docx other.tex other.pdf

Files whose names differ only in their suffixes are one paper, and each is compared with the first.
Two sentences are the same if they have the same words, whatever their case, signs and numbers.
"Same" is twice the matching sentences, or words, over the number in both files, in percent.
"""

from collections import defaultdict
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path

import regex
from common import parser_for, print_table

from sudmad_bench.text.manuscript import read_manuscript


def words_by_sentence(path):
    """Each sentence of a file as its words in lower case, with hyphens ignored."""
    sentences = (text.casefold().replace("-", "") for text in read_manuscript(path).sentences)
    return [tuple(regex.findall(r"[\p{L}\p{M}]+", sentence)) for sentence in sentences]


def agreement(first, other):
    """The shares of sentences and of words that are the same, and the passages that differ."""
    matcher = SequenceMatcher(None, first, other, autojunk=False)
    differing = [
        (first[a:b], other[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"
    ]
    unmatched = 0
    for passages in differing:
        left, right = (list(chain(*passage)) for passage in passages)
        ratio = SequenceMatcher(None, left, right, autojunk=False).ratio()
        unmatched += (1 - ratio) * (len(left) + len(right))
    return matcher.ratio(), 1 - unmatched / sum(map(len, first + other)), differing


def main():
    """Print each file's agreement with the first of its paper."""
    parser = parser_for(__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--differences", action="store_true", help="also print what differs")
    arguments = parser.parse_args()
    papers = defaultdict(list)
    for path in arguments.files:
        papers[path.with_suffix("")].append(path)
    rows = []
    for first, *others in papers.values():
        if not others:
            parser.error(f"{first} has no file of the same name to be compared with")
        expected = words_by_sentence(first)
        for path in others:
            found = words_by_sentence(path)
            *shares, differing = agreement(expected, found)
            sizes = (f"{len(sentences):,}" for sentences in (expected, found))
            rows.append([path.name, *sizes, *(f"{100 * share:.1f}" for share in shares)])
            for passages in differing if arguments.differences else ():
                for file, passage in zip((first, path), passages, strict=True):
                    print(f"{file.name}: {' | '.join(map(' '.join, passage))}")
    header = ["File", "Sentences in the first", "Sentences", "Same sentences", "Same words"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
