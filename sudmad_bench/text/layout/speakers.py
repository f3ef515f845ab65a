"""The labels of plays, transcripts and chat exports, which would give the speakers away."""

import re
from collections import Counter
from statistics import median

import regex

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.layout.cuts import PARAGRAPH_BREAK, Cut, interruption

_DATE = r"\d{1,4}[-/.][ ]?(?:\d{1,2}|\p{L}{3})[-/.][ ]?\d{1,4}\.?"
_TIME = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\b\.?)?"
_STAMP = rf"(?:{_DATE}(?:,?[ ]|T|,?[ ]\p{{L}}{{1,3}}[ ]){_TIME}Z?|{_TIME}(?:,?[ ]{_DATE})?)"
_MESSAGE = regex.compile(
    rf"""(?mx) ^ \p{{Cf}}*+ (?:
      (?: \[{_STAMP}\] | \({_STAMP}\) | {_STAMP} (?=\s) ) [ \t]*+ (?:[-–|][ ])?
      (?: <(?P<sender>[^>\n]{{1,40}})> | (?P<sender>[^:\n]{{1,40}}) : (?=\s) )?
    | (?P<sender>[^\n\[(:]{{1,40}}?) (?: ,?[ ][\[(]{_STAMP}[\])]:? | [ ]—[ ]{_STAMP}(?=\s*?$) )
    ) [ \t]*+
    (?: \p{{Cf}}*+ <[^<>\n]{{1,60}}> (?=\s*?$) | \u200e .*+ )?  # Such as <Media omitted>.
    """
)
_CLOCK = re.compile(r"[:.][0-5]\d")
_REST_OF_LINE = regex.compile(r"[^\r\n]*+")
_NAME = r"\p{Lu}[\p{L}\p{M}'’]*+"
_CAPITALS = r"\p{Lu}[\p{Lu}\p{M}'’-]++"
_LABEL = regex.compile(
    rf"""(?mx) ^ [ \t]*+ _? (?:
      (?P<name> (?:\d[ ])? {_CAPITALS} (?:\.?[ ]{_CAPITALS}){{0,3}}+ )
      (?: _?,?[ ]?[(\[] [^()\[\]]{{1,200}} [)\]] )? (?: _?[.:]_? (?=\s|--|—) | _?(?=[ \t]*+\r?$) )
    | (?P<name> {_NAME} (?:[ ](?:{_NAME}|\d++)){{0,2}}+ )
      (?: [ ]?[(\[] [^()\[\]]{{1,200}} [)\]] )? (?: _?(?P<colon>:)_? | \._ | _\. ) (?=\s)
    ) (?:--|—)? \s*+"""
)
_STAGE = regex.compile(
    r"""(?mx) \[ [^\[\]]{1,600} \] | \( _ [^()]{1,600} \) | _\( [^()]{1,600} \)\.?_
    | \[ _? Ex(?:it|eunt) \b .*+
    | (?<=\n[ \t\r]*\n[ \t]*) _? (?:Enter|Re-enter|Exit|Exeunt) \b .*+ (?:\n[ \t]*+\S.*+){0,3}+"""
)
_BLOCK = regex.compile(r"\n[ \t\r]*+\n\s*+")
_FEWEST_TURNS = 3
_MOST_LINES_A_MESSAGE, _MOST_LINES_A_SPEECH = 10, 20
_LONGEST_USUAL_SPEECH = 400


def chat_labels(text: str) -> list[Cut]:
    """Cuts of timestamps and senders, if the text is a chat. Each message is a paragraph."""
    if _MOST_LINES_A_MESSAGE * len(_CLOCK.findall(text)) < text.count("\n"):
        return []
    messages = list(_MESSAGE.finditer(text))
    senders = Counter(message["sender"] for message in messages if message["sender"])
    regular = sum(count for count in senders.values() if count >= _FEWEST_TURNS)
    if 2 * regular <= len(messages) or _MOST_LINES_A_MESSAGE * regular < text.count("\n"):
        return []
    cuts = []
    for message in messages:
        # A line without a sender is the service's own, such as that someone has joined.
        end = message.end() if message["sender"] else _REST_OF_LINE.match(text, message.end()).end()
        cuts.append(Cut(message.start(), end, NonProse.CHAT, PARAGRAPH_BREAK))
    return cuts


def speaker_labels(text: str) -> list[Cut]:
    """Cuts of speakers' names, if much of the text is turns under a few recurring ones."""
    labels = list(_LABEL.finditer(text))
    cast = Counter(label["name"] for label in labels)
    regular = [label for label in labels if cast[label["name"]] >= _FEWEST_TURNS]
    if len({label["name"] for label in regular}) < 2:
        return []
    turns = len(regular)
    if 3 * turns < len(_BLOCK.findall(text)) or _MOST_LINES_A_SPEECH * turns < text.count("\n"):
        return []
    ends = [*(label.start() for label in regular[1:]), len(text)]
    speeches = [end - label.end() for label, end in zip(regular, ends, strict=True)]
    alone = sum("\n" in label[0] for label in regular)
    if 2 * alone > turns and median(speeches) > _LONGEST_USUAL_SPEECH:
        return []  # The names head letters or chapters.
    # A minor part is known by its capitals, which a heading such as ACT II. has too.
    minor = [label for label in labels if label["name"].isupper() and not _is_numbered(label)]
    cuts = [
        interruption(text, label.start(), label.end(), NonProse.SPEAKERS)
        for label in (*regular, *minor)
    ]
    return [cut._replace(filler=PARAGRAPH_BREAK) for cut in cuts]


def stage_directions(text: str) -> list[Cut]:
    """Cuts of a play's bracketed directions, entrances and exits."""
    return [
        interruption(text, found.start(), found.end(), NonProse.STAGE)
        for found in _STAGE.finditer(text)
    ]


def _is_numbered(label: regex.Match[str]) -> bool:
    """Whether a label holds a Roman numeral."""
    return bool(regex.search(r"\b[IVXL]++\b", label["name"]))
