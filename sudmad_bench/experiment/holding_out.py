"""Dividing an experiment's authors into a development part and a test part."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from sudmad_bench.corpora import LoadedCorpus
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import Block, Experiment
from sudmad_bench.experiment.groups import identities, is_ready_made, pools
from sudmad_bench.experiment.training import dataset_of
from sudmad_bench.support.digests import seed_from

DEVELOPMENT = "-development"
"""After an experiment's name, it names the part that settings are chosen on."""


class _Pool(NamedTuple):
    """Authors from whom a block makes groups of `size`. A smaller size lets them be parted."""

    corpus: str
    part: str
    authors: tuple[str, ...]
    size: int

    @property
    def is_fixed(self) -> bool:
        return self.size == len(self.authors)

    def people(self, authors: Sequence[str]) -> set[Hashable]:
        return identities(self.corpus, self.part, authors)


def divide(
    experiment: Experiment, corpora: Mapping[str, LoadedCorpus]
) -> tuple[Experiment, Experiment]:
    """Two ordinary experiments, for development and for the test, that name their own authors.

    The division depends on names and the seed alone, so more settings or repeats do not move it.
    """
    found = [
        (block, asked, list(_pools(block, corpora[asked])))
        for block in experiment.blocks()
        for asked in block.corpus
    ]
    held = _held_out([pool for *_, own in found for pool in own], experiment)
    shared = {k: v for k, v in experiment.settings().items() if k not in Block.model_fields}

    def side(test: bool) -> Experiment:
        blocks = [
            block.settings() | {"corpus": [asked]} | choice
            for block, asked, own in found
            for choice in _choices(own, held, test, is_ready_made(corpora[asked]))
        ]
        if not blocks:
            raise InputError(
                "The authors cannot be divided, since the problems link them all together. Give"
                " --group-size with at least twice as many authors, or groups that share no author."
            )
        return Experiment.model_validate(shared | {"problems": blocks, "hold_out": None})

    return side(test=False), side(test=True)


def _pools(block: Block, corpus: LoadedCorpus) -> Iterator[_Pool]:
    for number, authors, size in pools(block, corpus):
        part = corpus.parts[number]
        # Where only the changes are known, the names stand for stretches and not for people.
        named = () if part.changes_only and part.part else authors
        yield _Pool(corpus.name, part.part, named, size if named else 0)


def _held_out(every: Sequence[_Pool], experiment: Experiment) -> set[Hashable]:
    """A share of each pool, corpus or dataset. The authors of a fixed group stay together."""
    linked = DisjointSet(person for pool in every for person in pool.people(pool.authors))
    strata: dict[str, set[Hashable]] = defaultdict(set)
    for pool in every:
        first, *others = people = pool.people(pool.authors)
        for other in others if pool.is_fixed else ():
            linked.merge(first, other)
        where = dataset_of(pool.part) if pool.is_fixed else pool.authors
        strata[repr((pool.corpus, where))] |= people
    circles = {person: c for c in map(frozenset, linked.subsets()) for person in c}
    each = [{circles[person] for person in strata[name]} for name in sorted(strata)]
    # Corpora that cannot be divided within themselves are divided among themselves.
    each = [own for own in each if len(own) > 1] + [{c for o in each if len(o) == 1 for c in o}]
    sides: dict[frozenset[Hashable], bool] = {}
    for own in each:
        share = int((experiment.hold_out or 0) * len(own) + 0.5)
        wanted = min(max(share, 1), len(own) - 1) - sum(sides.get(c, False) for c in own)
        free = sorted(own - sides.keys(), key=lambda c: _lot(c, experiment.seed))
        sides |= {circle: place < wanted for place, circle in enumerate(free)}
    return {person for circle, test in sides.items() if test for person in circle}


def _lot(circle: Iterable[Hashable], seed: int) -> tuple[int, str]:
    name = min(map(str, circle))
    return seed_from(seed, "hold out", name), name


def _choices(
    every: Sequence[_Pool], held: set[Hashable], test: bool, ready_made: bool
) -> Iterator[dict[str, Any]]:
    """The settings that keep a block to one side, for as many blocks as that takes."""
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
