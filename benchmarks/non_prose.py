"""How much of each part of 40 papers is read as prose, when nothing marks the parts.

    python benchmarks/non_prose.py sectLabel.tagged.txt [--no-gaps]

The file is doc/sectLabel.tagged.txt in https://github.com/knmnyn/ParsCit, whose authors labelled
each line of the papers. The reader is given the lines as plain text, without the pages' margins,
and with a blank line between two parts. --no-gaps leaves those only around headings.

A line counts as read if most of its words are in the sentences that it overlaps.
"""

import re
from bisect import bisect_left, bisect_right
from pathlib import Path

import pandas as pd
from common import parser_for

from sudmad_bench.text.manuscript import parse_manuscript

MARGINS = ("page", "footnote", "note", "copyright")


def labelled_lines(paper, has_gaps):
    """Each line of a paper, with its label."""
    for label, part in re.findall(r"<SectLabel_(\w+)>(.*?)</SectLabel", paper):
        gap = [""] * (has_gaps or "Header" in label)
        lines = [line.strip() for line in part.split("+L+") if line.strip()]
        if label not in MARGINS:
            yield from ((label, line) for line in [*gap * (not has_gaps), *lines, *gap])


def measure(lines):
    """Each line's label, its number of words, and whether it was read."""
    found = parse_manuscript("\n".join(line for _, line in lines).encode(), "paper.txt")
    starts, ends = zip(*found.spans, strict=True)
    offset = 0
    for label, line in lines:
        over = slice(bisect_right(ends, offset), bisect_left(starts, offset + len(line)))
        read, words = " ".join(found.sentences[over]), re.findall(r"\w+", line)
        yield label, len(words), 2 * sum(word in read for word in words) > len(words)
        offset += len(line) + 1


def main():
    """Print the share of each part's words that was read."""
    parser = parser_for(__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--no-gaps", action="store_true")
    arguments = parser.parse_args()
    papers = arguments.file.read_text("utf-8", "replace").split("\n")
    labelled = (list(labelled_lines(paper, not arguments.no_gaps)) for paper in papers)
    rows = [row for lines in labelled if lines for row in measure(lines)]
    table = pd.DataFrame(rows, columns=["part", "words", "read"]).eval("read = read * words")
    totals = table.groupby("part").sum().eval("read = read / words").nlargest(10, "words")
    print(totals.to_string(formatters={"read": "{:.1%}".format}))


if __name__ == "__main__":
    main()
