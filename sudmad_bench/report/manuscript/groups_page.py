"""The page of `cluster`: the groups, and a map of the documents by their common words."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from sudmad_bench.manuscript import wording
from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.manuscript.words import count_words
from sudmad_bench.report.common.figures import inline_svg, new_figure
from sudmad_bench.report.common.pages import render_page
from sudmad_bench.report.common.palette import look
from sudmad_bench.text.manuscript import Manuscript

MAP_WORDS = 200
_MAX_NAMED, _MAX_IN_LEGEND = 80, 16
_NAME_PLACES = (
    ((6, 0), "left", "center"),
    ((-6, 0), "right", "center"),
    ((0, 6), "center", "bottom"),
    ((0, -6), "center", "top"),
)

Points = NDArray[np.float64]


def groups_page(findings: Findings) -> str:
    sources = [manuscript.source for manuscript in findings.manuscripts]
    names = wording.short_names(sources)
    folder = PurePath(sources[0].removesuffix(names[0])).name
    return render_page(
        "cluster.html",
        title=folder if folder not in ("", os.pardir) else "Documents",
        findings=findings,
        wording=wording,
        names=names,
        plot=_plot(findings, names),
        map_words=MAP_WORDS,
    )


def style_map(manuscripts: Sequence[Manuscript]) -> tuple[Points, Points]:
    """Each document's first two principal components, and the share of variance in each.

    A document is its standardised word rates, scaled to unit length as in Cosine Delta so that
    the noise in a short one does not throw it to the edge.
    """
    counts = [count_words(manuscript.sentences) for manuscript in manuscripts]
    everything: Counter[str] = Counter()
    for own in counts:
        everything.update(own)
    common = [word for word, _ in everything.most_common(MAP_WORDS)]
    rates = np.array([[own[word] for word in common] for own in counts], dtype=np.float64)
    rates /= np.array([[own.total() or 1] for own in counts])
    scores = _divided(rates - rates.mean(axis=0), rates.std(axis=0))
    scores = _divided(scores, np.linalg.norm(scores, axis=1, keepdims=True))
    # Two more columns give even a one-word vocabulary two components.
    centred = np.pad(scores - scores.mean(axis=0), ((0, 0), (0, 2)))
    left, singular, _ = np.linalg.svd(centred, full_matrices=False)
    points = (left[:, :2] * singular[:2]).round(9)
    return points, _divided(singular[:2] ** 2, np.sum(singular**2))


def _divided(values: Points, divisors: Points) -> Points:
    return np.divide(values, divisors, out=np.zeros_like(values), where=divisors > 1e-12)


def _plot(findings: Findings, names: Sequence[str]) -> Markup:
    points, explained = style_map(findings.manuscripts)
    with new_figure(height=4.8) as figure:
        axes = figure.subplots()
        for author in findings.authors:
            style = look(author.label)
            axes.plot(
                *points[findings.units_of(author.label)].T,
                linestyle="",
                marker=style.marker,
                markersize=7 if len(points) <= _MAX_NAMED else 4,
                markerfacecolor=style.tint(0.65),
                markeredgecolor=style.colour,
                label=wording.author_name(author.label),
            )
        axes.set(xticks=[], yticks=[])
        axes.set_xlabel(f"First principal component ({explained[0]:.0%} of the variance)")
        axes.set_ylabel(f"Second ({explained[1]:.0%})")
        axes.margins(0.1)
        if len(findings.authors) <= _MAX_IN_LEGEND:
            figure.legend(loc="outside upper center", ncols=8, handletextpad=0, columnspacing=1)
        if len(points) <= _MAX_NAMED:
            figure.draw_without_rendering()
            _name_points(axes, points, names)
        return inline_svg(figure, "The documents, placed by their rates of common words")


def _name_points(axes: Axes, points: Points, names: Sequence[str]) -> None:
    """Put each name on the first side of its point that is free. With none, it is left out."""
    taken = [Bbox.from_bounds(x - 4, y - 4, 8, 8) for x, y in axes.transData.transform(points)]
    for point, name in zip(points, names, strict=True):
        stem = " ".join(name.removesuffix(PurePath(name).suffix).split())
        text = stem if len(stem) <= 28 else "…" + stem[-27:]
        for offset, across, down in _NAME_PLACES:
            label = axes.annotate(
                text, point, offset, textcoords="offset points", ha=across, va=down, fontsize=7.5
            )
            label.set_in_layout(False)
            box = label.get_window_extent()
            if not box.count_overlaps(taken) and axes.bbox.x0 < box.x0 < box.x1 < axes.bbox.x1:
                taken.append(box)
                break
            label.remove()
