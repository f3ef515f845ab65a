"""What several of these scripts need: corpora, a choice of sections, and a table."""

import argparse
from collections.abc import Collection, Iterable, Sequence
from functools import cache

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry

REGISTRY = Registry.discover()
SAME_GENRE = [["Job", "Prov"], ["Jer", "Eze"], ["Isa", "Jer"], ["Isa", "Eze"]]


@cache
def parts(name: str) -> Sequence[sb.Corpus]:
    """Return a corpus's parts, reading it only once."""
    return load_corpus(name, REGISTRY).parts


def parser_for(docstring: str) -> argparse.ArgumentParser:
    """Return a parser whose help is a script's docstring."""
    return argparse.ArgumentParser(
        description=docstring, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def parse_sections(parser: argparse.ArgumentParser, names: Collection[str]) -> argparse.Namespace:
    """Parse the command line, whose `sections` are those of `names` that it gives, or else all."""
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(names)}; default all")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(names):
        parser.error(f"unknown section {min(unknown)}; choose from {', '.join(names)}")
    options.sections = options.sections or list(names)
    return options


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> None:
    """Print a Markdown table a row at a time. The columns after the `labels` are figures."""
    print(f"| {' | '.join(header)} |\n|{'---|' * labels}{'--:|' * (len(header) - labels)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
