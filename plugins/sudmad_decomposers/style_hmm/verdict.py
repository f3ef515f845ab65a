"""Whether there are several authors, in words that a reader can quote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from sudmad_bench.model import Decomposition, Verdict
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.blocked import BlockedText

WEAK = (
    "The text was divided because --authors asked for it, but the evidence for so many authors is"
    " weak. One writer's style often varies as much with subject, date or voice. Leave out"
    " --authors to have the number estimated."
)
UNDECIDED = (
    "The evidence does not settle whether there is one author or several, because one writer's"
    " style also varies with subject, date or voice. The answer shown is only the likelier one."
    " It may help to add writing by the likely authors, with --sample."
)
TOO_SHORT = "The text is too short to show how many authors it has, so this answer is a guess."
SHORT_TEXT = 1000
"""The tokens that a verdict needs."""
_DECIDED = 0.75
_FALSE_ALARMS = 0.015
_OFTEN = 0.2
_COMPARED = 300


@dataclass(frozen=True, eq=False)
class OneWriterTexts:
    """Texts by one writer: each one's `kind_of`, its tokens, and its log odds of several authors.

    Each was scored by a network that was not fitted on it, with a background that lacks its writer.
    """

    kinds: Sequence[str]
    tokens: Floats
    log_odds: Floats

    def most_like(self, kind: str, tokens: int) -> Floats:
        """Return the log odds of the texts that are nearest in kind, and then in length."""
        unlike = {each: len(set(kind.split()) - set(each.split())) for each in set(self.kinds)}
        distances = 1.5 * np.array([unlike[each] for each in self.kinds]) + abs(
            np.log(self.tokens / tokens)
        )
        return self.log_odds[np.argsort(distances, kind="stable")[:_COMPARED]]


def kind_of(blocked: BlockedText) -> str:
    """Return two words for a text: its form, and the kind of prose that its background has."""
    form = "sections" if blocked.sections[-1] else "flat"
    prose = blocked.background and blocked.background.kind
    return f"{form if blocked.text.ordered else 'documents'} {prose or 'unknown'}"


def undecidable(answer: Decomposition) -> Decomposition:
    """Return the answer for a text that is too short to be divided at all."""
    return replace(answer, p_several=0.5, verdict="undecided", warnings=(TOO_SHORT,))


def doubted(answer: Decomposition, log_odds: float, blocked: BlockedText) -> Decomposition:
    """Return the answer for a given count, with a warning if its log odds are against it."""
    # Without a background, only a direction that stands above the noise can show a difference.
    featureless = not blocked.background and blocked.views.style.lead < 0
    weak = log_odds < 0 or featureless or blocked.text.n_tokens < SHORT_TEXT
    return replace(answer, warnings=(WEAK,) if weak else ())


def judged(
    answer: Decomposition, log_odds: float, blocked: BlockedText, reference: OneWriterTexts
) -> Decomposition:
    """Return an answer with the verdict that these log odds of several authors allow.

    `several` needs odds of three to one, and also that texts by one writer seldom reach them.
    """
    p_several, tokens = float(expit(log_odds)), blocked.text.n_tokens
    if tokens < SHORT_TEXT:
        return replace(undecidable(answer), p_several=p_several)
    others = reference.most_like(kind_of(blocked), tokens)
    as_strong = int((others >= log_odds).sum())
    verdict: Verdict = "one" if p_several < 1 - _DECIDED else "undecided"
    if p_several > _DECIDED and as_strong <= _FALSE_ALARMS * len(others):
        verdict = "several"
    share = as_strong / len(others)
    often = "seldom" if share <= _FALSE_ALARMS else "sometimes" if share < _OFTEN else "often"
    grounds = (
        f"One writer's style {often} varies this much. Of {len(others)} texts of similar kind and"
        f" length, each known to be by one writer, {as_strong or 'none'} showed signs of a second"
        " author that were as strong or stronger."
    )
    warnings = (UNDECIDED,) if verdict == "undecided" else ()
    return replace(
        answer, p_several=p_several, verdict=verdict, grounds=(grounds,), warnings=warnings
    )
