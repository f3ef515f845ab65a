"""Drawing writers and stretches of their works, for the problems of make_standard.py.

A problem's works come from one pool (a source's works of one genre) and one period. Its writers are
those whom the track has used least.
"""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from standard_works import WritersWork

MODERN = ("article", "speech", "chapter")
FLAT_SHARE = 0.2
"""The share of the texts in `hands` and `names` that are shown without sections."""


class TooLittle(Exception):
    """The works at hand cannot supply what was drawn, so it is drawn again."""


class Stretch(NamedTuple):
    """A work's paragraphs from `first` up to `end`."""

    work: WritersWork
    first: int
    end: int

    @property
    def words(self):
        """Its length."""
        return words_before(self.work, self.end) - words_before(self.work, self.first)

    @property
    def sentences(self):
        """The numbers of its sentences in the work's file."""
        return [n for span in self.work.spans[self.first : self.end] for n in range(*span)]

    @property
    def section_starts(self):
        """Where the work's own sections start among those sentences."""
        lengths = (stop - start for start, stop in self.work.spans[self.first : self.end])
        starts = accumulate(lengths, initial=0)
        opens = self.work.opens[self.first : self.end]
        return [start for start, is_start in zip(starts, opens, strict=False) if is_start]


@dataclass
class Draft:
    """A problem. Its `passages` and `samples` are each a work and the numbers of some sentences."""

    kind: str
    passages: list
    sections: list = field(default_factory=list)
    samples: list = field(default_factory=list)
    paragraphs: bool = True
    unit: str = "sentences"


def words_before(work, paragraph):
    """Return how many of a work's words come before a paragraph."""
    return int(work.ends[paragraph - 1]) if paragraph else 0


def reaching(work, first, words):
    """Return the shortest stretch from a paragraph that has so many words, or else all the rest."""
    last = int(work.ends.searchsorted(words_before(work, first) + words))
    return Stretch(work, first, min(last + 1, len(work.spans)))


def whole(work):
    """Return a work as a stretch."""
    return Stretch(work, 0, len(work.spans))


def passages(stretches):
    """Return stretches as a draft holds them."""
    return [(each.work, each.sentences) for each in stretches]


def assembled(kind, stretches, sections):
    """Return a text of stretches. Its `sections` are these "pieces", their "chapters", or None."""
    starts, own = set(), passages(stretches)
    offsets = accumulate((len(numbers) for _, numbers in own), initial=0)
    for each, offset in zip(stretches, offsets, strict=False):
        inner = each.section_starts if sections == "chapters" else []
        starts |= {offset + start for start in (0, *inner)}
    return Draft(kind, own, sorted(starts) if sections else [])


class TrackDrawer:
    """Draws one track's problems, and counts how often it has used each writer."""

    def __init__(self, works, name):
        self.rng, self.uses, self.drafts = random.Random(name), Counter(), []
        self.works, self.pools = works, defaultdict(list)
        for work in works:
            self.pools[work.source, work.genre].append(work)
        self._taken, self._chosen = defaultdict(list), set()

    def add(self, draft):
        """Keep a problem."""
        self.drafts.append(draft)
        self.uses.update({work.author for work, _ in draft.passages})

    def fill(self, count, draw, genres=None, most_uses=9):
        """Add `count` draws, each from a period's works, reusing writers only if need be.

        Pools are drawn by the root of their unused writers, so that no large one fills the track,
        and speeches half as often, since staff may have drafted them.
        """
        pools = [works for (_, genre), works in self.pools.items() if genre in (genres or [genre])]
        shares = [0.5 if works[0].genre == "speech" else 1 for works in pools]
        allowed, failures = 0, 0
        while count and allowed <= most_uses:
            free = [[w for w in works if self.uses[w.author] <= allowed] for works in pools]
            weights = [
                len({work.author for work in works}) ** 0.5 * share + 1e-9
                for works, share in zip(free, shares, strict=True)
            ]
            self._taken.clear()
            self._chosen.clear()
            try:
                for draft in draw(self, self._period(self.rng.choices(free, weights)[0])):
                    self.add(draft)
                count, failures = count - 1, 0
            except TooLittle:
                failures += 1
                allowed += failures % 400 == 0

    def _period(self, works):
        """Return the works near a random one in time: within 25 years, or 4 for modern pieces."""
        if not works:
            raise TooLittle
        middle = self.rng.choice(works)
        reach = 4 if middle.genre in MODERN else 25
        return [w for w in works if abs((w.year or 0) - (middle.year or 0)) <= reach]

    def writer(self, works, lengths):
        """Return a separate work for each of these lengths, by one writer not yet in the draw."""
        by_author = defaultdict(list)
        for work in works:
            if work.author not in self._chosen and work.words >= min(lengths):
                by_author[work.author].append(work)
        order = sorted(range(len(lengths)), key=lambda at: -lengths[at])
        for author in sorted(by_author, key=lambda name: (self.uses[name], self.rng.random())):
            left, found = self.shuffled(by_author[author]), {}
            for at in order:
                if work := next((each for each in left if each.words >= lengths[at]), None):
                    found[at] = left.pop(left.index(work))
            if len(found) == len(lengths):
                self._chosen.add(author)
                return [found[at] for at in range(len(lengths))]
        raise TooLittle

    def stretch(self, work, words, *, chapters=False, slack=1.25):
        """Return so many words, within a factor of `slack`, from a place not yet in the draw.

        With `chapters`, it is whole chapters where the work has any that fit.
        """
        opens = np.flatnonzero([*work.opens, True]).tolist()
        anywhere = range(int(work.ends.searchsorted(work.words - words, side="right")) + 1)
        trials = [(first, True) for first in self.shuffled(opens[:-1])] if chapters else []
        trials += [(first, False) for first in self.rng.choices(anywhere, k=20)]
        for first, to_chapter_end in trials:
            found = reaching(work, first, words)
            if to_chapter_end:
                found = found._replace(end=min(opens, key=lambda end: abs(end - found.end)))
            is_free = all(found.end <= a or b <= first for _, a, b in self._taken[work])
            if is_free and words / slack <= found.words <= words * slack:
                self._taken[work].append(found)
                return found
        raise TooLittle

    def shuffled(self, items):
        """Return the items in a random order."""
        return self.rng.sample(list(items), len(items))

    def length(self, least, most):
        """Return a number whose logarithm is uniform."""
        return round(least * (most / least) ** self.rng.random())

    def divided(self, total, count):
        """Return `count` lengths that add up to a total, the longest at most twice the shortest."""
        shares = [self.rng.uniform(1, 2) for _ in range(count)]
        return [round(total * share / sum(shares)) for share in shares]

    def shown(self, sections):
        """Return the kind of sections, or None for a text that is to be flat."""
        return None if self.rng.random() < FLAT_SHARE else sections
