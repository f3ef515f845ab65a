"""Cutting a text into blocks, the stretches of sentences that are compared with each other."""

import numpy as np

from sudmad_bench.model import Indices
from sudmad_decomposers.shared.groups import in_order, pool
from sudmad_decomposers.shared.mixture import unit_rows
from sudmad_decomposers.style_hmm.text import Text

_BLOCK_SCALE, _BLOCK_LIMIT = 1.3, 900
_BLOCKS_AN_AUTHOR = 6
_SHORTEST_SECTION = 1 / 6  # Of a block. Anything shorter is joined to its neighbour.
_BREAK_FLOOR = 0.02


def choose_blocks(text: Text, n_authors: int) -> Indices:
    """Return each sentence's block: its document, or a stretch long enough to show a style."""
    if not text.ordered:
        return _pooled_documents(text, max(text.settings.most_documents, 2 * n_authors))
    total = text.features.style.nnz + len(text)
    shortest = min(
        _BLOCK_SCALE * np.sqrt(total), _BLOCK_LIMIT, total / (_BLOCKS_AN_AUTHOR * n_authors)
    )
    most = max(text.settings.most_blocks, 2 * n_authors)
    while len(edges := cut(text, shortest)) > most + 1:
        shortest *= 1.02 * len(edges) / most
    if len(edges) <= n_authors:  # A few sentences hold nearly all the text.
        return np.arange(len(text))
    return np.repeat(np.arange(len(edges) - 1), np.diff(edges))


def _pooled_documents(text: Text, most: int) -> Indices:
    """Return each sentence's document or, if there are over `most`, its cluster of like ones."""
    if text.sections[-1] < most:
        return text.sections
    from sklearn.cluster import KMeans
    from sklearn.utils.extmath import randomized_svd

    counts = pool(text.features.style, text.sections).sqrt()
    weights = text.even_nearby**2 / np.sqrt(counts.sum(axis=0) + 2)
    vectors, strengths, _ = randomized_svd(counts * weights, 50, random_state=0)
    points = unit_rows((vectors * strengths)[:, 1:])
    count = min(most, len(np.unique(points, axis=0)))
    return in_order(KMeans(count, random_state=0).fit_predict(points))[text.sections]


def cut(text: Text, shortest: float) -> Indices:
    """Return edges at sections, then at the likeliest breaks that leave `shortest` features."""
    merit = (text.breaks + _BREAK_FLOOR) * text.openness + 2 * text.opens_section
    room = np.where(text.opens_section, _SHORTEST_SECTION, 1) * shortest
    positions = text.features.style.indptr + np.arange(len(text) + 1.0)
    edges, uncut = [0], [(0, len(text))]
    while uncut:
        start, stop = uncut.pop()
        places = positions[start:stop]
        fits = np.minimum(places - places[0], positions[stop] - places) >= room[start:stop]
        if best := int((merit[start:stop] * fits).argmax()):
            uncut += [(start + best, stop), (start, start + best)]
        else:
            edges.append(stop)
    return np.array(edges)
