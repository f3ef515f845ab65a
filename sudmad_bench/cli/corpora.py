"""`corpora list` and `corpora fetch`."""

from typing import Annotated

import typer

from sudmad_bench.cli.options import (
    CatalogueOption,
    Format,
    FormatOption,
    PluginOption,
    load_registry,
)

app = typer.Typer(no_args_is_help=True, help="List and download corpora.")


@app.command("list")
def list_corpora(catalogue: CatalogueOption = None, form: FormatOption = Format.TABLE) -> None:
    """Show the catalogue, and which files are still to be downloaded."""
    from sudmad_bench.corpora.catalogue import read_catalogue
    from sudmad_bench.corpora.downloads import data_folder
    from sudmad_bench.corpora.summary import catalogue_table
    from sudmad_bench.report.common.tables import print_table

    table = catalogue_table(read_catalogue(catalogue))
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
    from sudmad_bench.corpora.summary import corpus_table
    from sudmad_bench.report.common.tables import print_table

    corpus = load_corpus(name, load_registry(plugin), catalogue)
    print_table(corpus_table(corpus), form, title=corpus.name)
