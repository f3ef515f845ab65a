"""How well the sections found in raw books agree with those that a description of them gives.

    python benchmarks/book_sections.py [--layout even|unwrapped]

It reads the catalogue's books. The reader is given only the raw file.

found     changes of author at which the sentences on the two sides are in different sections
false     sections that begin inside a described range, past its first three sentences. A range may
          hold real subsections, so this is an upper bound.
lost      the share of the described ranges' words that is in no sentence

--layout takes signs away first, as other sources of the same books would: `even` leaves one blank
line in every gap and no indents, and `unwrapped` puts each paragraph on one line with none between.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from common import parser_for

from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.corpora.downloads import fetch
from sudmad_bench.text.manuscript import parse_manuscript
from sudmad_corpora.book_descriptions import read_descriptions
from sudmad_corpora.books import CATALOGUED

OPENING_SENTENCES = 3  # A range may start at a dateline, with the salutation set as a heading.


def laid_out(raw, layout):
    """The raw lines in another layout, each with whatever now ends it."""
    if layout == "raw":
        return [f"{line}\n" for line in raw]
    wrap, gap = {"even": ("\n", "\n\n"), "unwrapped": (" ", "\n")}[layout]
    lines = [line.strip() for line in raw]
    return [
        line and line + (wrap if following else gap) for line, following in pairwise([*lines, ""])
    ]


def catalogued_books():
    """Each catalogued book's description, with its id and the path of its file."""
    files = {path.name: path for path in map(fetch, read_catalogue()["books"].downloads)}
    for name, book in read_descriptions(CATALOGUED).items():
        yield book.model_dump() | {"id": name, "path": files[book.file]}


def measure(book, layout):
    """One book's row of the table: changes found, false sections and words lost."""
    data = book["path"].read_bytes()
    raw = data.decode(book["encoding"]).removeprefix("\ufeff").split("\n")
    pieces = laid_out(raw, layout)
    manuscript = parse_manuscript(data if layout == "raw" else "".join(pieces).encode(), book["id"])
    line_starts = np.cumsum([0, *map(len, pieces)])
    lines = line_starts.searchsorted([start for start, _ in manuscript.spans], side="right")
    sections = np.array(manuscript.sections)
    covered = np.zeros(line_starts[-1], dtype=bool)
    for start, end in manuscript.spans:
        covered[start:end] = True

    def sentences_in(first, last):
        return slice(lines.searchsorted(first), lines.searchsorted(last, side="right"))

    changes = []
    for before, after in pairwise(book["sections"]):
        if before["author"] != after["author"]:
            last = sentences_in(*before["lines"][-1]).stop - 1
            changes.append(sections[last] != sections[sentences_in(*after["lines"][0]).start])
    ranges = [span for section in book["sections"] for span in section["lines"]]
    inside = (sections[sentences_in(*span)][OPENING_SENTENCES:] for span in ranges)
    numbers = [number for first, last in ranges for number in range(first - 1, last)]
    words = np.array([len(raw[number].split()) for number in numbers])
    kept = [covered[line_starts[number] : line_starts[number + 1]].any() for number in numbers]
    return {
        "book": book["id"],
        "described": len(book["sections"]),
        "sections": len(manuscript.titles),
        "changes": len(changes),
        "found": np.mean(changes) if changes else np.nan,
        "false": sum(np.count_nonzero(np.diff(numbers)) for numbers in inside),
        "lost": 1 - words[kept].sum() / words.sum(),
        "words": words.sum(),
    }


def main():
    """Print the table and its totals."""
    parser = parser_for(__doc__)
    parser.add_argument("--layout", choices=["raw", "even", "unwrapped"], default="raw")
    arguments = parser.parse_args()
    table = pd.DataFrame([measure(book, arguments.layout) for book in catalogued_books()])
    shares = {"found": "{:.0%}".format, "lost": "{:.2%}".format}
    print(table.to_string(index=False, na_rep="", formatters=shares))
    print(
        f"\nChanges of author on a section: {table.found.mean():.1%}, averaged over"
        f" {table.found.count()} collaborations.\n"
        f"False sections: {table.false.sum():,} of {table.sections.sum():,};"
        f" {table.false.median():.0f} in the median book.\n"
        f"Words lost: {np.average(table.lost, weights=table.words):.2%}."
    )


if __name__ == "__main__":
    main()
