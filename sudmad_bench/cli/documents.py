"""`decompose` and `cluster`: who wrote what in a user's own files."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sudmad_bench.cli.options import Format, FormatOption, PluginOption, load_registry, tell
from sudmad_bench.errors import InputError

if TYPE_CHECKING:
    from sudmad_bench.manuscript.findings import Findings
    from sudmad_bench.manuscript.request import Request

Authors = Annotated[
    str, typer.Option("--authors", metavar="N|auto", help="How many authors; auto estimates it.")
]
Method = Annotated[
    str | None,
    typer.Option(
        "--decomposer", "-d", metavar="NAME", help="The method, or NAME[parameter=value]."
    ),
]
Lines = Annotated[bool, typer.Option("--lines", help="Take each line as one sentence.")]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="E", help="Such as windows-1255. Default: detected."),
]
Html = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Also write a self-contained page.")
]
Sections = Annotated[
    str,
    typer.Option(
        "--sections",
        metavar="auto|none|PATTERN",
        help="Find chapters and the like, or do not, or take the lines that match as headings.",
    ),
]
Summary = Annotated[
    Path | None,
    typer.Option("--summary", metavar="FILE.json", help="Also write the answer and what was read."),
]
Samples = Annotated[
    list[str] | None,
    typer.Option(
        "--sample", metavar="NAME=PATH", help="A candidate's writing: a file or folder. Repeatable."
    ),
]
Known = Annotated[
    list[str] | None,
    typer.Option(
        "--known",
        metavar="NAME=FIRST-LAST",
        help="A passage whose writer is known: sentences 1-250, sections s1-s3, or their titles.",
    ),
]
Background = Annotated[
    Path | None,
    typer.Option(
        "--background", metavar="FOLDER", help="Other writers' works, with a subfolder a writer."
    ),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(
        "--ignore", metavar="dialogue|names", help="Hide these, to see whether the split survives."
    ),
]
Stability = Annotated[
    bool,
    typer.Option(
        "--stability", help="Rerun on samples of the vocabulary. It takes 20 times as long."
    ),
]
Seed = Annotated[
    int, typer.Option("--seed", min=0, max=2**31 - 1, help="For the method's random choices.")
]


def decompose(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="Text, Markdown, .docx, ODT, PDF, EPUB, HTML or TEI; - for standard input.",
        ),
    ] = None,
    authors: Authors = "auto",
    decomposer: Method = None,
    lines: Lines = False,
    encoding: Encoding = None,
    html: Html = None,
    seed: Seed = 0,
    plugin: PluginOption = None,
    form: FormatOption = Format.TABLE,
    sections: Sections = "auto",
    summary: Summary = None,
    sample: Samples = None,
    known: Known = None,
    background: Background = None,
    ignore: Ignore = None,
    stability: Stability = False,
) -> None:
    """Divide one text among its authors, sentence by sentence."""
    from sudmad_bench.manuscript.inquiry import attribute_sentences
    from sudmad_bench.manuscript.known import known_writers
    from sudmad_bench.manuscript.reading import STANDARD_INPUT, read_input
    from sudmad_bench.manuscript.writings import list_background, list_samples
    from sudmad_bench.report.manuscript.record import summary_json
    from sudmad_bench.report.manuscript.summary import print_findings
    from sudmad_bench.report.manuscript.text_page import text_page
    from sudmad_bench.support.progress_display import showing_progress

    if file is None and sys.stdin.isatty():
        raise InputError("There is no text to decompose. Name a file, or pipe one in.")
    file = file or STANDARD_INPUT
    request = _request(authors, decomposer, seed, plugin, ignore, stability)
    samples, others = list_samples(sample or ()), list_background(background)
    _check_outputs([html, summary], [file, *samples.paths, *others.paths, *(plugin or ())])
    samples.refuse([file], "a sample")
    others.refuse([file], "in the background")
    with showing_progress():
        manuscript = read_input(file, encoding, lines, sections)
        request = replace(
            request,
            known=known_writers(known or (), manuscript),
            samples=samples.read(encoding, lines),
            background=others.read(encoding, lines),
        )
        findings = attribute_sentences(manuscript, request)
        _describe(findings, (html, partial(text_page, lines=lines)), (summary, summary_json))
    print_findings(findings, form)


def cluster(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Documents, or folders of them.")
    ],
    authors: Authors = "auto",
    decomposer: Method = None,
    lines: Lines = False,
    encoding: Encoding = None,
    html: Html = None,
    seed: Seed = 0,
    plugin: PluginOption = None,
    form: FormatOption = Format.TABLE,
    summary: Summary = None,
    sample: Samples = None,
    background: Background = None,
    distances: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Also write the Cosine Delta between every pair."),
    ] = None,
    ignore: Ignore = None,
    stability: Stability = False,
) -> None:
    """Group whole documents by author."""
    from sudmad_bench.manuscript.inquiry import attribute_documents
    from sudmad_bench.manuscript.reading import find_documents, read_inputs, shown_name
    from sudmad_bench.manuscript.writings import list_background, list_samples
    from sudmad_bench.report.manuscript.groups_page import distances_csv, groups_page
    from sudmad_bench.report.manuscript.record import summary_json
    from sudmad_bench.report.manuscript.summary import print_findings
    from sudmad_bench.support.progress_display import showing_progress

    request = _request(authors, decomposer, seed, plugin, ignore, stability)
    files, unread = find_documents(paths)
    samples, others = list_samples(sample or ()), list_background(background)
    inputs = [*files, *samples.paths, *others.paths, *(plugin or ())]
    _check_outputs([html, summary, distances], inputs)
    others.refuse(files, "in the background")
    with showing_progress():
        request = replace(
            request, samples=samples.read(encoding, lines), background=others.read(encoding, lines)
        )
        manuscripts = read_inputs(files, encoding, lines)
        findings = attribute_documents(manuscripts, request, [shown_name(file) for file in unread])
        _describe(
            findings, (html, groups_page), (distances, distances_csv), (summary, summary_json)
        )
    print_findings(findings, form)


def _request(
    authors: str,
    name: str | None,
    seed: int,
    plugins: list[Path] | None,
    ignore: list[str] | None,
    stability: bool,
) -> "Request":
    from sudmad_bench.manuscript.ignoring import checked_kinds
    from sudmad_bench.manuscript.request import Request
    from sudmad_bench.support.resources import defaults

    count = authors.strip().casefold()
    if count != "auto" and not (count.isdecimal() and len(count) < 10 and int(count)):
        raise InputError(f"--authors takes a number from 1 up, or auto, not '{authors}'.")
    method = load_registry(plugins).create_one("decomposer", name or defaults()["decomposer"])
    n_authors, kinds = None if count == "auto" else int(count), checked_kinds(ignore or ())
    return Request(method, n_authors, seed, ignore=kinds, stability=stability)


def _check_outputs(wanted: list[Path | None], inputs: list[Path]) -> None:
    from sudmad_bench.report.common.pages import check_output

    outputs = list(filter(None, wanted))
    for output in outputs:
        if [other.resolve() for other in outputs].count(output.resolve()) > 1:
            raise InputError(f"Two options both name {output}. Give each a file of its own.")
        # The shell may have connected standard input to the very file.
        check_output(output, [Path("/dev/stdin") if str(path) == "-" else path for path in inputs])


def _describe(
    findings: "Findings", *outputs: tuple[Path | None, Callable[["Findings"], str]]
) -> None:
    """Write the files that were asked for, and do the slow part of what will be printed."""
    from sudmad_bench.report.common.pages import write_page
    from sudmad_bench.support.progress import stage

    with stage("Describing the result"):
        for path, render in outputs:
            if path:
                write_page(path, render(findings))
                tell(f"Wrote {path}.")
        _ = findings.authors
