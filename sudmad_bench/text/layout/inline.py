"""What stands inside a sentence and is no part of its style: citations, addresses and formulas."""

import re
from collections.abc import Iterable, Iterator

import regex

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.layout.cuts import Cut
from sudmad_bench.text.sentences import Span

YEAR = r"(?<![\d.,]\d|\d)(?:1[5-9]|20)\d\d(?![\d%]|[.,]\d{1,2}\b(?![(（]))"
_URL_SIGN = r"[^\s<>()\[\]{}\"“”«»\u3000-\u9fff\uff00-\uffef]"
ADDRESS = rf"""(?:
    (?<![\w.]) (?: (?:https?|s?ftp|git|file):[ ]?//(?:\s(?=[\w-]++\.\w))?
        | www\.(?=\w) | (?i:arxiv):[ ]?(?=\d)
        | (?i:doi:?[ ]?)? 10\.\d{{4,5}}/ )
    (?: {_URL_SIGN} | \({_URL_SIGN}{{1,80}}\)
      | (?<=[/._-])\r?\n[ ]*+(?=[a-z\d~][\w-]{{0,60}}+(?:/|\.[a-z])) ){{1,500}} (?<![.,;:!?'’])
  | (?<![\w.+-]) (?:mailto:)? (?: [\w.+-]{{1,64}}+ | \{{[\w.,\s]{{1,200}}\}} )
    @ [\w-]{{1,63}}+ (?:\.[\w-]{{1,63}}+){{1,6}}+ )"""
_ADDRESS = regex.compile(ADDRESS, regex.X)
_ADDRESS_CUES = ("//", "www.", "@", "10.1", "10.2", "10.3", "10.4", "10.5", "10.7", "Xiv:")

_NAME = r"(?:\p{Lu}(?:-\s{1,80}+\p{Ll}|[\p{L}\p{M}'’.&-]){1,40}+|\p{Lo}[\p{Lo}\p{M}]{0,20}+)"
_DATED = rf"(?:{YEAR}[a-z]?\b|n\.d\.|in\spress|forthcoming)"
_PAGES = r"(?:\s?[,:]\s?(?:\p{L}{1,7}\.?\s?|§\s?)?\d{1,4}+(?:\s?[-–]\s?\d{1,4}+)?(?:\s?ff?\.?)?)?"
_YEARS = rf"{_DATED}(?:[,/]\s?(?:{_DATED}|[a-z]\b(?!\.))){{0,9}}+{_PAGES}"
# Between the names stand a few short words at most, such as "and", "van der" or "et al.".
_AUTHORS = rf"{_NAME}(?:[\s,，、/&]{{1,80}}+(?:{_NAME}|\p{{Ll}}{{1,4}}+\.?)){{0,12}}?"
_REMARK = (  # More pages, or such words as "for a review".
    r"(?:,\s\d{1,3}+(?:[-–]\d{1,3}+)?(?!\d)){0,9}+"
    r"(?:,?\s++(?:for|emphasis|among|and\sreferences)(?:\s++\p{Ll}++){1,4}+(?=[;)\]]))?"
)
_WORK = rf"{_AUTHORS}[\s,，]{{0,80}}+(?:{_YEARS}|[(\[]{_YEARS}[)\]]){_REMARK}"
_LEAD = r"(?:(?:[\p{L}.]{1,12}+,?\s++){1,4}?)?"
_KEY = r"(?:[1-9]\d{0,2}+|\p{Lu}[\p{L}+-]{0,12}+[ -]?\d{2,4}+[a-z]?)"
_NUMBERS = r"\d{1,3}+(?:[-–,]\s?\d{1,3}+){0,30}+"
_CITATION = regex.compile(
    rf"""(?x)
      [(\[（] (?P<works> {_LEAD} (?>{_WORK}) (?: [;,；]\s*+ {_LEAD} (?>{_WORK}) ){{0,30}}+ ) [)\]）]
    | [(\[（] (?<= (?:\p{{Lu}}[\w'’-]{{0,40}}|\p{{Lo}}|\bal\.) \s{{0,80}} . ) {_YEARS} [)\]）]
    | \[ (?P<keys> {_KEY} (?: \s?[-–,;，]\s*+ {_KEY} ){{0,30}}+ {_PAGES} ) \]
    | \( (?i: (?:cf\.\s|vgl\.\s)? (?:ibid|ebd|op\.\scit) ) \.? {_PAGES} \)
    | \( (?P<listed> {_NAME} ) (?: \s(?:and|&)\s{_NAME} | \set\sal\. )? \s {_NUMBERS} \)
    | \( (?<=\p{{Ll}}\s\() (?=(?P<listed>\d++)) {_NUMBERS} \) (?=[.,;])
    """
)
_BRACKET_WITH_DIGIT = re.compile(r"[(\[（](?=[^(\[（)\]）\d]{0,200}+[\d(])")
_MONTH = regex.compile(
    r"""(?ix) \b (?: jan(?:uary?|vier)? | f[eé][bv](?:ruary?|rier)? | mar(?:ch|s)? | märz
    | a[pv]r(?:il)? | ma[yi] | ju[nl][eiy]? | jui(?:n|llet) | aug(?:ust)? | août | sept?
    | o[ck]t(?:ob(?:er|re))? | nov | d[eé][cz] | (?:sept|nov|d[eé][cz])emb(?:er|re)
    | in | since | from | until | of | before | after | by ) [.,]{0,2} \s++ \d"""
)
_AFTER_WORD = regex.compile(r"(?r)[\p{L}\p{M},)]\s{1,80}\Z")
_RAISED = regex.compile(r"(?<=\p{L}{3}|[.,;)])[⁰¹²³⁴-⁹]++(?:[,˒⁻–-][⁰¹²³⁴-⁹]++)*+")

