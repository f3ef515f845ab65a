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
    акад доц тов св ім вул просп пер пос оз ген англ лат греч нем фр исп ісп напр
    см ср див Проф См Ср κ κκ κα Δρ δρ βλ Βλ πρβλ Αγ
"""
_BEFORE_NUMBERS = """
    no nos nr p pp vol vols ch chap sec art fig figs eq tab op approx abs abb bd kap стр рис
    jan feb mar apr jun jul aug sep sept oct nov dec
    bk bks pt pts chs chaps sect para paras fol fols ll vv nn col cols ser suppl fl fr frag ms mss
    anm sp hs jg pag pág págs cap lib tom núm ep epist ps
    табл гл ст род ум ок мал σελ κεφ αρ αριθ
"""
# These may be followed by a label such as S1, or by the sentence's verb if the number was left out.
_PARTS_OF_PAPERS = (
    "Fig Figs Eq Eqs Eqn Eqns Sec Secs Sect Tab Tbl Ref Refs Thm Lem Prop Def Alg App"
)
_BEFORE_ONE = "vol vols bk pt ch bd lib kap"
_ALSO_FINAL = """
    etc usw inc ltd co corp jr esq al ed eds ff ibid dept pl др
    ib op loc cit seq seqq sq sqq edn éd trans tr trad rev ms mss anon univ ebd aufl fol
"""
_AFTER_ORDINALS = """
    Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember
    Jahrhundert Jahrhunderts
"""

# Titles in scripts without capitals, beyond those of one letter or syllable.
_CASELESS_TITLES = "प्रो श्री स्व प्रा कु डाॅ मो ડૉ પ્રો ਪ੍ਰੋ ড ডা মো திரு டாக் శ్రీ ಪ್ರೊ ಶ್ರೀ ശ്രീ പ്രൊഫ פרופ ዶር პროფ"
# Words of one syllable that often end a sentence.
_SYLLABLES_THAT_END = """
    है हैं था थी थे थीं हो हों हूँ हूं दी दें दो ली लें लो की का को से ने में भी ही न ना हाँ हां क्या क्यों
    ये या दे घे जा तो ती ते છે છું છો છીએ હા ના ਹੈ ਸੀ ਹਾਂ ਹੋ ਨੇ না কি নি হ্যাঁ வா போ छ छौ छु
"""

_NEVER_FINAL = {*_TITLES.split(), *_TITLES.upper().split(), *_CONNECTIVES.split()}
_NUMBERED = frozenset(_BEFORE_NUMBERS.split())
_LABELLED = frozenset(_PARTS_OF_PAPERS.split())
_LABEL = regex.compile(r"[A-Z]\d++[a-z]?|[B-Z]|[IVX]++|[\d\p{Ll}].*")
_INDIC = r"[\u0900-\u0dff]"
_CASELESS = regex.compile(rf"{_INDIC}|[\p{{Arabic}}\p{{Hebrew}}\p{{Georgian}}\p{{Ethiopic}}]")
# In these scripts a point marks only an abbreviation or, in Armenian, a pause.
_WITHOUT_POINTS = regex.compile(r"[\p{Armenian}\p{Thai}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
# A letter with its signs, or the name of a Latin letter such as "em" or "ar" in an Indic script.
_CASELESS_INITIAL = regex.compile(
    r"(?:\X{1,4}\.)*+(?:\p{L}\p{M}*+|هـ|(?<=\.)\X{1,2}|[एএએਐଏஎఎಎഎ]\X|आर|আর|આર|ਆਰ|ஆர்|ఆర్|ಆರ್|ആർ|वाई)"
)
_OTHER_ALPHABET = regex.compile(r"[\p{Cyrillic}\p{Greek}]{1,6}")
_ROMAN = regex.compile(r"(?!$)c{0,3}(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})")
_INITIALS = regex.compile(r"(?:\p{L}\.)*\p{Lu}|(?:\p{L}\.)+\p{Ll}|(?:Ph|Litt|LL)\.D")


def starts_in_lower_case(word: str) -> bool:
    """Whether a word lacks a capital that it could have. Georgian starts no sentence with one."""
    return word[:1].islower() and not "ა" <= word[0] <= "ჿ"


def takes_number(word: str) -> bool:
    """Whether a number may follow the word's point in a reference: p. 3, c. 1200, Sat. vii. 167."""
    is_letter = len(word) == 1 and word.islower()
    return word.lower() in _NUMBERED or is_letter or bool(_ROMAN.fullmatch(word))


def may_be_abbreviation(word: str) -> bool:
    """Whether a word's point ends no sentence if lower case follows, in a text that has capitals.

    In Latin letters it may well do so, since notes and chat mix both habits.
    """
    return bool(_OTHER_ALPHABET.fullmatch(word))


@lru_cache(maxsize=1 << 16)
def is_full_stop(before: str, after: str) -> bool:
    """Whether a point between the words `before` and `after` ends a sentence.

    The next sentence may start in lower case, as it does in many Latin editions.
    """
    if before in _NEVER_FINAL or (before != "I" and _INITIALS.fullmatch(before)):
        return False
    if _WITHOUT_POINTS.match(before or after) or (
        before.isdigit() and _WITHOUT_POINTS.match(after)
    ):
        return False
    if _CASELESS.match(before) and not before.isdigit():
        is_short = _CASELESS_INITIAL.fullmatch(before) or before in _CASELESS_TITLES.split()
        return not is_short or before in _SYLLABLES_THAT_END.split()
    if before in _LABELLED and _LABEL.fullmatch(after):
        return False
    folded, lower_next = before.lower(), starts_in_lower_case(after)
    if after[:1].isdigit():
        return not (
            takes_number(before) or folded in _ALSO_FINAL.split() or before.title() in _LABELLED
        )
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
