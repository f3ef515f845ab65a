"""A caption that lets a table stand alone: its score, its test and its signs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sudmad_bench.analysis.caveats import TUNED_NOTE, caveats_in, explain_caveats
from sudmad_bench.analysis.figures import Figure, grouped
from sudmad_bench.analysis.layouts import TableLayout
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.results import Split
from sudmad_bench.analysis.statistics import ALPHA
from sudmad_bench.analysis.tracks import OVERALL, in_order, track_named

_INTERVALS = {
    Question.NEW_AUTHORS: "Round brackets hold a 95% interval for new authors.",
    Question.THESE_TEXTS: "Square brackets hold a 95% interval for these texts alone, over merges.",
    None: "A figure with no interval describes these texts: they are too few, or it does not vary.",
}
_SPLITS = {
    Split.DEVELOPMENT: "These are the development authors, on whom settings were chosen.",
    Split.TEST: "These authors were held out while settings were chosen on others.",
}
_MOST_LISTED = 12
_TESTS = {
    Question.NEW_AUTHORS: "the test is over authors, and so about new authors",
    Question.THESE_TEXTS: "the test is over merges, and so about these texts alone",
    None: "the evidence is too little",
}


def caption(
    table: TableLayout, figures: Sequence[Figure], bold: str = "Bold", tied: str = "italics"
) -> str:
    """Return a table's whole caption. `bold` and `tied` name the marks of the best and its ties."""
    title = table.title.strip()
    sentences = [
        title + "." * (title[-1:] not in ".!?"),
        *_score(table, figures),
        table.note,
        *_test(table, figures, bold, tied),
        *_legend(table, figures),
        _attempts(table, figures),
    ]
    return " ".join(filter(None, sentences))


def _score(table: TableLayout, figures: Sequence[Figure]) -> Iterator[str]:
    """Yield the sentences that say what is scored, and on which texts."""
    cells = [figure.cell for figure in figures]
    means = {figure.cell.selection.metric for figure in figures if figure.is_mean}
    metrics = _listed(
        ("pooled " if asked.pooled else "mean " * (asked.metric in means))
        + table.shown(asked.metric)
        for asked in (cell.selection for cell in cells)
    )
    units = _listed(sorted(cell.unit or "tracks" for cell in cells))
    counts = {cell.selection.count_given for cell in cells}
    count = f", with the author count {'given' if True in counts else 'withheld'}"
    count *= len(counts) == 1 and all(cell.unit for cell in cells)
    tracks = in_order(cell.selection.track for cell in cells)
    if all(cell.selection.track == cell.column != "" for cell in cells) and tracks[1:]:
        pairs = ((table.shown(c.selection.metric), table.shown(c.column)) for c in cells if c.unit)
        scores = _listed(f"{metric} in {track}" for metric, track in pairs)
        yield f"Score{', in percent' * table.percent}: mean {scores}."
    else:
        yield f"Score: {metrics} over {units}{', in percent' * table.percent}{count}."
    if halved := [track for track in tracks if track_named(track).halves]:
        yield f"In {_listed(halved)}, the texts by one author weigh as much as the others."
    if OVERALL in tracks:
        yield "The overall figure is the mean of the tracks."
    corpora = sorted({name for figure in figures for name in figure.corpora})
    if not all(len(f.corpora) < 2 and f.corpora <= {f.cell.row, f.cell.column} for f in figures):
        yield f"Texts: {_listed(map(table.shown, corpora))}."
    if len(splits := {figure.split for figure in figures}) == 1:
        yield _SPLITS.get(splits.pop(), "")
    if lower := [table.shown(f.cell.selection.metric) for f in figures if f.lower_is_better]:
        yield f"Lower is better for {_listed(lower)}."
    for caveat in caveats_in(cell.caveats for cell in cells if cell.method_in is None):
        yield f"The method is {caveat.noun}."
    if table.chart and table.chart.kind == "lines":
        yield f"Columns: {table.chart.axis[:1].lower()}{table.chart.axis[1:]}."
    if table.against:
        yield (
            f"The figures of {table.shown(table.against)} are scores, and the others are paired"
            " differences from them."
        )


