"""A label for each sentence of a text, from the spans that its annotators marked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

import regex

import sudmad_bench as sb
from sudmad_bench.text.sentences import Span, ends_in_stop, normalise, paragraph_spans
from sudmad_corpora.exports import Annotation, MarkedSpan
from sudmad_corpora.labelled import LabelledText, name_of, notify, ordinal, set_option

_SKIPPED = "Texts left out, since they have no labelled sentence or were cancelled"
_UNLABELLED = "Sentences left out, since most of their letters have no label"
_CUT = "Sentences that a span cuts, which take the label of most of their letters"
_NEARBY = 20
"""How many characters beside an offset are looked at for the end of a sentence."""


def marked_texts(
    annotations: Iterable[Annotation], annotator: str, unlabelled: str | None
) -> list[LabelledText]:
    """Return each annotated text once, and tell the user what was left out or rounded."""
    by_text: dict[tuple[str, str], list[Annotation]] = defaultdict(list)
    for each in annotations:
        by_text[each.record.text("id"), each.text].append(each)
    texts, counts = [], Counter[str]()
    for own in by_text.values():
        text, notices = _agreed(own, annotator, unlabelled)
        texts += [text] if text.units else []
        counts.update(notices if text.units else [_SKIPPED])
    record = own[0].record
    if not texts:
        raise sb.InputError(
            f"{record.file} has no labelled sentence. Mark each author's passages in full, and"
            " export it again."
        )
    if unlabelled is None and counts[_UNLABELLED] and all(len({*t.labels}) == 1 for t in texts):
        raise sb.InputError(
            f"{record.file} marks only one author in each text. Mark the rest too, or"
            f" {set_option('unlabelled')} to the name of its author, or to '' to leave it out."
        )
    for notice, count in counts.items():
        notify(record, f"{notice}: {count:,}.")
    return texts


def _agreed(
    annotations: Sequence[Annotation], annotator: str, unlabelled: str | None
) -> tuple[LabelledText, list[str]]:
    """Return the reading of the chosen annotator, of the ground truth, or that all agree on."""
    marked = [each for each in annotations if each.spans] or annotations[:1]
    chosen = [each for each in marked if each.annotator.casefold() == annotator.casefold()]
    chosen = chosen or [each for each in marked if each.is_ground_truth] or list(marked)
    readings = [_labelled(each, unlabelled) for each in chosen]
    if len({_division(text) for text, _ in readings}) > 1:
        text, names = readings[0][0], " and ".join(each.annotator for each in chosen)
        raise sb.InputError(
            f"The annotators {names} disagree on the text '{text.name}' ({text.source}). Keep one"
            f" annotation, or {set_option('annotator')} to the one whose labels count."
        )
    return readings[0]


def _division(text: LabelledText) -> tuple[tuple[str, str | int], ...]:
    """Return what annotators must agree on. One may call A the author whom another calls B."""
    order = enumerate(dict.fromkeys(text.labels))
    names = {label: label.casefold() if ordinal(label) is None else at for at, label in order}
    return tuple(zip(text.units, map(names.__getitem__, text.labels), strict=True))


def _labelled(annotation: Annotation, unlabelled: str | None) -> tuple[LabelledText, list[str]]:
    """Return the sentences that have a label, and a notice for each that was left out or cut."""
    record, text = annotation.record, annotation.text
    spans = _in_code_points(annotation)
    covered: dict[str, bytearray] = defaultdict(lambda: bytearray(len(text)))
    for start, end, label, _ in spans:
        covered[normalise(label)][start:end] = b"\1" * (end - start)
    units, labels, paragraphs, notices = [], [], [], []
    for paragraph, (start, end) in _sentences(text, spans) if spans else ():
        letters = [at for at in range(start, end) if text[at].isalnum()]
        marks = Counter(tuple(x for x, mask in covered.items() if mask[at]) for at in letters)
        votes = Counter(label for own in marks.elements() for label in own)
        if len(major := [label for label in votes if 2 * votes[label] > len(letters)]) > 1:
            raise sb.InputError(
                f"{record} gives the sentence at offset {start} both the labels '{major[0]}' and"
                f" '{major[1]}'. Shorten the spans that overlap, so that it has one author."
            )
        is_labelled = 2 * marks[()] <= len(letters)
        if label := votes.most_common(1)[0][0] if is_labelled else unlabelled or "":
            units.append(normalise(text[start:end]))
            labels.append(label)
            paragraphs.append(paragraph)
        notices += [_CUT] * (len(marks) > 1) if label else [_UNLABELLED]
    starts = [at for at, (a, b) in enumerate(pairwise([-1, *paragraphs])) if a != b]
    name, split = name_of(record, "id"), record.text("split")
    return LabelledText(record, split, name, units, labels, starts * (len(starts) > 1)), notices


def _sentences(text: str, spans: Sequence[MarkedSpan]) -> Iterator[tuple[int, Span]]:
    """Yield each sentence, with its paragraph's number.

    A span that ends or starts after a stop or a line break settles that a sentence ends there.
    """
    cuts = {edge for span in spans for edge in span[:2] if _is_between_sentences(text, edge)}
    for number, paragraph in enumerate(paragraph_spans(text)):
        for start, end in paragraph:
            for first, last in pairwise(
                [start, *sorted(cuts.intersection(range(start, end))), end]
            ):
                if any(map(str.isalnum, text[first:last])):
                    yield number, (first, last)


def _is_between_sentences(text: str, offset: int) -> bool:
    """Return whether an offset is at an end of the text, at a line break or after a stop."""
    before, after = text[max(0, offset - _NEARBY) : offset], text[offset : offset + _NEARBY]
    gap = before[len(before.rstrip()) :] + after[: len(after) - len(after.lstrip())]
    if not before.strip() or not after.strip() or "\n" in gap:
        return True
    return ends_in_stop(before.rstrip()) and bool(gap or not before[-1].isascii())


def _in_code_points(annotation: Annotation) -> list[MarkedSpan]:
    """Return the spans with their offsets in code points.

    An export does not say what it counts. The unit is the one that puts most spans' edges between
    sentences, among those that keep all spans within the text and on their quotes.
    """
    text, fitting = annotation.text, []
    for offsets in _countings(text, annotation.is_doccanos):
        if all(0 <= span.start <= span.end < len(offsets) for span in annotation.spans):
            spans = [
                s._replace(start=offsets[s.start], end=offsets[s.end]) for s in annotation.spans
            ]
            if all(s.quote is None or _quotes(s.quote, text[s.start : s.end]) for s in spans):
                fitting.append(spans)
    if not fitting:
        raise sb.InputError(
            f"The spans in {annotation.record} do not fit its text. The export must hold the text"
            f" that was annotated, and not its address. If it does, {set_option('text_column')}."
        )
    return max(
        fitting, key=lambda own: sum(_is_between_sentences(text, at) for s in own for at in s[:2])
    )


def _countings(text: str, is_doccanos: bool) -> list[Sequence[int]]:
    """Return each way to count a text, the tool's usual one first, as each offset's code point.

    Label Studio counts code points, and once counted UTF-16 code units. doccano counts those, or
    else grapheme clusters, and keeps the offsets of imported spans as they came.
    """
    points = range(len(text) + 1)
    if text.isascii() and "\r" not in text:
        return [points]
    units = [at for at, sign in enumerate(f"{text} ") for _ in range(1 + (sign > "\uffff"))]
    clusters = list(accumulate(map(len, regex.findall(r"\X", text)), initial=0))
    return [units, points, clusters] if is_doccanos else [points, units, clusters]


def _quotes(quote: str, stretch: str) -> bool:
    """Return whether a quote is of this stretch. Label Studio writes its line breaks as `\\n`."""
    ours, theirs = (regex.sub(r"\s|\\[nr]", "", each) for each in (quote, stretch))
    return ours == theirs
