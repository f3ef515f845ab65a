"""Citations as BibTeX."""

import re
from functools import cache
from importlib.metadata import version

import pandas as pd

from sudmad_bench.report.escaping import for_latex, one_line
from sudmad_bench.support.digests import digest
from sudmad_bench.support.resources import bundled


def bibtex_entry(citation: str) -> str:
    """Return the full entry of a work that the project cites, or else one with the citation's text.

    A citation that is written in BibTeX stays as it is.
    """
    if re.match(r"\s*@\w+\s*[{(]", citation):
        return citation.strip()
    for start, entry in _references().items():
        if f"{citation}.".startswith(start):
            return entry
    words = [*re.findall(r"[a-z0-9]+", citation.lower())[:2], digest(citation)[:4]]
    # BibTeX counts even escaped braces, which must therefore balance.
    text = (
        for_latex(citation).replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")
    )
    key = "-".join(words)
    return f"@misc{{{key},\n  key = {{{key}}},\n  note = {{{text}}},\n}}"


def bibliography(citations: pd.DataFrame) -> str:
    """Return a .bib file of the rows of `sb.cite`, with comments on what each entry is for."""
    uses = citations["name"] + (" (" + citations["note"].astype("string") + ")").fillna("")
    blocks = [
        f"{_comment('For ' + ', '.join(dict.fromkeys(own)))}\n{entry}"
        for entry, own in uses.groupby(citations["bibtex"], sort=False)
    ]
    blocks += [
        _comment(f"No citation for {', '.join(names)}: {why}.")
        for why, names in citations[citations["bibtex"].isna()].groupby("note")["name"]
    ]
    return "\n\n".join(blocks) + "\n"


def _comment(text: str) -> str:
    """Return a comment. BibTeX would begin an entry at an @ even there."""
    return "% " + one_line(text).replace("@", " at ")


@cache
def _references() -> dict[str, str]:
    """Return the bundled entries, by the start of the citations that they stand for."""
    text = (bundled("experiments") / "references.bib").read_text(encoding="utf-8")
    blocks = (block.partition("@") for block in text.split("\n\n")[1:])
    return {
        line.removeprefix("% "): "@" + entry.strip().replace("VERSION", version("sudmad-bench"))
        for above, _, entry in blocks
        for line in above.splitlines()
    }
