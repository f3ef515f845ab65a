"""Taking things out of sentences: quoted speech, proper names, or any chosen words."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby, pairwise

import regex

from sudmad_bench.text import tokens
from sudmad_bench.text.tokens import rewriter

_JOIN = "\u2029"  # Stands between the sentences of a paragraph.
_MOST_IN_LOWER_CASE = 0.2

# Speech that goes on for paragraphs is opened in each and closed only in the last. A straight mark
# is also an apostrophe or a closing mark, so its neighbours must show that it opens.
_SPEECH = r"""
    “[^”]{{0,{0}}}(?:”|\Z) | „[^“”"]{{0,{0}}}(?:[“”"]|\Z) | 「[^」]{{0,{0}}}(?:」|\Z)
  | 『[^』]{{0,{0}}}』 | «[^»]{{0,{0}}}(?:»|\Z)
  | (?<![^\s(\p{{Pd}}])[»”]\w[^«»”]{{0,{0}}}(?:[«»”]|\Z)
  | (?<![^\s(:\p{{Pd}}])"(?=\S)[^"]{{0,{0}}}(?:"|\Z)
  | (?<![^\s(\p{{Pd}}])['‘‚](?![Tt](?:is|was)\b|em\b|\d)\w(?:[^'‘’]|(?<=\w)['’](?=\w)){{0,{0}}}['‘’]
  | \A(?:‘|—|―|–|--|-\s).{{0,{0}}}\Z
"""
_WITHIN_PARAGRAPH = regex.compile(_SPEECH.format(""), regex.VERBOSE | regex.DOTALL)
# Without paragraphs, one stray mark must not swallow the rest of the text.
_WITHIN_TEXT = regex.compile(_SPEECH.format(3000), regex.VERBOSE | regex.DOTALL)
_DASHED = regex.compile(r"(?:—|―|–|--|-\s)")


def without_dialogue(sentences: Sequence[str], paragraphs: Sequence[int] | None) -> list[str]:
    """Without what stands in quotation marks, or in a paragraph that opens with a dash."""
    plain = [sentence.replace(_JOIN, " ") for sentence in sentences]
    if paragraphs is None:
        return _unquoted(["" if _DASHED.match(s) else s for s in plain], _WITHIN_TEXT)
    runs = groupby(zip(paragraphs, plain, strict=True), key=lambda pair: pair[0])
    return [s for _, run in runs for s in _unquoted([s for _, s in run], _WITHIN_PARAGRAPH)]


def name_remover(sentences: Iterable[str]) -> Callable[[str], str]:
    """Removes the words that nearly always have a capital in the middle of these sentences."""
    seen: Counter[str] = Counter()
    for sentence in sentences:
        found = tokens.tokenize(sentence, punctuation=True)
        seen.update(
            word
            for before, word in pairwise(found)
            if word.islower() or before[0].isalnum() or before in ",;"
        )
    capitalised: Counter[str] = Counter()
    for word, uses in seen.items():
        if word[0].isupper() and word[1:]:
            capitalised[word.lower()] += uses
    names = {word for word, uses in capitalised.items() if seen[word] <= _MOST_IN_LOWER_CASE * uses}
    return rewriter(lambda word: "" if word[0].isupper() and word.lower() in names else word)




def _unquoted(sentences: Sequence[str], speech: regex.Pattern[str]) -> list[str]:
    left = speech.sub(lambda said: " " + _JOIN * said[0].count(_JOIN), _JOIN.join(sentences))
    return [" ".join(sentence.split()) for sentence in left.split(_JOIN)]
