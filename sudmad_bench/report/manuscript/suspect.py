"""The test of a suspected passage in words, for the terminal, the page and `--summary`."""

from collections.abc import Iterator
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
    if test.p_within_work is not None and test.p_within_work <= LEVEL < test.p_value:
        yield (
            "It does differ more than the parts of one continuous work usually do"
            f" ({_p(test.p_within_work)}). So it may be by another writer, or the same writer may"
            " have written it at another time or for another purpose."
        )
    if test.p_value > LEVEL:
        yield (
            "This does not show that one person wrote it all. At these lengths, the test finds"
            f" about {test.power:.0%} of the passages that are by someone else."
        )
    values = {f"without {kind}": p for kind, p in test.without.items()}
    kept = [f"{how} ({_p(p)})" for how, p in values.items() if p is not None and p <= LEVEL]
    lost = [f"{how} ({_p(p)})" for how, p in values.items() if p is not None and p > LEVEL]
    is_unusual = test.p_value <= LEVEL
    if kept:
        yield f"The difference {'survives' if is_unusual else 'is unusual only'} {listed(kept)}."
    if lost:
        lead = "The difference does not survive" if is_unusual else "Nor is it unusual"
        yield f"{'It is not unusual' if kept and not is_unusual else lead} {listed(lost, 'or')}."
    if untested := [how for how, p in values.items() if p is None]:
        yield f"Too little is left to test it {listed(untested, 'or')}."


def _samples(test: SuspectTest) -> Iterator[str]:
    """Say whose sample the passage is nearest to, and from which it differs unusually."""
    values = {name: p for name, p in test.samples.items() if p is not None}
    if test.nearest:
        others = [name for name in values if name != test.nearest]
        rival = f"that of {listed(others, 'or')}" if others else "the rest of the text"
        yield (
            f"The passage is nearer to the writing of {test.nearest} than to {rival}. Its writer"
            " may still be someone who has no sample here."
        )
    elif len(values) == 1 and test.p_value is not None:
        yield f"The passage is nearer to the rest of the text than to the writing of {min(values)}."
    if unlike := [f"{name} ({_p(p)})" for name, p in values.items() if p <= LEVEL]:
        yield f"It differs unusually from the sample{'s' * bool(unlike[1:])} of {listed(unlike)}."
    if like := [f"{name} ({_p(p)})" for name, p in values.items() if p > LEVEL]:
        yield f"It does not differ unusually from the sample of {listed(like, 'or')}."
    if short := [name for name in test.samples if name not in values]:
        yield f"There is too little text to compare it with the sample of {listed(short, 'or')}."
