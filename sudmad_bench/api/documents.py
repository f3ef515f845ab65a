"""Decomposing and clustering a user's files: reading them, solving, and writing the outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from sudmad_bench.api.notices import tell
from sudmad_bench.errors import InputError
from sudmad_bench.labels import spread
from sudmad_bench.manuscript import inputs
from sudmad_bench.manuscript.inputs import AttributionRequest, ReferenceFiles, require_words
from sudmad_bench.manuscript.pipeline import solve
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.manuscript.stability import stability_of, strongest_division
from sudmad_bench.manuscript.suspicion import examine, suspected_in
from sudmad_bench.manuscript.wording import count
from sudmad_bench.model import Decomposition
from sudmad_bench.plugin.contract import ContractError
from sudmad_bench.plugin.known_writers import impose_known
from sudmad_bench.report.files import check_output, write_page
from sudmad_bench.report.manuscript.records import summary_json
from sudmad_bench.report.manuscript.text_page import text_page
from sudmad_bench.support.progress import stage
from sudmad_bench.text.extract import Kept
from sudmad_bench.text.manuscript import Manuscript
from sudmad_bench.text.ranges import without

MIN_SENTENCES = 10


@dataclass(frozen=True)
class FileOptions:
    """How to read the texts, which files to read beside them, and which to write.

    Each of `samples` is NAME=PATH. `plugins` are named so that no output overwrites one. Only
    clustering writes `distances`. `keep` holds for every file, and `skip` only for the texts.
    """

    encoding: str | None = None
    lines: bool = False
    samples: Sequence[str] = ()
    background: Path | None = None
    plugins: Sequence[Path] = ()
    html: Path | None = None
    summary: Path | None = None
    distances: Path | None = None
    keep: Kept = frozenset()
    skip: Sequence[str] = ()


def decompose_file(
    file: Path,
    request: AttributionRequest,
    options: FileOptions,
    sections: str = "auto",
    known: Sequence[str] = (),
    suspect: Sequence[str] = (),
) -> Attribution:
    """Divide one file among its authors, and write the outputs.

    `known` holds NAME=FIRST-LAST, and `suspect` the ranges of a passage to test.
    """
    samples, background = _checked_files([file], options)
    samples.refuse([file], "a sample")
    manuscript = inputs.read_input(file, options.encoding, options.lines, options.keep, sections)
    manuscript = without(manuscript, options.skip)
    request = replace(
        request,
        known=inputs.known_writers(known, manuscript),
        suspected=suspected_in(suspect, manuscript, "--suspect") if suspect else (),
    )
    found = attribute_sentences(manuscript, _with_references(request, samples, background, options))
    page = partial(text_page, lines=options.lines)
    _write(found, (options.html, page), (options.summary, summary_json))
    return found


def cluster_files(
    paths: Sequence[Path], request: AttributionRequest, options: FileOptions
) -> Attribution:
    """Group files, and the documents below folders, by author, and write the outputs."""
    # This page needs SciPy's clustering, which `decompose` should not wait for.
    from sudmad_bench.report.manuscript.groups_page import distances_csv, groups_page

    files, others = inputs.find_documents(paths)
    samples, background = _checked_files(files, options)
    request = _with_references(request, samples, background, options)
    manuscripts = inputs.read_inputs(files, options.encoding, options.lines, options.keep)
    skipping = [without(manuscript, options.skip, strict=False) for manuscript in manuscripts]
    if options.skip and not any(manuscript.whole for manuscript in skipping):
        without(manuscripts[0], options.skip)  # The error that says why no range fits.
    found = attribute_documents(skipping, request, [inputs.shown_name(file) for file in others])
    outputs = (options.html, groups_page), (options.distances, distances_csv)
    _write(found, *outputs, (options.summary, summary_json))
    return found


def attribute_sentences(manuscript: Manuscript, request: AttributionRequest) -> Attribution:
    """Label each sentence of a manuscript with an author."""
    sentences, source = manuscript.sentences, manuscript.source
    require_words(sentences, f"{source} is")
    if len(sentences) < MIN_SENTENCES:
        raise InputError(
            f"{source} is too short to judge: it has {count(len(sentences), 'sentence')}, and at"
            f" least {MIN_SENTENCES} are needed. Give a longer text or, if it lacks punctuation,"
            " put a sentence on each line and add --lines."
        )
    running = manuscript.running
    if not running or len(running.sentences) < max(MIN_SENTENCES, request.n_authors or 0):
        manuscript = replace(manuscript, running=None)
    return _attribute([manuscript], request)


def attribute_documents(
    manuscripts: Sequence[Manuscript], request: AttributionRequest, passed_over: Sequence[str] = ()
) -> Attribution:
    """Label each of two or more manuscripts with an author."""
    if len(manuscripts) < 2:
        raise InputError(
            f"There is only one document, {manuscripts[0].source}. Give two or more to group,"
            " or use `decompose` to divide one."
        )
    require_words(chain.from_iterable(text.sentences for text in manuscripts), "The documents are")
    return _attribute(manuscripts, request, passed_over)


def _attribute(
    manuscripts: Sequence[Manuscript], request: AttributionRequest, passed_over: Sequence[str] = ()
) -> Attribution:
    """Solve the request and, if it ignores any text, solve it once more with nothing ignored."""
    problem, units = request.problem(manuscripts)
    method, seed = request.decomposer, request.seed
    try:
        result = solve(method, problem, seed, request.ignore, request.stability)
        unabridged = solve(method, problem, seed) if request.ignore else None
    except ContractError as error:
        name = method.name
        raise InputError(f"{name} is at fault. {error} Try `plugins check {name}`.") from error
    if len(manuscripts) == 1 and (verse := manuscripts[0].running):
        result = _by_line(result, verse.owners, request)
        unabridged = unabridged and _by_line(unabridged, verse.owners, request)
    if request.suspected:
        result = replace(result, suspect=examine(problem, [request.suspected[at] for at in units]))
    return Attribution(manuscripts, result, request, passed_over, unabridged)


def _by_line(
    result: Decomposition, owners: Sequence[int], request: AttributionRequest
) -> Decomposition:
    """An answer on whole sentences as one on lines, given the sentence that owns each line."""
    by_line = impose_known(spread(result, owners), request.known or (), request.n_authors)
    if result.stability and (division := strongest_division(by_line)):
        reruns = result.stability.reruns[:, owners]
        by_line = replace(by_line, stability=stability_of(division.labels, reruns))
    return replace(by_line, warnings=result.warnings)


def _checked_files(
    texts: Sequence[Path], options: FileOptions
) -> tuple[ReferenceFiles, ReferenceFiles]:
    """The files of the samples and the background, after checking that every output is safe."""
    samples = inputs.list_samples(options.samples)
    background = inputs.list_background(options.background)
    sources = [*texts, *samples.paths, *background.paths, *options.plugins]
    # The shell may have connected standard input to the very file.
    sources = [Path("/dev/stdin") if path == inputs.STANDARD_INPUT else path for path in sources]
    outputs = [path for path in (options.html, options.summary, options.distances) if path]
    for output in outputs:
        if [other.resolve() for other in outputs].count(output.resolve()) > 1:
            raise InputError(f"Two options both name {output}. Give each a file of its own.")
        check_output(output, sources)
    background.refuse(texts, "in the background")
    return samples, background


def _with_references(
    request: AttributionRequest,
    samples: ReferenceFiles,
    background: ReferenceFiles,
    options: FileOptions,
) -> AttributionRequest:
    """The request with the samples and the background read."""
    how = options.encoding, options.lines, options.keep
    return replace(request, samples=samples.read(*how), background=background.read(*how))


def _write(found: Attribution, *outputs: tuple[Path | None, Callable[[Attribution], str]]) -> None:
    """Write each output that has a path, with the function that renders it."""
    with stage("Describing the result"):
        for path, render in outputs:
            if path:
                write_page(path, render(found))
                tell(f"Wrote {path}.")
        _ = found.authors  # The slow part of what will be printed, while progress is still shown.
