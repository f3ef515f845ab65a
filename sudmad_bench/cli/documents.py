"""`decompose` and `cluster`: who wrote what in a user's own files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sudmad_bench.cli.options import Format, FormatOption, PluginOption, load_registry, tell
from sudmad_bench.errors import InputError

if TYPE_CHECKING:
    from sudmad_bench.manuscript.findings import Request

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
Seed = Annotated[
    int, typer.Option("--seed", min=0, max=2**31 - 1, help="For the method's random choices.")
]


def decompose(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="Text, Markdown, .docx or PDF; - for standard input."),
    ] = None,
    authors: Authors = "auto",
    decomposer: Method = None,
    lines: Lines = False,
    encoding: Encoding = None,
    html: Html = None,
    seed: Seed = 0,
    plugin: PluginOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Divide one text among its authors, sentence by sentence."""
    from sudmad_bench.manuscript.findings import attribute_sentences
    from sudmad_bench.manuscript.reading import STANDARD_INPUT, read_manuscript
    from sudmad_bench.report.common.pages import write_page
    from sudmad_bench.report.manuscript.summary import print_findings
    from sudmad_bench.report.manuscript.text_page import text_page

    if file is None and sys.stdin.isatty():
        raise InputError("There is no text to decompose. Name a file, or pipe one in.")
    file = file or STANDARD_INPUT
    request = _request(authors, decomposer, seed, plugin)
    _check_page(html, [file, *(plugin or ())])
    findings = attribute_sentences(read_manuscript(file, encoding, lines), request)
    if html:
        write_page(html, text_page(findings))
        tell(f"Wrote {html}.")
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
) -> None:
    """Group whole documents by author."""
    from sudmad_bench.manuscript.findings import attribute_documents
    from sudmad_bench.manuscript.reading import find_documents, read_manuscript
    from sudmad_bench.report.manuscript.summary import print_findings

    request = _request(authors, decomposer, seed, plugin)
    files = find_documents(paths)
    _check_page(html, [*files, *(plugin or ())])
    findings = attribute_documents([read_manuscript(f, encoding, lines) for f in files], request)
    if html:
        from sudmad_bench.report.common.pages import write_page
        from sudmad_bench.report.manuscript.groups_page import groups_page

        write_page(html, groups_page(findings))
        tell(f"Wrote {html}.")
    print_findings(findings, form)


def _request(authors: str, name: str | None, seed: int, plugins: list[Path] | None) -> "Request":
    from sudmad_bench.manuscript.findings import Request
    from sudmad_bench.support.resources import defaults

    count = authors.strip().casefold()
    if count != "auto" and not (count.isdecimal() and len(count) < 10 and int(count)):
        raise InputError(f"--authors takes a number from 1 up, or auto, not '{authors}'.")
    method = load_registry(plugins).create_one("decomposer", name or defaults()["decomposer"])
    return Request(method, None if count == "auto" else int(count), seed)


def _check_page(page: Path | None, inputs: list[Path]) -> None:
    from sudmad_bench.report.common.pages import check_output

    if page:
        # The shell may have connected standard input to the very file.
        check_output(page, [Path("/dev/stdin") if str(path) == "-" else path for path in inputs])
