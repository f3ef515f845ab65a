"""Whether there are several authors, in words that a reader can quote."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from scipy.special import expit

from sudmad_bench.model import Decomposition, Verdict
from sudmad_decomposers.style_hmm.fitted import Fitted
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text

WEAK = (
    "The evidence for this split is weak: one author's subjects, periods or voices often differ as "
    "much as the two closest groups do."
)
UNDECIDED = (
    "The text does not decide whether it has one author or several. This is its best division, and "
    "one author's subjects, periods or voices can differ as much."
)
TOO_SHORT = (
    "The text is too short to show how many authors it has, and it may have only one. This "
    "division is a guess, and the evidence for it is weak."
)
_CLOSE = 1 / 3


@dataclass(frozen=True)
class Finding:
    p_several: float
    verdict: Verdict
    grounds: tuple[str, ...]
    warnings: tuple[str, ...]

    def added_to(self, answer: Decomposition) -> Decomposition:
        return replace(answer, **vars(self))


INDIVISIBLE = Finding(0.5, "undecided", (), (TOO_SHORT,))


def believed(log_odds: float, text: Text, settings: Settings) -> float:
    """A few sentences show little, however cleanly they divide."""
    return log_odds * text.n_tokens / (text.n_tokens + settings.short_text + 1e-9)


def judge(
    log_odds: float, text: Text, fitted: Fitted, settings: Settings, favour: float = 0.0
) -> Finding:
    """`log_odds` are those that the best division in two parts two authors.

    `favour` is what samples add to them. The reference books had none.
    """
    log_odds = believed(log_odds, text, settings)
    p_several, needed = float(expit(log_odds + favour)), 1 - 1 / (1 + settings.deciding_odds)
    if text.n_tokens < settings.short_text:
        return Finding(p_several, "undecided", (), (TOO_SHORT,))
    grounds = _grounds(log_odds, fitted)
    if favour:
        grounds += (f"Without the samples, the probability would be {expit(log_odds):.0%}.",)
    if max(p_several, 1 - p_several) < needed:
        return Finding(p_several, "undecided", grounds, (UNDECIDED,))
    return Finding(p_several, "several" if p_several > 0.5 else "one", grounds, ())


def doubt_split(log_odds: float, text: Text, settings: Settings) -> tuple[str, ...]:
    """With the count given: a warning, unless the closest two groups are likely two authors."""
    likely = expit(believed(log_odds, text, settings)) > 0.5
    return () if likely and text.n_tokens >= settings.short_text else (WEAK,)


def close_count(chances: Mapping[int, float], count: int) -> tuple[str, ...]:
    """A warning, if another count is nearly as likely as `count`."""
    other = max(chances.keys() - {count}, key=chances.__getitem__, default=None)
    if other is None or chances[other] < _CLOSE * chances[count]:
        return ()
    return (
        f"The number of authors is uncertain: {other} fits nearly as well as {count}. If you know"
        " the number, give it.",
    )


def _grounds(log_odds: float, fitted: Fitted) -> tuple[str, ...]:
    if not fitted.one:
        return ()
    as_strong = sum(odds >= log_odds for odds in fitted.one)
    as_weak = sum(odds <= log_odds for odds in fitted.several)
    return (
        f"A split at least this strong is found in {as_strong or 'none'} of {len(fitted.one)}"
        " reference books by one author.",
        f"One this weak or weaker is found in {as_weak or 'none'} of {len(fitted.several)} known"
        " collaborations.",
    )