def _test(table: TableLayout, figures: Sequence[Figure], bold: str, tied: str) -> Iterator[str]:
    """Yield the sentences that say what bold type means, and which test stands behind it."""
    places: dict[Question | None, dict[str, None]] = defaultdict(dict)
    for figure in figures:
        if figure.significance:
            names = map(table.shown, filter(None, [figure.cell.panel, figure.cell.across]))
            places[figure.significance.tested][": ".join(names)] = None
    if not places:
        return
    line = "column" if any(f.significance and f.cell.method_in == "row" for f in figures) else "row"
    if set(places) == {None}:
        marked = "" if table.against else f"{bold} marks the best score in each {line}. "
        yield f"{marked}The evidence is too little to say more."
        return
    what, pairs = (
        f"the best in each {line}, and {tied} any other that none is shown to beat",
        "all pairs",
    )
    if table.against:
        what, pairs = "a difference that is shown not to be zero", f"the {line}'s differences"
    yield (
        f"{bold} marks {what} (two-sided paired jackknife t-tests on shared problems, at"
        f" {ALPHA:.0%} with a step-down resampling correction for {pairs})."
    )
    usual = max(filter(None, places), key=lambda question: len(places[question]))
    yield f"{_TESTS[usual].capitalize()}."
    for question, own in places.items():
        if question != usual:
            only = ", so only the best score is marked" * (question is None and not table.against)
            yield f"For {_listed(own, '; ')}, however, {_TESTS[question]}{only}."
    yield from _surprises(table, figures)


def _surprises(table: TableLayout, figures: Sequence[Figure]) -> Iterator[str]:
    """Yield a sentence on whatever could make a reader take a mark for a mistake."""
    shown = (f for f in figures if not math.isnan(f.value) and f.cell.method != table.against)
    lines = grouped(shown, lambda figure: figure.cell.comparison_key)
    compared = [line for line in lines.values() if any(figure.significance for figure in line)]
    if apart := [
        table.shown(f.cell.method) for line in compared for f in line if not f.significance
    ]:
        yield f"Not compared where they lack the others' problems: {_listed(apart)}."
    if any(
        f.significance and f.significance.tested and f.significance.problems < f.problems
        for f in figures
    ):
        yield "The shared problems can be fewer than n."
    if not table.against and any(map(_is_out_of_order, compared)):
        yield "A marked score can be worse than a plain one, if its gap is less certain."


def _is_out_of_order(line: Sequence[Figure]) -> bool:
    """Return whether a marked figure in the line is worse than a plain one."""
    ranked = sorted(line, key=lambda figure: figure.value * (1 if figure.lower_is_better else -1))
    marked = [f.significance.bold or f.significance.tied for f in ranked if f.significance]
    return marked != sorted(marked, reverse=True)


def _legend(table: TableLayout, figures: Sequence[Figure]) -> Iterator[str]:
    """Yield the meaning of each kind of bracket, count and sign that the table uses."""
    scored = [figure for figure in figures if not math.isnan(figure.value)]
    questions = {figure.question for figure in scored if table.intervals}
    yield from (meaning for question, meaning in _INTERVALS.items() if question in questions)
    yield "n is the number of problems."
    if table.shared and (most := max((figure.left_out for figure in scored), default=0)):
        yield f"It leaves out up to {most:,} on which some method has no score."
    if any(figure.failed or figure.undefined for figure in scored):
        yield "A failed trial or an undefined score counts as the worst."
    if len(scored) < len(figures):
        failing = any(figure.failed and figure.cell.selection.pooled for figure in figures)
        yield (
            "A figure is none where the score does not apply, or the method lacks those problems"
            f"{' or, being pooled, has a failed trial' * failing}."
        )
    if any(figure.cell.published for figure in figures):
        yield "Published figures were not measured here."
    if any(figure.cell.seen_in_tuning for figure in figures):
        yield TUNED_NOTE
    yield from explain_caveats(figure.cell.caveats for figure in figures)


def _attempts(table: TableLayout, figures: Sequence[Figure]) -> str:
    """Return the sentence that counts the settings tried of each method."""
    most: dict[str, int] = {}
    for figure in figures:
        name = figure.cell.decomposer
        most[name] = max(most.get(name, 1), figure.settings_tried)
    counts = [f"{count:,} of {table.shown(name)}" for name, count in most.items() if count > 1]
    if len(counts) < len(most):
        counts.append(f"one of each {'other ' * bool(counts)}method")
    return f"Settings on record as tried on these problems: {_listed(counts)}."


def _listed(names: Iterable[str], comma: str = ", ") -> str:
    """Join distinct names as "a, b and c", cutting a long list short."""
    *others, last = dict.fromkeys(names)
    if len(others) > _MOST_LISTED:
        others, last = others[:_MOST_LISTED], f"{len(others) - _MOST_LISTED + 1:,} more"
    return f"{comma.join(others)} and {last}" if others else last
