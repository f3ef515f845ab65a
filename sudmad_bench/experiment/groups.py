"""The groups of authors that an experiment asks for, and their division for a held-out test."""

import itertools
import math
import random
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from sudmad_bench.corpora import LoadedCorpus
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.experiment.definition import NARROWING, Experiment, ProblemBlock
from sudmad_bench.model import Selection, folded, is_anonymous, with_folders
from sudmad_bench.support.digests import seed_from
from sudmad_bench.support.resources import defaults

Group = tuple[int, tuple[str, ...]]
"""A part's number, and sorted author names."""
DEVELOPMENT = "-development"
"""After an experiment's name, it names the part that settings are chosen on."""
_NAME = re.compile(r'"(?:[^"]|"")*"(?=,|$)|[^,]+')


def identities(corpus: str, part: str, names: Sequence[str]) -> set[Hashable]:
    """Return a key for each person behind these names.

    A name means one person in every corpus. An anonymous problem has authors of its own.
    """
    if not names or is_anonymous(part, names):
        return {(corpus, part)}
    return set(map(folded, names))


def authors_of(corpus: str, part: str, authors: str) -> set[Hashable]:
    """Return the `identities` of a stored problem's authors."""
    return identities(corpus, part, read_authors(authors))


def shared_authors(
    first: Iterable[tuple[str, str, str]], second: Iterable[tuple[str, str, str]]
) -> set[Hashable]:
    """Return the authors common to two sets of problems, each given as corpus, part and authors."""
    ours, theirs = ({a for group in side for a in authors_of(*group)} for side in (first, second))
    return ours & theirs


def dataset_of(part: str) -> str:
    """Return the folder of a ready-made problem, such as `easy` for `easy/problem-1`."""
    return part.rpartition("/")[0]


def write_authors(authors: Iterable[str]) -> str:
    """Join names as a problem's `authors` column stores them and `--authors` takes them."""
    return ",".join(
        '"' + name.replace('"', '""') + '"' if "," in name else name for name in authors
    )


def read_authors(written: str) -> tuple[str, ...]:
    """Split what `write_authors` joined."""
    names = _NAME.findall(written)
    return tuple(name[1:-1].replace('""', '"') if "," in name else name for name in names)


def check_selection(blocks: Iterable[ProblemBlock], offered: Collection[Any]) -> None:
    """Refuse a track or a language that none of these parts or problems has."""
    for block, name in itertools.product(blocks, NARROWING):
        known = {folded(getattr(each, name)) for each in offered} - {""}
        for word in getattr(block, name):
            _matched(name, word, known)


def selection_of(blocks: Sequence[ProblemBlock]) -> Selection:
    """Return a selection that admits the problems of all these blocks."""
    columns = zip(*((block.track, block.language, block.parts) for block in blocks), strict=True)
    return Selection(*(tuple(itertools.chain(*own)) if all(own) else () for own in columns))


def _is_ready_made(corpus: LoadedCorpus) -> bool:
    """Return whether the corpus holds finished problems, and not authors to merge."""
    return any(part.part for part in corpus.listed)


def usual_merge(corpus: LoadedCorpus) -> str:
    """Return the merge strategy for a block that names none."""
    return str(defaults()["ready_made_merge" if _is_ready_made(corpus) else "merge"])


def count_groups(block: ProblemBlock, corpus: LoadedCorpus) -> int:
    """Return an upper bound on the number of `groups`, without listing them."""
    return sum(
        min(math.comb(len(pool), size), block.max_groups or math.inf)  # type: ignore[misc]
        for _, pool, size in _pools(block, corpus)
    )


def groups(block: ProblemBlock, corpus: LoadedCorpus, seed: int) -> Iterator[Group]:
    """Yield each group that a block asks for, or a seeded draw of `max_groups` of each size."""
    for part, pool, size in _pools(block, corpus):
        chosen: Iterable[tuple[str, ...]] = itertools.combinations(pool, size)
        if block.max_groups is not None and block.max_groups < math.comb(len(pool), size):
            rng = random.Random(seed_from(seed, corpus.name, pool, size))
            drawn: dict[tuple[str, ...], None] = {}
            while len(drawn) < block.max_groups:
                # Only `random()` is promised to give the same values in every version of Python.
                drawn[tuple(sorted(sorted(pool, key=lambda _: rng.random())[:size]))] = None
            chosen = drawn
        yield from ((part, authors) for authors in chosen)


def _pools(block: ProblemBlock, corpus: LoadedCorpus) -> Iterator[tuple[int, tuple[str, ...], int]]:
    """Yield each part's number, the authors to choose from, and how many to choose."""
    if _is_ready_made(corpus) and (block.authors or block.group_size):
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


def _parts(block: ProblemBlock, corpus: LoadedCorpus) -> list[int]:
    """Return the numbers of a block's parts. A name such as `easy` selects every `easy/...`."""
    known = {name for part in corpus.listed for name in with_folders(part.part)} - {""}
    wanted = {_matched(f"part of '{corpus.name}'", name, known) for name in block.parts}
    selection = Selection(tuple(block.track), tuple(block.language))
    return [
        number
        for number, part in enumerate(corpus.parts)
        if not wanted or wanted.intersection(with_folders(part.part))
        if selection.admits(part)
    ]


