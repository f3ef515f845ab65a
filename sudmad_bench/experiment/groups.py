"""Which authors, or which ready-made problems, a block asks for."""

import itertools
import math
import random
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence

from sudmad_bench.corpora import LoadedCorpus
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.experiment.definition import Block
from sudmad_bench.model import is_anonymous
from sudmad_bench.support.digests import seed_from
from sudmad_bench.support.resources import defaults

Group = tuple[int, tuple[str, ...]]
"""A part's number, and sorted author names."""
_NAME = re.compile(r'"(?:[^"]|"")*"(?=,|$)|[^,]+')


def identities(corpus: str, part: str, names: Sequence[str]) -> set[Hashable]:
    """A name means one person in every corpus. An anonymous problem has authors of its own."""
    if not names or is_anonymous(part, names):
        return {(corpus, part)}
    return set(map(_folded, names))


def authors_of(corpus: str, part: str, authors: str) -> set[Hashable]:
    """The `identities` of a stored problem."""
    return identities(corpus, part, read_authors(authors))


def write_authors(authors: Iterable[str]) -> str:
    """A stored problem's `authors`, as `--authors` takes them."""
    return ",".join(
        '"' + name.replace('"', '""') + '"' if "," in name else name for name in authors
    )


def read_authors(written: str) -> tuple[str, ...]:
    """The inverse of `write_authors`."""
    names = _NAME.findall(written)
    return tuple(name[1:-1].replace('""', '"') if "," in name else name for name in names)


def is_ready_made(corpus: LoadedCorpus) -> bool:
    return any(part.part for part in corpus.parts)


def usual_merge(corpus: LoadedCorpus) -> str:
    return str(defaults()["ready_made_merge" if is_ready_made(corpus) else "merge"])


def count_groups(block: Block, corpus: LoadedCorpus) -> int:
    """At least as many as `groups` gives, found without listing them."""
    return sum(
        min(math.comb(len(pool), size), block.max_groups or math.inf)  # type: ignore[misc]
        for _, pool, size in pools(block, corpus)
    )


def groups(block: Block, corpus: LoadedCorpus, seed: int) -> Iterator[Group]:
    for part, pool, size in pools(block, corpus):
        chosen: Iterable[tuple[str, ...]] = itertools.combinations(pool, size)
        if block.max_groups is not None and block.max_groups < math.comb(len(pool), size):
            rng = random.Random(seed_from(seed, corpus.name, pool, size))
            drawn: dict[tuple[str, ...], None] = {}
            while len(drawn) < block.max_groups:
                # Only `random()` is promised to give the same values in every version of Python.
                drawn[tuple(sorted(sorted(pool, key=lambda _: rng.random())[:size]))] = None
            chosen = drawn
        yield from ((part, authors) for authors in chosen)


def pools(block: Block, corpus: LoadedCorpus) -> Iterator[tuple[int, tuple[str, ...], int]]:
    """Each part's number, the authors to choose from, and how many to choose."""
    if is_ready_made(corpus) and (block.authors or block.group_size):
        raise InputError(
            f"'{corpus.name}' holds ready-made problems, so its authors cannot be chosen."
            " Leave out the authors and the group size."
        )
    for number in _parts(block, corpus):
        everyone = corpus.parts[number].authors
        for names in block.authors or [list(everyone)]:
            pool = tuple(sorted(_matched(f"author of '{corpus.name}'", n, everyone) for n in names))
            if not pool or len(set(pool)) < len(pool):
                raise InputError(f"The authors '{','.join(names)}' must each be named once.")
            for size in block.group_size or [len(pool)]:
                if size > len(pool):
                    raise InputError(
                        f"Groups of {size} cannot be made from the {len(pool)} authors chosen from"
                        f" '{corpus.name}'. Lower the group size."
                    )
                yield number, pool, size


def _parts(block: Block, corpus: LoadedCorpus) -> list[int]:
    """A name such as `easy` also selects every `easy/...`."""
    names = [part.part for part in corpus.parts]
    selectable = sorted({*names, *(name.rpartition("/")[0] for name in names)} - {""})
    wanted = {_matched(f"part of '{corpus.name}'", name, selectable) for name in block.parts}
    return [
        number
        for number, name in enumerate(names)
        if not wanted or {name, name.rpartition("/")[0]} & wanted
    ]


def _matched(kind: str, name: str, known: Sequence[str]) -> str:
    if name in known:
        return name
    alike = [choice for choice in known if _folded(choice) == _folded(name)]
    if len(alike) != 1:
        raise unknown_name(kind, name, known)
    return alike[0]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
