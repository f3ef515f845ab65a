"""The test of a suspected passage in words, for the terminal, the page and `--summary`."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import compress

from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.manuscript.wording import count, listed
from sudmad_bench.model import SuspectTest
from sudmad_bench.text.tokens import word_counts

LEVEL = SuspectTest.LEVEL
CAVEAT = (
    "The test holds only for a passage that you chose before seeing our division, and for one try."
    " A difference of style is no proof of misconduct: editing, quotation, or a change of genre or"
    " date can cause one too."
)


@dataclass(frozen=True)
class SuspectReport:
    """What a reader is told: which `passage` was tested, the `answer`, and its `grounds`."""

    passage: str
    answer: str
    grounds: list[str]
    caveat: str = CAVEAT

    @classmethod
    def of(cls, findings: Attribution) -> "SuspectReport | None":
        """Describe the test, or return None if no passage was suspected."""
        if not (test := findings.result.suspect):
            return None
        return cls(_passage(findings), _answer(test), [*_grounds(test), *_samples(test)])

    @property
    def lines(self) -> list[str]:
        """All of it, as paragraphs."""
        return [self.answer, self.passage, *self.grounds, self.caveat]


def suspect_record(findings: Attribution) -> dict[str, object] | None:
    """Describe the test for `--summary`. Passages count from 0, with `stop` exclusive."""
    test, report = findings.result.suspect, SuspectReport.of(findings)
    if not test or not report:
        return None
    number, runs = findings.manuscripts[0].number, findings.stretches(findings.request.suspected)
    passages = [{"start": number(a) - 1, "stop": number(b - 1)} for a, b in runs]
    return {**asdict(test), "passages": passages, "in_words": report.lines}


def _passage(findings: Attribution) -> str:
    """Say where the passage is, and how long it is."""
    words, suspected = word_counts(findings.manuscripts[0].sentences), findings.request.suspected
    own = int(sum(compress(words, suspected)))
    return (
        f"The passage is {findings.cited(suspected)}. It has"
        f" {count(own, 'word')}, and the rest has {words.sum() - own:,}."
    )


def _p(value: float) -> str:
    """Write a p-value."""
    return f"p = {value:.3f}" if value < 0.1 else f"p = {value:.2f}"


def _answer(test: SuspectTest) -> str:
    """Say whether the passage differs unusually."""
    if test.p_value is None:
        return f"There is too little text to test the suspected passage. {test.reason}"
    how = "more than is usual" if test.p_value <= LEVEL else "no more than is usual"
    return f"The suspected passage differs from the rest {how} for one writer ({_p(test.p_value)})."


def _grounds(test: SuspectTest) -> Iterator[str]:
    """Say what the passage was compared with, what a negative is worth, and what survives."""
    if test.p_value is None:
        return
    yield (
        f"Of {test.n_compared} passages of like length and shape, {test.n_as_different or 'none'}"
        f" differed as much from the rest of their text. They come from {test.compared_with}."
    )
    if test.p_value == test.p_shared_names != test.p_within_work:
        yield "The p-value also allows for the chance that separate works share so many names."
    if test.p_within_work is not None and test.p_within_work <= LEVEL < test.p_value:
        yield (
            "It does differ more than the parts of one continuous work usually do"
            f" ({_p(test.p_within_work)}). So it may be by another writer, or the same writer may"
            " have written it at another time or for another purpose."
        )
    if test.p_value > LEVEL:
        yield (
            "This does not show that one person wrote it all. At these lengths, the test finds"
            f" about {test.power:.0%} of passages that were taken from another writer's work, and"
            " fewer of those by a collaborator on the same subject."
        )
    if test.nothing_removed:
        yield f"No {listed(test.nothing_removed, 'or')} could be found to remove."
    reruns = (kind for kind in test.without if kind not in test.nothing_removed)
    kept, lost, untested = _by_outcome({f"without {kind}": test.without[kind] for kind in reruns})
    if kept:
        lead = "The difference survives" if test.p_value <= LEVEL else "It is unusual only"
        yield f"{lead} {listed(kept)}."
    if lost and test.p_value <= LEVEL:
        yield (
            f"The difference does not survive {listed(lost, 'or')}. It may lie in what was removed,"
            " or too little may be left to show it."
        )
    elif lost:
        yield f"It is not unusual {listed(lost, 'or')}."
    if untested:
        yield f"Too little is left to test it {listed(untested, 'or')}."


def _by_outcome(p_values: Mapping[str, float | None]) -> tuple[list[str], list[str], list[str]]:
    """Sort some tests into the unusual, the usual and the untested, each with its p-value."""
    tested = {f"{name} ({_p(p)})": p <= LEVEL for name, p in p_values.items() if p is not None}
    return (
        [name for name in tested if tested[name]],
        [name for name in tested if not tested[name]],
        [name for name in p_values if p_values[name] is None],
    )


def _samples(test: SuspectTest) -> Iterator[str]:
    """Say whose sample the passage is nearest to, and from which it differs unusually."""
    others = [name for name, p in test.samples.items() if p is not None and name != test.nearest]
    if others:
        yield (
            f"The passage is nearer to the writing of {test.nearest} than to that of"
            f" {listed(others, 'or')}. Its writer may still be someone who has no sample here."
        )
    if test.nearer_to_rest is not None:
        sides = [f"the writing of {test.nearest}", "the rest of the text"]
        nearer, further = sides[:: -1 if test.nearer_to_rest else 1]
        yield f"The passage is nearer to {nearer} than to {further}."
    unlike, like, short = _by_outcome(test.samples)
    if unlike:
        yield f"It differs unusually from the writing of {listed(unlike)}."
    if like:
        yield (
            f"It does not differ unusually from the writing of {listed(like, 'or')}, which does not"
            " show who wrote it."
        )
    if short:
        yield f"There is too little text to compare it with the writing of {listed(short, 'or')}."
