"""What papers and reports add to their prose, and the evidence that a text is one of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import regex

from sudmad_bench.text.extract import Extract, NonProse
from sudmad_bench.text.layout import inline
from sudmad_bench.text.layout.cuts import PARAGRAPH_BREAK, SPACE, Cut, CutText, interruption
from sudmad_bench.text.layout.prose import REFERENCES_HEADING, LineJudge, LineRun
from sudmad_bench.text.layout.quotations import set_off
from sudmad_bench.text.layout.signs import line_scores
from sudmad_bench.text.sentences import Span, line_spans

# Shares of the text. A book may have a bibliography or a table, but they are far less of it.
_LEAST_LIST, _LEAST_CITED_LIST, _LEAST_TECHNICAL, _LEAST_RUN = 0.025, 0.005, 0.01, 0.002
_FEWEST_CITATIONS, _MOST_CHARACTERS_A_CITATION = 3, 6000
_CHARACTERS_A_WORD, _WORDS_A_CITATION = 6, 2

_LONGEST_TITLE_BLOCK, _PARAGRAPH_SCORE = 1500, -15
_SENTENCE = regex.compile(r"(?:\b\p{Ll}{2,}+(?: \w++)?|[\p{Lo}\p{M}])\W{0,2}\p{STerm}(?![a-z])")
_KEY = regex.compile(r"(?m)\b\p{L}++(?=,)|(?<=^[ \t]{0,20})\d{1,3}+(?=\.?\s++\p{Lu})")
# What typesetting puts before a paragraph: a list's mark, "Proof." or "Theorem 2.", and keywords.
_LABEL = regex.compile(
    r"""(?mx) ^[ \t]*+ [•◦▪] [ \t]++ | (?<=\A\s{0,80}|\n[ \t\r]{0,80}\n[ \t]{0,80})
    (?: \p{Lu}\p{L}{3,}+ [ ] (?:[A-Z]\.)?\d{1,2}+(?:\.\d{1,2}+){0,2}+ (?:[ ]\([^()]{1,80}+\))?
      | (?i: abstract | proof | beweis | démonstration | demostración ) )
    (?:[.:][ ]|—) (?=\p{Lu})
    | (?<=\n[ \t\r]{0,80}\n[ \t]{0,80}) (?: \d{1,2}+\. | \(?(?:\d{1,2}+|[a-z])\) ) [ \t]++
    | ^[ \t]*+ (?i: key[ ]?words | index[ ]terms | JEL(?:[ ]\w++)? ) [ ]?[:—] .{0,300}$"""
)


class Survey:
    """What a text holds besides prose, and what kind of text that makes it.

    A paper has a reference list or citations. A technical text is a paper, or has enough code,
    formulas, tables and captions. `has_units` says that the user or the format has decided what
    the text's units are, and then only reference lists are looked for among them.
    """

    def __init__(self, rest: CutText, extract: Extract, *, has_units: bool) -> None:
        self._text = text = rest.text
        self._has_units, self._keep = has_units, rest.keep
        self._has_holes = bool({NonProse.CITATIONS, NonProse.CODE} & extract.left_out.keys())
        starts = rest.current([heading.end for heading in extract.headings])
        named = (REFERENCES_HEADING.fullmatch(heading.title) for heading in extract.headings)
        citations = inline.citations(text)
        judge = LineJudge(inline.masked(text, citations), starts, list(compress(starts, named)))
        runs = judge.runs(is_technical=False)
        self.runs = [run for run in runs if not has_units or run.kind is NonProse.REFERENCES]

        sizes = Counter({kind: _CHARACTERS_A_WORD * n for kind, n in extract.left_out.items()})
        for start, end, kind in self.runs:  # A paper has one list, where a book's notes are many.
            is_list = kind is NonProse.REFERENCES
            sizes[kind] = max(sizes[kind], end - start) if is_list else sizes[kind] + end - start
        cited = sum(map(inline.is_surely_cited, citations))
        cited += extract.left_out.get(NonProse.CITATIONS, 0) // _WORDS_A_CITATION
        is_dense = cited * _MOST_CHARACTERS_A_CITATION > len(text)
        least = _LEAST_CITED_LIST if cited >= _FEWEST_CITATIONS else _LEAST_LIST
        has_list = sizes[NonProse.REFERENCES] > least * len(text)
        self._cites = has_list or is_dense
        self.is_paper = has_list or (is_dense and cited >= _FEWEST_CITATIONS)
        technical = sizes[NonProse.CODE] + sizes[NonProse.TABLES]
        # A caption stands for a table or a figure several times its size.
        technical += 5 * sum(end - start for start, end, k in self.runs if k is NonProse.CAPTIONS)
        self.is_technical = self.is_paper or technical > _LEAST_TECHNICAL * len(text)
        if not self.is_technical:
            self.runs = [run for run in self.runs if not _is_slight(run, text)]
        elif not has_units:
            self.runs = judge.runs(is_technical=True)
        self._quotations: list[Span] = []
        if self.is_paper and NonProse.QUOTATIONS not in rest.keep:
            edges = rest.current([edge for span in extract.quotations for edge in span])
            marked = list(zip(edges[::2], edges[1::2], strict=True))
            self._quotations = marked or ([] if has_units else list(set_off(text, self.runs)))

    def blocks(self) -> Iterator[Cut]:
        """Cuts of the runs of lines that are not prose, and of a paper's block quotations."""
        unkept = [run for run in self.runs if run.kind not in self._keep]
        for group in _touching(self._text, unkept):
            # A sentence may go on past them all, as it does past a table and its caption.
            filler = interruption(self._text, group[0].start, *group[-1][1:]).filler
            yield from (interruption(self._text, *run)._replace(filler=filler) for run in group)
        yield from (Cut(*run) for run in self.runs if run.kind in self._keep)
        if self.is_paper:  # Before the first of several is taken for a note's mark.
            raised = inline.raised_citations(self._text)
            yield from (Cut(*span, NonProse.CITATIONS) for span in raised)
        yield from (Cut(*span, NonProse.QUOTATIONS, PARAGRAPH_BREAK) for span in self._quotations)

    def cut_within_sentences(self, rest: CutText) -> None:
        """Cut the citations, addresses and formulas left in the prose, and a paper's labels."""
        spans = inline.addresses(rest.text)
        if self._cites:
            found = inline.citations(rest.text)
            listed = self._listed_keys()
            spans += [citation.span() for citation in found if self._is_cited(citation, listed)]
        rest.cut(inline.inline_cuts(rest.text, spans, NonProse.CITATIONS))
        if self.is_technical or inline.has_equation(rest.text):
            rest.cut(inline.inline_cuts(rest.text, inline.formulas(rest.text), NonProse.CODE))
        if self.is_technical or self._has_holes:
            rest.cut(inline.left_over(rest.text))
        if self.is_paper and not self._has_units:
            rest.cut([] if NonProse.METADATA in rest.keep else _title_block(rest.text))
            labels = _LABEL.finditer(rest.text)
            rest.cut(Cut(label.start(), label.end(), NonProse.HEADINGS) for label in labels)

    def _listed_keys(self) -> set[str]:
        """The names and the numbers by which the reference lists' entries may be cited."""
        lists = (self._text[start:end] for start, end, k in self.runs if k is NonProse.REFERENCES)
        return set(_KEY.findall("\n".join(lists)))

    def _is_cited(self, citation: regex.Match[str], listed: set[str]) -> bool:
        """Whether what looks like a citation is one. (Lee 45) and (3) are if the list has them."""
        if key := citation["listed"]:
            return key in listed
        return self.is_paper or inline.is_surely_cited(citation)


def _touching(text: str, runs: Sequence[LineRun]) -> list[list[LineRun]]:
    """The runs, grouped where only space divides them."""
    groups: list[list[LineRun]] = []
    for run in runs:
        if not groups or SPACE.match(text, groups[-1][-1].end).end() < run.start:
            groups.append([])
        groups[-1].append(run)
    return groups


def _title_block(text: str) -> list[Cut]:
    """A cut of the names, addresses and dates that stand before a paper's first sentence."""
    for lines in line_spans(text[: 2 * _LONGEST_TITLE_BLOCK]):
        start, paragraph = lines[0][0], " ".join(text[lines[0][0] : lines[-1][1]].split())
        if _SENTENCE.search(paragraph) or line_scores(paragraph)[1] < _PARAGRAPH_SCORE:
            return [Cut(0, start, NonProse.FRONT_AND_BACK)] * (start <= _LONGEST_TITLE_BLOCK)
    return []


def _is_slight(run: LineRun, text: str) -> bool:
    """Whether a run is as small a part of a book as a sum in a letter, and so stays with it."""
    is_labelled = run.kind in (NonProse.CAPTIONS, NonProse.LINKS)
    return not is_labelled and run.end - run.start < _LEAST_RUN * len(text)
