"""Ready-made problems from texts that have a label for each unit."""

import logging
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import sudmad_bench as sb
from sudmad_corpora.records import Record

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0*)?(?:[eE]\+0+)?")
_PLACEHOLDER = re.compile(r"(?:-|\D*?)(?P<number>\d{1,9})|(?:\D+[ _-])?(?P<letter>[a-z])")
_MISSING = re.compile(r"NA|<NA>|NaN|nan|None|(?i:#?n/a|null)|#[A-Z/0]+[!?]")
"""How R, Python and spreadsheets write a missing value."""

_log = logging.getLogger("sudmad_bench.text")


class LabelledText(NamedTuple):
    """A text's units in order, with a label for each. `source` is its first record."""

    source: Record
    split: str
    name: str
    units: Sequence[str]
    labels: Sequence[str]
    paragraph_starts: Collection[int] = ()


def notify(record: Record, notice: str) -> None:
    """Tell the user how a record's file was read."""
    _log.warning("%s: %s", record.file.name, notice)


def set_option(option: str) -> str:
    """Return the words that tell a user to set one of the loader's options."""
    return f"set the option {option} in corpora.toml"


def name_of(record: Record, *columns: str) -> str:
    """Return the name of a record's text: the first of these cells, or else the record's place."""
    return record.text(*columns) or record.place.lower().replace(" ", "-")


def ready_made(texts: Sequence[LabelledText], anonymous: bool | None) -> list[sb.Corpus]:
    """Return a problem for each text, with its units in their order.

    `anonymous` says whether labels hold only within a text. If it is None, the labels decide.
    """
    spellings: dict[str, str] = {}
    texts = [text._replace(labels=_spelt(text, spellings)) for text in texts]
    local = (
        _local_labels(texts) if anonymous is None else {*spellings.values()} if anonymous else ()
    )
    # The framework takes a problem whose authors are all `author-N` to have authors of its own.
    ranks = {label: f"author-{rank}" for rank, label in enumerate(sorted(local), 1)}
    aliases = {x: f"author-{x}" for x in local} if all(map(str.isdecimal, local)) else ranks
    problems: dict[str, sb.Corpus] = {}
    for text in texts:
        part = "/".join(each.replace("/", "-") for each in (text.split, text.name) if each)
        if part in problems:
            raise sb.InputError(f"{text.source} needs an id of its own, not '{text.name}'.")
        names = aliases if aliases.keys() >= {*text.labels} else {}
        problems[part] = sb.Corpus(tuple(_passages(text, names)), part)
    return list(problems.values())


def ordinal(label: str) -> int | None:
    """Return the number in a label such as `1`, `B` or `author 2`, or None if it is a name."""
    found = _PLACEHOLDER.fullmatch({"True": "1", "False": "0"}.get(label.title(), label.casefold()))
    if not found:
        return None
    return int(found["number"]) if found["number"] else ord(found["letter"]) - ord("a")


def _spelt(text: LabelledText, spellings: dict[str, str]) -> list[str]:
    """Return a text's labels, each spelt as on its first appearance, which `spellings` gathers."""
    spelt = {}
    for label in dict.fromkeys(text.labels):
        number = _WHOLE_NUMBER.fullmatch(unicodedata.normalize("NFKC", label).replace("−", "-"))
        name = number[1] if number else label
        spelt[label] = spellings.setdefault(name.casefold(), name)
    names = set(spelt.values())
    negative = {name for name in names if re.fullmatch(r"-\d+", name)}
    if unclear := set(filter(_MISSING.fullmatch, names)) or (
        negative if names - {"-1", "1"} else set()
    ):
        raise sb.InputError(
            f"The text '{text.name}' ({text.source}) has the label {min(unclear)}, which may mean"
            " that the author is unknown. Remove those sentences, or give them another label."
        )
    return [spelt[label] for label in text.labels]


def _local_labels(texts: Sequence[LabelledText]) -> set[str]:
    """Return the labels that only count the authors within a text, as 0 and 1 or A and B do.

    Numbers that run higher than any one text needs are taken to identify people.
    """
    numbered = [own for text in texts if None not in map(ordinal, own := set(text.labels))]
    labels = set().union(*numbered)
    if all(re.fullmatch(r"author-\d+", label) for label in labels):
        return set()
    highest = max(sorted(labels), key=lambda label: ordinal(label) or 0)
    if (ordinal(highest) or 0) <= max(map(len, numbered)):
        return labels
    notify(
        texts[0].source,
        f"Each label, such as {highest}, was taken to be one person throughout. If labels hold only"
        f" within a document, {set_option('anonymous = true')}.",
    )
    return set()


def _passages(text: LabelledText, aliases: dict[str, str]) -> Iterator[sb.Document]:
    """Yield a text's runs by one author."""
    starts = set(text.paragraph_starts)
    for label, run in groupby(range(len(text.labels)), text.labels.__getitem__):
        own = list(run)
        layers = {"paragraph_start": tuple("1" * (at in starts) for at in own)} if starts else {}
        units = tuple(text.units[at] for at in own)
        yield sb.Document(aliases.get(label, label), str(own[0]), units, layers)