def _matched(kind: str, name: str, known: Collection[str]) -> str:
    """Return the known name that `name` means, whatever its case, or raise `InputError`."""
    if name in known:
        return name
    alike = [choice for choice in known if folded(choice) == folded(name)]
    if len(alike) != 1:
        raise unknown_name(kind, name, known)
    return alike[0]


class _AuthorPool(NamedTuple):
    """Authors from whom a block makes groups of `size`."""

    corpus: str
    part: str
    authors: tuple[str, ...]
    size: int

    @property
    def is_fixed(self) -> bool:
        """Whether the authors form one group, and so cannot be parted."""
        return self.size == len(self.authors)

    def people(self, authors: Sequence[str]) -> set[Hashable]:
        """Return the `identities` of some of the pool's authors."""
        return identities(self.corpus, self.part, authors)


def divide(
    experiment: Experiment, corpora: Mapping[str, LoadedCorpus]
) -> tuple[Experiment, Experiment]:
    """Split an experiment into one for development and one for the test, which share no author.

    The division depends on names and the seed alone, so more settings or repeats do not move it.
    """
    found = [
        (block, asked, list(_author_pools(block, corpora[asked])))
        for block in experiment.blocks()
        for asked in block.corpus
    ]
    held = _held_out([pool for *_, own in found for pool in own], experiment)
    shared = {k: v for k, v in experiment.settings().items() if k not in ProblemBlock.model_fields}

    def side(test: bool) -> Experiment:
        """Return the experiment kept to the test's authors, or to the others."""
        blocks = [
            block.settings() | {"corpus": [asked]} | choice
            for block, asked, own in found
            for choice in _choices(own, held, test, _is_ready_made(corpora[asked]))
        ]
        if not blocks:
            raise InputError(
                "The authors cannot be divided, since the problems link them all together. Give"
                " --group-size with at least twice as many authors, or groups that share no author."
            )
        return Experiment.model_validate(shared | {"problems": blocks, "hold_out": None})

    return side(test=False), side(test=True)


def _author_pools(block: ProblemBlock, corpus: LoadedCorpus) -> Iterator[_AuthorPool]:
    """Yield the pools from which a block draws its groups in one corpus."""
    for number, authors, size in _pools(block, corpus):
        part = corpus.parts[number]
        # Where only the changes are known, the names stand for stretches and not for people.
        named = () if part.changes_only and part.part else authors
        yield _AuthorPool(corpus.name, part.part, named, size if named else 0)


def _held_out(every: Sequence[_AuthorPool], experiment: Experiment) -> set[Hashable]:
    """Return the test's authors: a share of each pool, corpus or dataset.

    Fixed groups link their authors, and each connected component goes to one side.
    """
    linked = DisjointSet(person for pool in every for person in pool.people(pool.authors))
    strata: dict[str, set[Hashable]] = defaultdict(set)
    for pool in every:
        first, *others = people = pool.people(pool.authors)
        for other in others if pool.is_fixed else ():
            linked.merge(first, other)
        where = dataset_of(pool.part) if pool.is_fixed else pool.authors
        strata[repr((pool.corpus, where))] |= people
    components = {person: c for c in map(frozenset, linked.subsets()) for person in c}
    each = [{components[person] for person in strata[name]} for name in sorted(strata)]
    # Corpora that cannot be divided within themselves are divided among themselves.
    each = [own for own in each if len(own) > 1] + [{c for o in each if len(o) == 1 for c in o}]
    sides: dict[frozenset[Hashable], bool] = {}
    for own in each:
        share = int((experiment.hold_out or 0) * len(own) + 0.5)
        wanted = min(max(share, 1), len(own) - 1) - sum(sides.get(c, False) for c in own)
        free = sorted(own - sides.keys(), key=lambda c: _draw_order(c, experiment.seed))
        sides |= {component: place < wanted for place, component in enumerate(free)}
    return {person for component, test in sides.items() if test for person in component}


def _draw_order(component: Iterable[Hashable], seed: int) -> tuple[int, str]:
    """Return a sort key that shuffles sets of authors by their names and the seed."""
    name = min(map(str, component))
    return seed_from(seed, "hold out", name), name


def _choices(
    every: Sequence[_AuthorPool], held: set[Hashable], test: bool, ready_made: bool
) -> Iterator[dict[str, Any]]:
    """Yield the settings that keep a block to one side, for as many blocks as that takes."""
    fixed = [p for p in every if p.is_fixed and (p.people(p.authors) <= held) == test]
    if fixed and ready_made:
        yield {"parts": [pool.part for pool in fixed]}
    elif fixed:
        yield {"authors": [list(pool.authors) for pool in fixed], "group_size": []}
    for pool in (pool for pool in every if not pool.is_fixed):
        own = [author for author in pool.authors if (pool.people([author]) <= held) == test]
        if len(own) < pool.size:
            raise InputError(
                f"The {'test' if test else 'development'} part has {len(own)} of the"
                f" {len(pool.authors)} authors of '{pool.corpus}', too few for groups of"
                f" {pool.size}. Change --hold-out or the group size, or use more authors."
            )
        yield {"authors": [own], "group_size": [pool.size]}
