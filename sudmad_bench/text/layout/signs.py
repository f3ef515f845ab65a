"""How unlike prose a line looks, judged by the shapes of its words and not by their language.

A sign has a weight for each kind of non-prose. A plain word weighs about -1, so a score says
roughly how many plain words it would take to outweigh the line. The weights are set by hand.
"""

from collections.abc import Iterable
from functools import lru_cache

import regex

from sudmad_bench.text.layout.inline import ADDRESS, YEAR
from sudmad_bench.text.sentences import ends_in_stop

Scores = tuple[float, float, float, float]
"""The evidence for a reference list, a table, code or a formula, and a line of links."""

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{lb=SA}]"
_LETTERS = r"[\p{L}\p{M}]*+(?:['’-]\p{L}[\p{L}\p{M}]*+)*+"
_SIGNS: dict[str, tuple[str, Scores]] = {
    "address": (ADDRESS, (3, 0, 0, 0)),
    "pages": (
        r"(?<![\d.,:-])\d{1,5}(?:[-–−]{1,2}\d{1,5}(?![\d-])|[(（]\d{1,3}[)）])",
        (3, 1, 0, 0),
    ),
    "year": (rf"{YEAR}[a-z]?", (3.5, 1, 0, 0)),
    "decimal": (r"(?:\d++|\A-?)(?:[.,]\d++)++(?:e[-+]?\d++)?%?|\d++%", (0, 2.5, 0.7, 0)),
    "number": (r"\d++", (0.4, 1.2, 0.3, 0)),
    "initial": (r"\p{Lu}\.|(?<!\S)\p{Lu}{1,3}[,.](?!\S)|\[[A-Z]{1,2}(?:/OL)?\]", (1.3, 0, 0, 0)),
    "call": (
        r"[A-Za-z_][\w.]{0,80}+(?:\((?!s\))|\[(?!\d++\]\W*+\Z|\w\]\w)|\$(?=\w)|::)",
        (0, 0, 3, -1),
    ),
    "identifier": (
        r"[A-Za-z][A-Za-z\d]{0,80}+(?:_[A-Za-z\d]++)++|[a-z]{2,}+(?:\.[a-z]{2,}+|[A-Z][a-z]++)++",
        (0, 0.5, 1.2, -1),
    ),
    "operator": (
        r"""<-|->|%>%|\|>|[-+*/:!<>=]=(?!=)|&&|\|\||\+\+|(?<![=\p{L}])=(?![=\p{L}])|(?<=\w)=(?=[\w"'(])
        |(?![=|~+<>¬])\p{Sm}|[\U0001d400-\U0001d7ff]|\\[a-zA-Z]{2,}+|\A[{}][;,]?\Z|\(\)""",
        (-1, 0.3, 3, -1),
    ),
    "symbol": (r"\A(?:[+<>~/^]|--?[a-z][\w-]*+|[~.]*+/[\w./-]++)\Z|(?<=\w)\^", (0, 0.3, 1.5, 0)),
    "unspaced": (rf"{_UNSPACED}{{1,2}}+", (-0.45, -0.5, -1, -1)),
    "letter": (r"(?![aI])[\p{Latin}\p{Greek}](?![\p{L}\p{M}'’])", (0, 0, 0.4, 0)),
    "name": (rf"\p{{Lu}}{_LETTERS}", (0.1, -0.2, -0.5, -0.5)),
    "word": (rf"\p{{L}}{_LETTERS}", (-0.8, -1, -1, -1)),
    "stop": (r"[.．](?![.\d])(?<!\.\.)", (0.8, -1, -1, -1)),
    "pause": (r"(?<=[\d%)]),\Z", (0.3, -1.2, 0, 0)),
    "comma": (r"[,:，：]", (0.3, -0.2, 0, 0)),
    "title": (r"[「『《]", (0.8, 0, 0, 0)),
    "voice": (r"[!?！？。]", (-1, -2, -1, -1)),
}
_SIGN = regex.compile("|".join(f"(?P<{k}>{form})" for k, (form, _) in _SIGNS.items()), regex.X)

