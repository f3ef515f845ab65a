"""Findings with a chosen answer, as if a method had given it."""

import numpy as np

import sudmad_bench as sb
from sudmad_bench.manuscript.inputs import AttributionRequest
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.text.manuscript import parse_manuscript

LINES = ("The cat sat upon the mat, whilst it rained.", "A dog ran and ran, although it snowed.")


class Silent(sb.Decomposer):
    name = "silent"
    estimates_count = True


def read(text, name="book.txt"):
    return parse_manuscript(text.encode(), name, "utf-8")


def book(labels, chapter=100, lines=LINES):
    """Each sentence is its author's one line. A paragraph has ten."""
    parts = []
    for at, label in enumerate(labels):
        heading = f"CHAPTER {at // chapter + 1}\n\n" * (at % chapter == 0)
        parts += [heading, lines[label % len(lines)], "\n\n" if at % 10 == 9 else " "]
    return read("".join(parts))


def findings_of(manuscripts, labels, confidence=None, *, method=None, **answer):
    labels = np.array(labels)
    if confidence is not None:
        confidence = np.broadcast_to(confidence, labels.shape)
        own = np.eye(2)[labels]
        answer["probabilities"] = own * confidence[:, None] + (1 - own) * (1 - confidence[:, None])
    request = AttributionRequest(method or Silent(), None, 0)
    result = sb.Decomposition(labels, confidence, **answer)
    return Attribution(manuscripts, result, request)


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]
