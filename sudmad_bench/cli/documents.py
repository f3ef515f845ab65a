"""`decompose` and `cluster`: who wrote what in a user's own files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sudmad_bench.api.notices import load_registry
from sudmad_bench.cli.options import Format, FormatOption, PluginOption
from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import KIND_NAMES, kinds_named

if TYPE_CHECKING:
    from sudmad_bench.manuscript.inputs import AttributionRequest

Authors = Annotated[
    str,
    typer.Option(
        "--authors", metavar="N|auto", help="The number of authors, or auto to estimate it."
    ),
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
    typer.Option(
        "--encoding",
        metavar="E",
        help="The file's encoding, such as windows-1255. Default: detected.",
    ),
]
Html = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Also write an HTML page that works offline."),
]
Sections = Annotated[
    str,
    typer.Option(
        "--sections",
        metavar="auto|none|PATTERN",
        help="How to find chapters and the like. A PATTERN is a regular expression for headings.",
    ),
]
Summary = Annotated[
    Path | None,
    typer.Option(
        "--summary",
        metavar="FILE.json",
        help="Also write the answer in brief, with how the files were read.",
    ),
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
        help="Passages whose writer is known. Write the ranges as for --skip. Repeatable.",
    ),
]
Skip = Annotated[
    list[str] | None,
    typer.Option(
        "--skip",
        metavar="RANGES",
        help="Leave out sentences 1-250, sections s1-s3 or their titles, or pages p10-p12."
        " Put commas between ranges.",
    ),
]
Suspect = Annotated[
    list[str] | None,
    typer.Option(
        "--suspect",
        metavar="RANGES",
        help="Test whether these passages differ unusually from the rest, as in s3,s7-s9. Write"
        " the ranges as for --skip, and choose them before you look at any result.",
    ),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        "--keep",
        metavar="KIND",
        help=f"Read as prose what is left out by default: {', '.join(KIND_NAMES.values())}."
        " Repeatable.",
    ),
]
Background = Annotated[
    Path | None,
    typer.Option(
        "--background", metavar="FOLDER", help="Works by other writers, with a subfolder for each."
    ),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(
        "--ignore", metavar="dialogue|names", help="Hide these, to see if the division survives."
    ),
]
Stability = Annotated[
    bool,
    typer.Option(
        "--stability", help="Rerun on samples of the vocabulary. It takes 20 times as long."
    ),
]
Seed = Annotated[
    int,
    typer.Option("--seed", min=0, max=2**31 - 1, help="The seed for the method's random choices."),
]


def decompose(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="A document, such as text, .docx, PDF, LaTeX, EPUB or TEI; - for standard input.",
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
    skip: Skip = None,
    keep: Keep = None,
    suspect: Suspect = None,
) -> None:
    """Divide one text among its authors, sentence by sentence."""
    from sudmad_bench.api.documents import FileOptions, decompose_file
    from sudmad_bench.report.manuscript.terminal import print_findings
    from sudmad_bench.support.progress_display import showing_progress

    if file is None and sys.stdin.isatty():
        raise InputError("There is no text to decompose. Name a file, or pipe one in.")
    request = _request(authors, decomposer, seed, plugin, ignore, stability)
    kinds = kinds_named(keep or ())
    options = FileOptions(
        encoding,
        lines,
        sample or (),
        background,
        plugin or (),
        html,
        summary,
        keep=kinds,
        skip=skip or (),
    )
    with showing_progress():
        found = decompose_file(
            file or Path("-"), request, options, sections, known or (), suspect or ()
        )
    print_findings(found, form)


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
        typer.Option(
            metavar="FILE.csv", help="Also write the Cosine Delta between every two documents."
        ),
    ] = None,
    ignore: Ignore = None,
    stability: Stability = False,
    skip: Skip = None,
    keep: Keep = None,
) -> None:
    """Group whole documents by author."""
    from sudmad_bench.api.documents import FileOptions, cluster_files
    from sudmad_bench.report.manuscript.terminal import print_findings
    from sudmad_bench.support.progress_display import showing_progress

    request = _request(authors, decomposer, seed, plugin, ignore, stability)
    kinds = kinds_named(keep or ())
    options = FileOptions(
        encoding,
        lines,
        sample or (),
        background,
        plugin or (),
        html,
        summary,
        distances,
        keep=kinds,
        skip=skip or (),
    )
    with showing_progress():
        found = cluster_files(paths, request, options)
    print_findings(found, form)


def _request(
    authors: str,
    name: str | None,
    seed: int,
    plugins: list[Path] | None,
    ignore: list[str] | None,
    stability: bool,
) -> "AttributionRequest":
    """The request that the options make, with its method loaded and configured."""
    from sudmad_bench.manuscript.ignoring import checked_kinds
    from sudmad_bench.manuscript.inputs import AttributionRequest
    from sudmad_bench.support.resources import defaults

    count = authors.strip().casefold()
    if count != "auto" and not (count.isdecimal() and len(count) < 10 and int(count)):
        raise InputError(f"--authors takes a number from 1 up, or auto, not '{authors}'.")
    method = load_registry(plugins).create_one("decomposer", name or defaults()["decomposer"])
    n_authors, kinds = None if count == "auto" else int(count), checked_kinds(ignore or ())
    return AttributionRequest(method, n_authors, seed, ignore=kinds, stability=stability)
