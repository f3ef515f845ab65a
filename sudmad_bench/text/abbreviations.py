"""Whether a point ends a sentence, judged by the word on each side and in no given language."""

from functools import lru_cache

import regex

# A word that is also common in another language, such as "me" or "res", must not be listed.
_TITLES = """
    Mr Mrs Ms Messrs Dr Drs Prof St Rev Hon Gen Sen Rep Gov Col Capt Lt Sgt Maj Mt
    Hr Hrn Fr Frl Mme Mlle Mgr Sr Sra Srta Dra Dott Sig Dhr Mevr
    Cn Sp Sex Ap Ti Tib Ser Kal Revd Lieut Adm Cmdr Bp Abp Ste MM Mmes Hrsg
"""
_CONNECTIVES = """
    cf cp v vs viz bzw ca vgl sog ggf inkl evtl resp bijv dhr mevr dr prof ул им проф
    Cf Cp Vgl Viz esp incl transl repr hrsg hg insb cfr Cfr
"""
_BEFORE_NUMBERS = """
    no nos nr p pp vol vols ch chap sec art fig figs eq tab op approx abs abb bd kap стр рис
    jan feb mar apr jun jul aug sep sept oct nov dec
    bk bks pt pts chs chaps sect para paras fol fols ll vv nn col cols ser suppl fl fr frag ms mss
    anm sp hs jg pag pág págs cap lib tom núm ep epist ps
"""
_BEFORE_ONE = "vol vols bk pt ch bd lib kap"
_ALSO_FINAL = """
    etc usw inc ltd co corp jr esq al ed eds ff ibid dept pl др
    ib op loc cit seq seqq sq sqq edn éd trans tr trad rev ms mss anon univ ebd aufl fol
"""
_AFTER_ORDINALS = """
    Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember
    Jahrhundert Jahrhunderts
"""

_NEVER_FINAL = {*_TITLES.split(), *_TITLES.upper().split(), *_CONNECTIVES.split()}
_NUMBERED = frozenset(_BEFORE_NUMBERS.split())
_ROMAN = regex.compile(r"(?!$)c{0,3}(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})")
_INITIALS = regex.compile(r"(?:\p{L}\.)*\p{Lu}|(?:\p{L}\.)+\p{Ll}|(?:Ph|Litt|LL)\.D")


def takes_number(word: str) -> bool:
    """Whether a number may follow the word's point in a reference: p. 3, c. 1200, Sat. vii. 167."""
    is_letter = len(word) == 1 and word.islower()
    return word.lower() in _NUMBERED or is_letter or bool(_ROMAN.fullmatch(word))


@lru_cache(maxsize=1 << 16)
def is_full_stop(before: str, after: str) -> bool:
    """Whether a point between the words `before` and `after` ends a sentence.

    The next sentence may start in lower case, as it does in many Latin editions.
    """
    if before in _NEVER_FINAL or (before != "I" and _INITIALS.fullmatch(before)):
        return False
    folded, lower_next = before.lower(), after[:1].islower()
    if after[:1].isdigit():
        return not (takes_number(before) or folded in _ALSO_FINAL.split())
    if folded in _NUMBERED and _ROMAN.fullmatch(after.lower()):
        return after == "I" and folded not in _BEFORE_ONE.split()  # He said no. I left.
    if lower_next and before.istitle() and len(before) <= 4 and _ROMAN.fullmatch(after):
        return False  # Sat. vii
    if before in ("MS", "MSS") or before in ("trans", "tr", "ed", "eds"):
        return False  # MS. Harley, ed. Skeat
    if before.isdigit():
        return not (lower_next or (len(before) <= 2 and after in _AFTER_ORDINALS.split()))
    if len(before) == 1 and before.islower():
        return not (lower_next or len(after) == 1)  # z. B., т. е.
    return not (lower_next and folded in _ALSO_FINAL.split())