_RELATION = r"[=<>≈≠≡≤≥∼≃≅∝≪≫∈∉⊂⊃⊆⊇→←↔⇒⇔↦]"
_SYMBOL = r"[[\p{Sm}\U0001d400-\U0001d7ffℂℕℚℝℤℓ]--[|~+<>¬]]"
_FUNCTION = r"(?:log|ln|exp|sin|cos|tan|max|min|mod|lim|gcd|det)"
_GREEK = r"(?<![\p{L}\p{M}'’])\p{Greek}(?![\p{Greek}\p{M}'’])"
_DOTS = r"(?:\.[ ]\.[ ]\.(?![ ]\.)|·[ ]·[ ]·)"
_FORMULA_CUE = regex.compile(
    rf"(?V1){_SYMBOL}|{_RELATION}|{_GREEK}|\s\+\s|,\s?(?:{_DOTS}|\.\.\.|…)\s?,|(?<=\w)\^(?=[\w{{(])"
)
_EQUALS = re.compile("[=<>≈≠≤≥∈]")
_EQUATION = regex.compile(r"(?<=(?<![\w.-])\p{L}[\d²)]? ?). ?[-−.]?(?:\d|\p{L}\b|\p{L}{1,2}[²^])")
_MOST_CHARACTERS_AN_EQUATION = 3000
_TOKEN = regex.compile(rf"(?:{_DOTS}|[^\s\u3000-\u9fff\uff00-\uffef])++")
_STOP = regex.compile(r"(?r)(?<!\. ?)\.\Z")
_OPERATOR = regex.compile(rf"(?V1)(?:{_SYMBOL}|{_RELATION}|[-+*/·^|:!])++")
_OPERAND = regex.compile(rf"(?:{_FUNCTION}|\P{{L}}|\p{{L}}(?!\p{{L}})|\p{{L}}++(?=[(_^\d]))++")
_SHORT_WORD = regex.compile(r"[aAIyeouèàéiwzвиксуояа]")
_LONG_WORD = regex.compile(r"\p{L}{4}")
_GREEK_WORD = regex.compile(r"\p{Greek}{3}")
_OPENER = regex.compile(r"(?r)[(\[（<⟨](?i:see|cf\.|e\.g\.|vgl\.|voir|véase)?,?\s?\Z")
_CLOSER = regex.compile(r"\s?[)\]）>⟩]")
_BETWEEN = regex.compile(r"[ ]?[,;–-]?\s?")
_EMPTY = r"[ ]++\([ ,;]*+\)"
_LEFT_OVER = regex.compile(
    rf"""(?x) (?=[ ,]) (?<=[\p{{L}}\p{{N}})”’,]) (?:
      (?: {_EMPTY} | (?<!,)[ ]*+,(?=[ ]*+[,.](?!\S)) )*+ [ ]*+ (?= [.,](?:\s(?!\.)|\Z) | \) )
    | {_EMPTY} )"""
)


def citations(text: str) -> list[regex.Match[str]]:
    """All that has the form of a citation: (Lee 2003), the year of Lee (2003), [3] or (Lee 45)."""
    found = (_CITATION.match(text, cue.start()) for cue in _BRACKET_WITH_DIGIT.finditer(text))
    return [match for match in found if match and not _MONTH.search(match["works"] or "")]


def is_surely_cited(citation: regex.Match[str]) -> bool:
    """Whether a citation can hardly be a date, the mark of a note or a paragraph's number."""
    if citation["keys"]:
        return bool(_AFTER_WORD.match(citation.string, 0, citation.start()))
    return bool(citation["works"])


