"""Each kind of problem that make_standard.py draws from one part's works.

A control is drawn together with its counterpart, from the same pool and with the same lengths.
"""

import contextlib
from collections import Counter, defaultdict
from itertools import groupby

import numpy as np
from standard_drawing import (
    MODERN,
    Draft,
    Stretch,
    TooLittle,
    TrackDrawer,
    assembled,
    passages,
    reaching,
    whole,
)

BOOKS = ("novel", "stories", "nonfiction", "drama")


def is_modern(works):
    """Say whether a pool has short pieces, and not books."""
    return works[0].genre in MODERN


def merge(track, works, size):
    """The papers' merge: writers take turns, and each resumes where they left off."""
    total = track.length(2000, 8000) * size // 2 if is_modern(works) else track.length(7000, 15000)
    left = []
    for words in track.divided(total, size):
        count = track.rng.randint(1, max(1, words // 600)) if is_modern(works) else 1
        own = track.writer(works, [words // count] * count)
        stretches = [track.stretch(work, words // count) for work in own]
        left.append([(each.work, number) for each in stretches for number in each.sentences])
    longest, order, last = min(200, sum(map(len, left)) // (2 * size)), [], None
    while any(left):
        turn = track.rng.choice([own for own in left if own and own is not last] or [last])
        run, last = track.rng.randint(1, longest), turn
        order += turn[:run]
        del turn[:run]
    runs = [(work, [n for _, n in run]) for work, run in groupby(order, lambda pair: pair[0])]
    return [Draft("pair" if size == 2 else "four", runs, paragraphs=False)]


def merges(track):
    """Deal the writers into fours and pairs, each writer once."""
    track.fill(50, lambda *given: merge(*given, 4), most_uses=0)
    track.fill(370, lambda *given: merge(*given, 2), most_uses=0)


def pieces_and_report(track, works):
    """One writer's separate pieces, and a report of that shape from as many works by several."""
    rng = track.rng
    total = rng.randint(3500, 4500) if rng.random() < 0.4 else track.length(2000, 15000)
    lengths = track.divided(total, rng.randint(3, 8))
    # A modern section is a piece of its own. Few novelists have more than two books here.
    n_works = len(lengths) if is_modern(works) else 2
    slots = track.shuffled([at % n_works for at in range(len(lengths))])
    needs = [
        sum(n for n, at in zip(lengths, slots, strict=True) if at == w) for w in range(n_works)
    ]
    n_writers = min(n_works, rng.choice([2, 2, 3, 3, 4, 4, 5, 6, 8]))
    alone = track.writer(works, needs)
    shares = np.array_split(needs, n_writers)
    several = [work for share in shares for work in track.writer(works, share.tolist())]
    sections = track.shown("pieces")
    return [
        assembled(
            kind,
            [track.stretch(own[at], n) for at, n in zip(slots, lengths, strict=True)],
            sections,
        )
        for kind, own in (("pieces", alone), ("report", several))
    ]


def book(track, works):
    """A run of one book's chapters."""
    words = track.length(6000, 27000)
    run = track.stretch(track.writer(works, [words])[0], words, chapters=True)
    return [assembled("book", [run], track.shown("chapters"))]


def continuation(track, works, *, with_control):
    """Runs of chapters by two or three novelists and, as a control, from two books by one."""
    count = 2 if with_control else track.rng.choice([2, 3])
    lengths = track.divided(track.length(10000, 28000), count)
    drawn = {"omnibus": track.writer(works, lengths)} if with_control else {}
    drawn["continuation"] = [track.writer(works, [words])[0] for words in lengths]
    sections = track.shown("chapters")
    return [
        assembled(
            kind,
            [track.stretch(*each, chapters=True) for each in zip(own, lengths, strict=True)],
            sections,
        )
        for kind, own in drawn.items()
    ]


def collections(track, genre):
    """Return the works of each volume, issue or sitting of a genre."""
    found = defaultdict(list)
    for work in track.works:
        if work.collection and work.genre == genre:
            found[work.source, work.collection].append(work)
    return list(found.values())


def add_freshest(track, kind, candidates, count):
    """Add the real texts, each a list of works, that bring the most new writers and fewest old."""

    def staleness(works):
        uses = [track.uses[author] for author in {work.author for work in works}]
        return sum(uses), -min(len(uses), 5)

    candidates = track.shuffled(candidates)
    for _ in range(min(count, len(candidates))):
        works = candidates.pop(candidates.index(min(candidates, key=staleness)))
        longest = 30000 // len(works)
        track.add(assembled(kind, [reaching(w, 0, longest) for w in works], track.shown("pieces")))


def hands(track):
    """Real texts first, since they leave no choice of writers, and then the assembled ones."""

    def writers(works):
        return len({work.author for work in works})

    volumes = collections(track, "chapter")
    add_freshest(track, "volume", [works for works in volumes if writers(works) > 1], 6)
    add_freshest(track, "book", [works for works in volumes if writers(works) == 1], 4)
    issues = [works for works in collections(track, "article") if writers(works) > 2]
    add_freshest(track, "volume", issues, 22)
    turns = [
        sitting[start : start + track.rng.randint(6, 14)]
        for sitting in collections(track, "speech")
        for start in range(0, len(sitting) - 5, 14)
    ]
    debates = [run for run in turns if writers(run) > 1 and sum(w.words for w in run) > 3000]
    add_freshest(track, "debate", debates, 30)
    track.fill(20, lambda *given: continuation(*given, with_control=True), ["novel"])
    track.fill(55, pieces_and_report, BOOKS)
    track.fill(32, pieces_and_report, ["article"])
    track.fill(38, pieces_and_report, ["speech"])
    track.fill(30, lambda *given: continuation(*given, with_control=False), ["novel"])
    track.fill(130, book, BOOKS)


def guest_and_control(track, works):
    """A host's text with a passage of another writer's, and one with a passage of their own."""
    host_words = track.length(1200, 4000) if is_modern(works) else track.length(3000, 8000)
    words = track.length(330, min(1400, host_words // 3))
    own = track.writer(works, [host_words, words])
    other = [*track.writer(works, [host_words]), *track.writer(works, [words])]
    drafts = []
    for kind, (host_work, guest_work) in (("own", own), ("other", other)):
        host, passage = track.stretch(host_work, host_words), track.stretch(guest_work, words)
        places = [at for at in range(host.first + 1, host.end) if not host_work.opens[at]]
        if not places or not 300 <= passage.words <= 1500:
            raise TooLittle
        place = track.rng.choice(places)
        before, after = host._replace(end=place), host._replace(first=place)
        shift = len(before.sentences) + len(passage.sentences)
        starts = {0, *before.section_starts, *(shift + start for start in after.section_starts)}
        drafts.append(Draft(kind, passages([before, passage, after]), sorted(starts)))
    return drafts


def guest(track):
    """As many texts with a guest as without."""
    track.fill(100, guest_and_control)


def document_set(track, works, kind, sizes):
    """Documents by as many writers as there are `sizes`, each from as many works as can be had."""
    words, stretches = track.length(350, 700 if sum(sizes) > 100 else 1000), []
    spreads = (40, 20, 12, 4) if is_modern(works) else (2, 1) if kind == "mixed" else (2,)
    for size in sorted(sizes, reverse=True):
        lengths = [round(words * track.rng.uniform(0.8, 1.2)) for _ in range(size)]
        for spread in spreads:
            shares = [lengths[at::spread] for at in range(min(spread, size))]
            room = [sum(share) * min(len(share), 2) for share in shares]
            with contextlib.suppress(TooLittle):
                own = track.writer(works, room)
                break
        else:
            raise TooLittle
        stretches += [
            track.stretch(w, n, slack=1.6)
            for w, share in zip(own, shares, strict=True)
            for n in share
        ]
    return [Draft(kind, passages(track.shuffled(stretches)), unit="documents")]


def documents(track):
    """Sets of documents, from all by one writer to one each."""

    def mixed(total, n_writers):
        chosen = track.rng.choices(range(n_writers), track.divided(1000, n_writers), k=total)
        return list(Counter(chosen).values())

    def uneven():
        n_writers = track.rng.randint(3, 14)
        weights = [1 / rank for rank in range(1, n_writers + 1)]
        chosen = track.rng.choices(range(n_writers), weights, k=track.length(10, 80))
        return list(Counter(chosen).values())

    shapes = [
        ("few", 3, lambda: [40] * 5, MODERN),
        ("few", 9, lambda: [40] * 5, BOOKS),
        ("mixed", 1, lambda: mixed(500, 20), None),
        ("mixed", 3, lambda: mixed(track.length(100, 200), track.rng.randint(10, 25)), None),
        ("one", 7, lambda: [track.rng.randint(10, 16)], MODERN),
        ("one", 8, lambda: [track.length(10, 40)], BOOKS),
        ("each", 10, lambda: [1] * 20, MODERN),
        ("each", 5, lambda: [1] * 20, BOOKS),
        ("mixed", 7, uneven, ["article"]),
        ("mixed", 6, uneven, ["speech"]),
        ("mixed", 11, uneven, BOOKS),
    ]
    for kind, count, sizes, genres in shapes:
        track.fill(count, lambda t, works, k=kind, s=sizes: document_set(t, works, k, s()), genres)


def named(track, works, kind):
    """A text with samples from other works: of its writers, but for one if `absent`, and outsiders.

    There are always three candidates, so that their number says nothing of the answer.
    """
    rng, modern = track.rng, is_modern(works)
    n_writers = rng.choice([1, 2, 2, 2, 2, 2, 2, 3])
    words = track.length(800, 1500) if modern else track.length(1000, 2500)
    sample = [track.length(700, 1300)] * rng.randint(1, 2) if modern else [2500]
    sections, candidates = [], []
    for number in range(n_writers):
        count = rng.randint(1, 2) + (not modern) + (n_writers == 1)
        lengths = track.divided(words * count, count)
        needs = lengths if modern else [3 * sum(lengths)]
        own = track.writer(works, [*sample, *needs])
        texts = own[len(sample) :] * (1 if modern else count)
        sections += [track.stretch(*each) for each in zip(texts, lengths, strict=True)]
        if number or kind == "present":
            candidates.append(own[: len(sample)])
    candidates += [track.writer(works, sample) for _ in range(3 - len(candidates))]
    draft = assembled(kind, track.shuffled(sections), track.shown("pieces"))
    draft.samples = passages(
        track.stretch(work, sample[0]) for own in track.shuffled(candidates) for work in own
    )
    return [draft]


def names(track):
    """Texts whose writers all have a sample, and half as many of which one has none."""
    for _ in range(40):
        for kind in ("present", "absent", "present"):
            track.fill(1, lambda t, works, kind=kind: named(t, works, kind))


TRACKS = (merges, hands, guest, documents, names)


def writers_corpus(works):
    """Yield each pool's works: up to three books or six pieces a writer, cut to 15,000 words."""
    track = TrackDrawer(works, "writers")
    for (source, genre), pool in track.pools.items():
        stretches = []
        for _, run in groupby(sorted(pool, key=lambda w: w.author), lambda work: work.author):
            own = track.shuffled(list(run))
            long_enough = [work for work in own if work.words >= 500]
            stretches += map(_spread, long_enough[: 6 if genre in MODERN else 3])
        draft = assembled(f"{source}/{genre}", [s for own in stretches for s in own], "chapters")
        draft.passages = [(s[0].work, [n for each in s for n in each.sentences]) for s in stretches]
        yield draft


def _spread(work):
    """Return a short work whole, and of a long one ten stretches from sections all through it."""
    if work.words <= 15000:
        return [whole(work)]
    found = []
    for tenth in range(10):
        first, end = work.ends.searchsorted(np.array([tenth, tenth + 1]) * work.words / 10).tolist()
        starts = (at for at in range(first, end) if work.opens[at])
        start = next((at for at in starts if reaching(work, at, 1500).end <= end), first)
        found.append(Stretch(work, start, min(end, reaching(work, start, 1500).end)))
    return [each for each in found if each.end > each.first]
