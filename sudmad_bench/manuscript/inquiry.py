"""From manuscripts and a request to the findings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from sudmad_bench.errors import InputError
from sudmad_bench.labels import spread
from sudmad_bench.manuscript.attribution import cluster, decompose
from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.manuscript.request import Request, require_words
from sudmad_bench.manuscript.stability import stability_of
from sudmad_bench.manuscript.wording import (
    counted,
)
from sudmad_bench.model import Decomposition
from sudmad_bench.plugin.known import impose_known
from sudmad_bench.text.manuscript import Manuscript

MIN_SENTENCES = 10


def attribute_sentences(manuscript: Manuscript, request: Request) -> Findings:
    sentences, source = manuscript.sentences, manuscript.source
    require_words(sentences, f"{source} is")
    if len(sentences) < MIN_SENTENCES:
        raise InputError(
            f"{source} is too short to judge: it has {counted(len(sentences), 'sentence')}, and at"
            f" least {MIN_SENTENCES} are needed. Give a longer text or, if it lacks punctuation,"
            " put a sentence on each line and add --lines."
        )
    running = manuscript.running
    if not running or len(running.sentences) < max(MIN_SENTENCES, request.n_authors or 0):
        manuscript = replace(manuscript, running=None)
    return _findings([manuscript], request, partial(_decompose, manuscript))


def _decompose(manuscript: Manuscript, request: Request) -> Decomposition:
    running = manuscript.running
    rows = running.first_lines if running else range(len(manuscript.sentences))
    task = partial(decompose, **request.structure(manuscript, rows))
    # Methods measure their windows in sentences, and a line of verse is a fraction of one.
    result = request.apply(task, (running or manuscript).sentences)
    if not running:
        return result
    by_line = impose_known(spread(result, running.owners), request.known or (), request.n_authors)
    stability = result.stability and stability_of(
        by_line.labels, result.stability.reruns[:, running.owners]
    )
    return replace(by_line, warnings=result.warnings, stability=stability)


def attribute_documents(
    manuscripts: Sequence[Manuscript], request: Request, passed_over: Sequence[str] = ()
) -> Findings:
    if len(manuscripts) < 2:
        raise InputError(
            f"There is only one document, {manuscripts[0].source}. Give two or more to group,"
            " or use `decompose` to divide one."
        )
    texts = [(manuscript.running or manuscript).sentences for manuscript in manuscripts]
    require_words(chain.from_iterable(texts), "The documents are")
    return _findings(manuscripts, request, lambda asked: asked.apply(cluster, texts), passed_over)


def _findings(
    manuscripts: Sequence[Manuscript],
    request: Request,
    answer: Callable[[Request], Decomposition],
    passed_over: Sequence[str] = (),
) -> Findings:
    result = answer(request)
    unabridged = answer(request.plain) if request.ignore else None
    return Findings(manuscripts, result, request, passed_over, unabridged)
