"""`corpora list` and `corpora fetch`."""

from typing import TYPE_CHECKING, Annotated

import typer

from sudmad_bench.api.notices import load_registry
from sudmad_bench.cli.options import CatalogueOption, Format, FormatOption, PluginOption

if TYPE_CHECKING:
    import pandas as pd

    from sudmad_bench.corpora import LoadedCorpus
    from sudmad_bench.corpora.catalogue import CatalogueEntry

app = typer.Typer(no_args_is_help=True, help="List and download corpora.")


@app.command("list")
def list_corpora(catalogue: CatalogueOption = None, form: FormatOption = Format.TABLE) -> None:
    """Show the catalogue, and which files are still to be downloaded."""
    import pandas as pd

    from sudmad_bench.corpora.catalogue import read_catalogue
    from sudmad_bench.corpora.downloads import data_folder
    from sudmad_bench.report.tables import print_table

    table = pd.DataFrame(
        {
            "name": name,
            "files": _presence(entry),
            "language": entry.language,
            "authors": ", ".join(entry.authors),
            "description": entry.description,
            "licence": entry.licence,
            "citation": entry.citation,
        }
        for name, entry in read_catalogue(catalogue).items()
    )
    notes = [f"Downloads are kept in {data_folder()}."]
    if form is Format.TABLE:
        table = table.drop(columns=["licence", "citation"])
        notes.append("Any other --format adds each licence and citation.")
    print_table(table, form, notes=notes)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="A name in the catalogue, or a path.")],
    catalogue: CatalogueOption = None,
    plugin: PluginOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Download a corpus if need be, check that it loads, and count what it holds."""
    from sudmad_bench.corpora import load_corpus
    from sudmad_bench.report.tables import print_table

    corpus = load_corpus(name, load_registry(plugin), catalogue)
    notes = [f"{part} is left out. {reason}" for part, reason in corpus.missing.items()]
    if version := corpus.checksums.get("version"):
        notes.append(f"Version and digest: {version}.")
    print_table(_sizes(corpus), form, title=corpus.name, notes=notes)


def _presence(entry: "CatalogueEntry") -> str:
    """Return a word for whether an entry's files are on this machine."""
    from sudmad_bench.corpora.downloads import location
    from sudmad_bench.corpora.manifest import read_manifest

    if entry.path:
        return "present" if entry.path.exists() else "missing"
    files = read_manifest(entry.manifest).files if entry.manifest else entry.downloads
    return "present" if all(location(file).exists() for file in files) else "to fetch"


def _sizes(corpus: "LoadedCorpus") -> "pd.DataFrame":
    """Return a row of counts for each author or, for ready-made problems, for each dataset."""
    import pandas as pd

    if corpus.listed[0].part:
        group, members = "dataset", "problems"
        rows = [(p.part.rpartition("/")[0] or corpus.name, len(p.sentences)) for p in corpus.parts]
    else:
        group, members = "author", "documents"
        rows = [(d.author, len(d.sentences)) for part in corpus.parts for d in part.documents]
    lengths = pd.DataFrame(rows, columns=[group, "length"]).groupby(group)["length"]
    return lengths.agg(**{members: "size", "sentences": "sum"}).reset_index()
