"""A table's short caption, and the footnote that explains its signs and exceptions."""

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
    Split.DEVELOPMENT: "the development authors, on whom settings were chosen",
    Split.TEST: "authors who were held out while settings were chosen",
}
_MOST_LISTED = 12
_TESTED_OVER = {Question.NEW_AUTHORS: "authors", Question.THESE_TEXTS: "merges of these texts"}


def caption(
    table: TableLayout, figures: Sequence[Figure], bold: str = "bold", tied: str = "italics"
) -> str:
    """Return at most three sentences, with the title, the score, the test and the settings tried.

    `bold` and `tied` name the marks of the best figure and of its ties.
    """
    title = table.title.strip()
    last = list(filter(None, [_test(table, figures, bold, tied), _attempts(table, figures)]))
    sentences = [_score(table, figures), *(["; ".join(last)] if title else last)]
    ended = (f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)
    return " ".join([title + "." * (title[-1:] not in ".!?"), *ended]).strip()


def footnote(table: TableLayout, figures: Sequence[Figure]) -> str:
    """Return what stands under a table: its own note, its exceptions and the key to its signs."""
    sentences = [table.note, *_scope(table, figures), *_exceptions(table, figures)]
    return " ".join(filter(None, [*sentences, *_legend(table, figures)]))


def _score(table: TableLayout, figures: Sequence[Figure]) -> str:
    """Say what is scored, and on which texts."""
    cells = [figure.cell for figure in figures]
    means = {figure.cell.selection.metric for figure in figures if figure.is_mean}
    tracks = in_order(cell.selection.track for cell in cells)
    if all(cell.selection.track == cell.column != "" for cell in cells) and tracks[1:]:
        pairs = ((table.shown(c.selection.metric), table.shown(c.column)) for c in cells if c.unit)
        score = "mean " + _listed(f"{metric} in {track}" for metric, track in pairs)
    else:
        kinds = grouped(
            (cell.selection for cell in cells),
            lambda asked: "pooled" if asked.pooled else "mean" if asked.metric in means else "the",
        )
        metrics = _listed(
            f"{kind} {_listed(table.shown(asked.metric) for asked in own)}"
            for kind, own in kinds.items()
        )
        score = f"{metrics} over {_listed(sorted(cell.unit or 'tracks' for cell in cells))}"
    clauses = [score, "in percent" * table.percent]
    corpora = sorted({name for figure in figures for name in figure.corpora})
    if not all(len(f.corpora) < 2 and f.corpora <= {f.cell.row, f.cell.column} for f in figures):
        clauses.append(f"on {_listed(map(table.shown, corpora))}")
    if len(counts := {c.selection.count_given for c in cells}) == 1 and all(c.unit for c in cells):
        clauses.append(f"with the author count {'given' if True in counts else 'withheld'}")
    if len(splits := {figure.split for figure in figures}) == 1:
        clauses += [f"for {_SPLITS[split]}" for split in splits & _SPLITS.keys()]
    clauses = [", ".join(filter(None, clauses))]
    if lower := [table.shown(f.cell.selection.metric) for f in figures if f.lower_is_better]:
        clauses.append(f"lower is better for {_listed(lower)}")
    if table.against:
        clauses.append(
            f"all but the figures of {table.shown(table.against)} are differences from it"
        )
    return "; ".join(clauses)


def _places(table: TableLayout, figures: Iterable[Figure]) -> str:
    """List the headings under which some figures are compared with others."""
    # Where an experiment stands in the methods' headings, nothing else would name it.
    methods = (line for line in table.columns + table.rows if line.method or line.each == "method")
    by_suite = len({line.suite for line in methods}) > 1
    names = ([f.cell.panel, f.cell.across, f.cell.selection.suite * by_suite] for f in figures)
    return _listed((": ".join(map(table.shown, filter(None, own))) for own in names), "; ")


