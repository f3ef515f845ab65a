"""Keeping users' text as text in terminals, spreadsheets, Markdown and LaTeX."""

import re
import unicodedata

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's \\, a bare [ or * would be read as its argument.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "`": r"\textasciigrave{}",
        # Our own signs, which pdfLaTeX lacks or takes from bitmap fonts.
        "†": r"$^\dagger$",
        "−": "$-$",
        "∞": r"$\infty$",
    }
)


def for_terminal(text: str) -> str:
    """Show control characters as escapes, so that they cannot move the cursor or recolour."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def for_json(encoded: str) -> str:
    """Escape the control characters that JSON allows as they are, without changing its value."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)


def for_spreadsheet(text: str) -> str:
    """Lead with an apostrophe where a spreadsheet would see a formula."""
    return "'" + text if text.lstrip(" \n").startswith(("=", "+", "-", "@", "\t", "\r")) else text


def for_markdown(text: str) -> str:
    """Escape Markdown's signs, and put the text on one line."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", one_line(text))


def for_latex(text: str) -> str:
    """Escape LaTeX's signs, and put the text on one line."""
    text = unicodedata.normalize("NFC", text)  # pdfLaTeX knows no combining accent.
    # TeX would join a doubled sign into a dash or a quotation mark.
    return re.sub(r"([-',])(?=\1)", r"\1{}", one_line(text).translate(_LATEX))


def one_line(text: str) -> str:
    """Collapse white space, and show control characters as escapes."""
    return for_terminal(" ".join(text.split()))