def masked(text: str, found: Iterable[regex.Match[str]]) -> str:
    """The text with plain words in place of citations of several works, which resemble a list."""
    pieces, end = [], 0
    for citation in (match for match in found if ";" in (match["works"] or "")):
        start = max(end, citation.start())
        pieces += [text[end:start], re.sub(r"\S", "a", text[start : citation.end()])]
        end = max(end, citation.end())
    return "".join([*pieces, text[end:]])


def raised_citations(text: str) -> Iterator[Span]:
    """The raised numbers after words, unlike the power of a unit such as m²."""
    return (found.span() for found in _RAISED.finditer(text))


def addresses(text: str) -> list[Span]:
    """The web addresses, DOIs and email addresses."""
    is_possible = any(cue in text for cue in _ADDRESS_CUES)
    return [found.span() for found in _ADDRESS.finditer(text)] if is_possible else []


def has_equation(text: str) -> bool:
    """Whether a text has equations such as "x = 2" more often than a book would by chance."""
    count = sum(bool(_EQUATION.match(text, sign.start())) for sign in _EQUALS.finditer(text))
    return count * _MOST_CHARACTERS_AN_EQUATION > len(text)


def formulas(text: str) -> Iterator[Span]:
    """The runs of operators and operands that have a mathematical sign among them."""
    is_greek = 50 * len(_GREEK_WORD.findall(text)) > len(text)
    for line in regex.finditer(r"[^\r\n]++(?:\r?\n[ \t]*+\S[^\r\n]*+)*+", text):
        if not _FORMULA_CUE.search(line[0]):
            continue
        tokens = list(_TOKEN.finditer(text, *line.span()))
        run: list[regex.Match[str]] = []
        for at, token in enumerate(tokens):
            beside = tokens[max(0, at - 1) : at + 2]
            is_joined = not run or text[run[-1].end() : token.start()].isspace()
            is_part = _is_mathematical(token[0], any(_OPERATOR.fullmatch(t[0]) for t in beside))
            if run and not (is_part and is_joined):
                yield from _formula(text, run[0].start(), run[-1].end(), is_greek)
                run = []
            run += [token] * is_part
            if run and (_STOP.match(token[0]) or token is tokens[-1]):
                yield from _formula(text, run[0].start(), token.end(), is_greek)
                run = []


def _is_mathematical(token: str, is_beside_operator: bool) -> bool:
    """Whether a token may be part of a formula. A word of one letter needs an operator by it."""
    if token.isalpha() and token.isascii() and len(token) > 3:
        return False
    if _SHORT_WORD.fullmatch(token) or (len(token) == 2 and token.rstrip(".,").isupper()):
        return is_beside_operator
    if _OPERAND.fullmatch(token):
        return True
    return bool(_FORMULA_CUE.search(token)) and ("=" in token or not _LONG_WORD.search(token))


def _formula(text: str, start: int, end: int, is_greek: bool) -> Iterator[Span]:
    """A run's span without the sentence's own punctuation, if the run is a formula."""
    run = text[start:end].rstrip(".,;:?!")
    if run.endswith(")") and run.count(")") > run.count("("):
        run = run[:-1]
    if run.startswith("(") and run.count("(") > run.count(")"):
        run, start = run[1:], start + 1
    signs = _FORMULA_CUE.findall(run)
    is_sign = run.isascii() and _OPERATOR.fullmatch(run)  # As between words, in "File > Open".
    if not is_sign and any(not (is_greek and sign.isalpha()) for sign in signs):
        yield start, start + len(run)


def inline_cuts(text: str, spans: Iterable[Span], kind: NonProse) -> Iterator[Cut]:
    """Cuts of pieces of sentences, with the brackets and the space that would be left over."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and (start < merged[-1][1] or _BETWEEN.fullmatch(text, merged[-1][1], start)):
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    for start, end in merged:
        opener, closer = _OPENER.match(text, 0, start), _CLOSER.match(text, end)
        if opener and closer:
            start, end = opener.start(), closer.end()
        before = text[max(0, start - 100) : start]
        space = before[len(before.rstrip()) :]
        if space.count("\n") < 2 and not text[end : end + 1].isalnum():
            # A line end stays, unless a stop would then begin the next line.
            is_closing = text[end : end + 1] in ".,;:?!)" and not _ends_line(text, end)
            opens_line = "\n" in space and not is_closing and not _ends_line(text, end)
            start -= 0 if opens_line else len(space)
        yield Cut(start, end, kind)


def _ends_line(text: str, at: int) -> bool:
    """Whether a line, or the text, ends at an offset."""
    return text[at : at + 1] in "\r\n"


def left_over(text: str) -> Iterator[Cut]:
    """Cuts of the empty brackets, commas and space around what was taken out of sentences."""
    return (
        Cut(found.start(), found.end(), NonProse.CITATIONS) for found in _LEFT_OVER.finditer(text)
    )