def _tests(figures: Sequence[Figure]) -> list[tuple[Question | None, list[Figure]]]:
    """Return the compared figures by what their test is about. The commonest test comes first."""
    compared = defaultdict(list)
    for figure in figures:
        if figure.significance:
            compared[figure.significance.tested].append(figure)
    return sorted(compared.items(), key=lambda test: (test[0] is None, -len(test[1])))


def _test(table: TableLayout, figures: Sequence[Figure], bold: str, tied: str) -> str:
    """Say what bold type means, and which test stands behind it."""
    if not (tests := _tests(figures)):
        return ""
    usual, compared = tests[0]
    line = "column" if any(figure.cell.method_in == "row" for figure in compared) else "row"
    if usual is None:
        marked = "" if table.against else f"{bold} marks the best in each {line}, but "
        return f"{marked}the evidence is too little for a test"
    what = f"the best in each {line}, and {tied} any other that none is shown to beat"
    return (
        f"{bold} marks {'a difference that is shown not to be zero' if table.against else what}"
        f" (paired jackknife t-tests over {_TESTED_OVER[usual]}, at {ALPHA:.0%} after a step-down"
        " correction)"
    )


def _scope(table: TableLayout, figures: Sequence[Figure]) -> Iterator[str]:
    """Yield the sentences that say what the headings leave unsaid."""
    tracks = in_order(figure.cell.selection.track for figure in figures)
    if halved := [track for track in tracks if track_named(track).halves]:
        yield f"In {_listed(halved)}, the texts by one author weigh as much as the others."
    if OVERALL in tracks:
        yield "The overall figure is the mean of the tracks."
    if len(splits := grouped(figures, lambda figure: figure.split)) > 1:
        for split in filter(splits.__contains__, _SPLITS):
            yield f"The figures of {_places(table, splits[split])} are for {_SPLITS[split]}."
    for caveat in caveats_in(f.cell.caveats for f in figures if f.cell.method_in is None):
        yield f"The method is {caveat.noun}."
    if table.chart and table.chart.kind == "lines":
        yield f"Columns: {table.chart.axis[:1].lower()}{table.chart.axis[1:]}."


def _exceptions(table: TableLayout, figures: Sequence[Figure]) -> Iterator[str]:
    """Yield a sentence for the lines that are not tested as the caption says."""
    tests = _tests(figures)
    for question, own in tests[1:]:
        how = (
            f"the test is over {_TESTED_OVER[question]}"
            if question
            else "the evidence is too little"
        )
        only = ", so only the best score is marked" * (question is None and not table.against)
        yield f"For {_places(table, own)}, {how}{only}."
    if any(question for question, _ in tests):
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
    if any(figure.cell.note for figure in figures):
        yield "It is also none where the method's code has changed since it ran there."
    if any(figure.cell.published for figure in figures):
        yield "Published figures were not measured here."
    if any(figure.cell.seen_in_tuning for figure in figures):
        yield TUNED_NOTE
    yield from explain_caveats(figure.cell.caveats for figure in figures)


def _attempts(table: TableLayout, figures: Sequence[Figure]) -> str:
    """Count the settings and versions of the code that were tried of each method."""
    most: dict[str, int] = {}
    for figure in figures:
        name = figure.cell.decomposer
        most[name] = max(most.get(name, 1), figure.settings_tried)
    counts = [f"{count:,} of {table.shown(name)}" for name, count in most.items() if count > 1]
    if len(counts) < len(most):
        counts.append(f"one of each {'other ' * bool(counts)}method")
    return f"settings and code versions tried on these problems: {_listed(counts)}"


def _listed(names: Iterable[str], comma: str = ", ") -> str:
    """Join distinct names as "a, b and c", cutting a long list short."""
    *others, last = dict.fromkeys(names)
    if len(others) > _MOST_LISTED:
        others, last = others[:_MOST_LISTED], f"{len(others) - _MOST_LISTED + 1:,} more"
    return f"{comma.join(others)} and {last}" if others else last
