"""The time to read a book, as a ratio to the time that the default method takes to decompose it.

    python benchmarks/reading_speed.py BOOK...

Give a book of about 200,000 words, in as many formats as you have it. Reading runs from the bytes
on the disk to sentences in their sections. Decomposing is what `decompose` then does by default,
which includes estimating the count. Each time is the least CPU time of a few tries, after the
libraries are loaded and the kernels compiled. The exit status is 1 if any ratio is above 1.
"""

import sys
import time
import timeit
from functools import partial
from pathlib import Path

from common import parser_for

import sudmad_bench as sb
from sudmad_bench.text.manuscript import read_manuscript


def least_time(task, tries):
    """The least CPU time of several tries, in seconds."""
    return min(timeit.repeat(task, timer=time.process_time, number=1, repeat=tries))


def main():
    """Print each book's times, and return 1 if any takes longer to read than to decompose."""
    parser = parser_for(__doc__)
    parser.add_argument("books", type=Path, nargs="+")
    parser.add_argument("--tries", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{'book':24} {'format':10} {'words':>8} {'read':>7} {'decompose':>9} {'ratio':>6}")
    ratios = []
    for path in arguments.books:
        book = read_manuscript(path)
        structure = {"sections": book.sections, "paragraphs": book.paragraphs}
        reading = least_time(partial(read_manuscript, path), arguments.tries)
        dividing = least_time(partial(sb.decompose, book.sentences, **structure), arguments.tries)
        words = sum(len(sentence.split()) for sentence in book.sentences)
        ratios.append(reading / dividing)
        print(
            f"{path.name:24} {book.format:10} {words:8,} {reading:6.2f}s {dividing:8.2f}s"
            f" {ratios[-1]:6.2f}"
        )
    return int(max(ratios) > 1)


if __name__ == "__main__":
    sys.exit(main())
