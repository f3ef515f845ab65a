"""The block quotations of a paper that only indents or quotation marks set off."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from sudmad_bench.text.layout.blocks import indent_at
from sudmad_bench.text.layout.inline import citations
from sudmad_bench.text.layout.prose import LineRun
from sudmad_bench.text.sentences import Span, line_spans

# In characters.
_LEAST_INDENT, _SHORTEST, _NEAR = 2, 80, 200
_AT_MARGIN = 0.6
"""With less of the text at one margin, indents show its outline, as in a standard."""
_ITEM = regex.compile(r"(?:[-–•*o+]|\(?\w{1,3}(?:\.\d++)*+[.)])\s")
_SOURCE = r"(?:\s*+[(\[][^()\[\]]{1,100}+[)\]])"
_CLOSE = regex.compile(r"""(?r)[\p{STerm}\p{Pe}\p{Pf}\d"'…]\Z""")
_ATTRIBUTED = regex.compile(r"""(?r)(?:\d[)\]]\.?|[.!?]\s?\[?\d{1,3}|[\p{Pf}"]\.?)\Z""")
_OPENING = '“„«"「'
_IN_MARKS = regex.compile(rf"""[{_OPENING}][^“”„«»"「」]++[”“»"」]\.?{_SOURCE}?[.。\d]*+""")


def set_off(text: str, runs: Sequence[LineRun]) -> Iterator[Span]:
    """The paragraphs that are wholly in quotation marks, or are indented and have a source.

    An indented one has a source if the paragraph above introduces it or ends near a citation, or
    if it ends in one. `runs` are the lines that are not prose.
    """
    paragraphs = line_spans(text)
    spans = [(lines[0][0], lines[-1][1]) for lines in paragraphs]
    indents = [min(_indent(text, start) for start, _ in lines) for lines in paragraphs]
    is_prose = [not _overlaps(span, runs) for span in spans]
    sizes: Counter[int] = Counter()
    for (start, end), indent, counts in zip(spans, indents, is_prose, strict=True):
        sizes[indent] += counts * (end - start)
    margin = max(sizes, key=sizes.__getitem__, default=0)
    has_margin = sizes[margin] > _AT_MARGIN * sizes.total()
    quoted = {
        at
        for at, (start, end) in enumerate(spans)
        if end - start >= _SHORTEST and _IN_MARKS.fullmatch(text, start, end)
    }
    # In a story, most speeches are short or have "he said" in them.
    is_dialogue = sum(text[start] in _OPENING for start, _ in spans) > 2 * len(quoted) + 2
    is_open = False
    for at, (start, end) in enumerate(spans):
        own = text[start:end]
        if not (at and is_prose[at]) or _ITEM.match(own):
            is_open = False
        elif at in quoted and not is_dialogue:
            yield start, end
        elif not has_margin or indents[at] < margin + _LEAST_INDENT:
            is_open = False
        else:
            above = text[slice(*spans[at - 1])]
            is_introduced = above.endswith((":", "：", ","))
            # One line may only be a paragraph's first, which is indented too.
            is_block = len(paragraphs[at]) > 1
            is_cited = is_block and (_ATTRIBUTED.match(own) or citations(above[-_NEAR:]))
            follows_prose = (
                is_prose[at - 1] and indents[at - 1] <= margin and not _ITEM.match(above)
            )
            is_open = (is_open and is_block) or (follows_prose and bool(is_introduced or is_cited))
            if is_open and len(own) >= _SHORTEST and _CLOSE.match(own):
                yield start, end


def _indent(text: str, start: int) -> int:
    """The width of the margin before a line."""
    return len(text[start - indent_at(text, start) : start].expandtabs())


def _overlaps(span: Span, runs: Sequence[LineRun]) -> bool:
    """Whether any of a span is in one of the runs, which are in order."""
    ahead = bisect_right(runs, span[0], key=lambda run: run.end)
    return ahead < len(runs) and runs[ahead].start < span[1]