_ENTRY = regex.compile(
    r"""(?x) \[ [\w+ .,&-]{1,24} \] \s
    | (?:\d{1,3}[.)]?\s++)? \p{Lu}[\p{L}\p{M}'’-]++
      (?: ,\s\p{Lu}[\p{L}\p{M}]*+ (?:\s\p{Lu}\p{L}*+)? [.,:] | \s\p{Lu}{1,3}[.,] )"""
)
_YEAR_APART = regex.compile(rf"(?:[.,，] ?|[(（]){YEAR}[a-z]?(?:[.:;]|[)）](?!,? \p{{Ll}}))")
# A year that a sentence tells of, as in "in 1685" and "Lee (2003) and", unlike that of an entry.
_TOLD_YEAR = regex.compile(
    rf"(?<=(?<!\S)\p{{Ll}}{{1,12}} ){YEAR}(?! \p{{Lu}})|\({YEAR}[^()]{{0,20}}+\),? \p{{Ll}}"
)
_DAY = r"\d\d?\w{0,2}\.?"
_DIARY = regex.compile(
    rf"(?:\p{{L}}++, )?(?:\p{{L}}++\.? {_DAY}|{_DAY} \p{{L}}++\.?),? {YEAR}\W++\p{{L}}"
)
_CLAUSE = regex.compile(r"(?<!\S)\p{Ll}{2,}+ .*(?<!\S)\p{Ll}{2,}+\b")
_MARKER = regex.compile(r"(?:[^\w\s|]|\(?\w{1,3}[.)]|\d[\d.:]{0,8}+(?=\s++\p{L}))\s++")
_CELL_GAP = regex.compile(r"\t\s*+|(?<![.!?:])[ ]{3,}+|[ ][|│&][ ](?=.{0,200}[|│\\])|[ ]{2}(?=\d)")
_RULED = regex.compile(
    r"""(?x) [|│┃║+].*[|│┃║+] | (?=.*\|)[-=:| ]++ | (?:[-=]{2,}+[ ]++)++[-=]++
    | (?:[\w.-]++[,;]){2,}+[\w.-]++ (?<![\p{Lo}.])"""
)
LEADERS = regex.compile(r"(?:\. ?){6}\s{0,80}+[\divxl]{1,4}+\b")
"""The dots and the page that end an entry of a table of contents."""
_COMMENT = regex.compile(r"#|//|/\*|\*/|>>>|\"{3}\w|\$ [a-z./]|\[1\] [\d\"-]|(?:In |Out)\[\d")
_STATEMENT = regex.compile(
    r"""(?x) .*(?: [)\]];|[{(] ) | [})\]]++[;,]? | [\w.$:]{2,}+\(.*\) | [\w.$\[\]]++[ ]?<-.*
    | ["'][\w -]++["']:[ ].* | <[/!?]?[a-z][^@]*>
    | (?:def|class|for|while|if|elif|except|with)[ ][^.]*(?:\.\w[^.]*)*+:
    | \$\$.* | \\\[.*
    | (?:return|else|end|fi|done|break|try)(?:if|for|while)?(?:[ ]\w++)?[:;]?
    | \([a-z+*-].*\)\) | (?:-[ ])?[a-z_]++:[ ][\w./-]++(?<!\.) | [A-Z]{3,}+(?:[ ][\w=.]++){0,4};
    | (?:SELECT|FROM|WHERE|GROUP[ ]BY|ORDER[ ]BY|JOIN)[ ].*[a-z*].*"""
)
_IN_WORDS = regex.compile(
    r"""(?x) .*\S[ ]\{ | (?:public|private|static|const|var|int|void)[ ][\w<>\[\] ]++;
    | (?:import|from|package|using)[ ][\w.]++ (?:[ ](?:import|as)[ ][\w., *]++)? ;? (?<!\.)
    | (?:sudo|pip3?|conda|npm|apt(?:-get)?|git|docker)[ ][a-z-].*[^.,:]"""
)
"""Code that would pass for a phrase."""
_PHRASE = regex.compile(
    r"(?<!\S)(?:\p{Lu}?\p{Ll}{2,}+,?(?:[ ]|\Z)){3}(?<!\A(?:for|from) \w+ i[nm].*)"
)
_STRING_OR_REMARK = regex.compile(r""""[^"]*+"|'[^']*+'|(?:#|//|/\*).*+""")
_LINK = regex.compile(
    rf"""(?x) (?: [^.!?]{{0,100}} [:：–—(<-] \s*+ | (?:\S{{1,30}}+\s++){{0,3}}? ) {ADDRESS} [)>]?
    (?: [\s,;|]++ {ADDRESS} )*+ (?: \s++ [(\[–—-] [^!?]{{0,100}} (?<!\.) )?"""
)
_WRAPPED, _LONGEST_ROW = 100, 400
_HOPELESS = -4.5


def line_scores(line: str) -> Scores:
    """The evidence in a line, which has no margins, for each kind of non-prose."""
    references, table, code, links = _total(map(_token_scores, line.removeprefix("> ").split()))
    references += 2.5 * bool(_YEAR_APART.search(line))
    if references > _HOPELESS:
        references -= 4.5 * len(_TOLD_YEAR.findall(line))
    leaders = len(LEADERS.findall(line))
    if leaders or _DIARY.match(line):
        references = min(references, -1)
    elif _ENTRY.match(line):  # Its title may fill the rest of a wrapped line.
        references = max(references + 2, 0.5) if len(line) < _WRAPPED else references + 2
    if len(line) > _LONGEST_ROW:
        return references, 5 * leaders if leaders > 2 else table, code, links
    marker = _MARKER.match(line)
    gaps = len(_CELL_GAP.findall(line, marker.end() if marker else 0))
    is_open = not ends_in_stop(line)
    if _RULED.fullmatch(line) or line.count("\t") > 1 + bool(marker) or (gaps > 1 and is_open):
        table = max(table, 0) + 5  # Whatever its cells hold.
    elif leaders:
        table = 5 * leaders
    elif gaps and is_open:
        table += 3
    elif table > 0 and not (gaps or is_open) and _CLAUSE.search(line):
        table = -1  # A sentence, however many numbers it has.
    is_phrase = code > _HOPELESS and _PHRASE.search(_STRING_OR_REMARK.sub("", line))
    if is_phrase:  # Any formulas stand in a sentence, and are taken out of it later.
        code = min(code, -2)
    if _COMMENT.match(line):
        code = max(code, table, 0) + (1 if line[0] == "#" else 3)
    elif code > _HOPELESS and (
        _IN_WORDS.fullmatch(line) or (not is_phrase and _STATEMENT.fullmatch(line))
    ):
        code = max(code, 0) + 4
    if ("/" in line or "@" in line or "www." in line) and _LINK.fullmatch(line):
        links = 5
    return references, table, code, links


@lru_cache(maxsize=1 << 15)
def _token_scores(token: str) -> Scores:
    """The sum of the weights of the signs in a run of characters between spaces."""
    if token.isascii() and token.isalpha() and token.islower() and len(token) > 1:
        return _SIGNS["word"][1]
    return _total(_SIGNS[sign.lastgroup][1] for sign in _SIGN.finditer(token))


def _total(scores: Iterable[Scores]) -> Scores:
    """The sum of some scores, kind by kind."""
    references, table, code, links = map(sum, zip((0, 0, 0, 0), *scores, strict=True))
    return references, table, code, links
