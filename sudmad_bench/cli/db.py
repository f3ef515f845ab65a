"""`db upgrade`, `db info` and `db merge`."""

from typing import Annotated

import typer

from sudmad_bench.api.notices import tell
from sudmad_bench.cli.options import DatabaseOption, Format, FormatOption

app = typer.Typer(no_args_is_help=True, help="Inspect, upgrade and merge results databases.")


@app.command()
def upgrade(db: DatabaseOption = None) -> None:
    """Create the database, or bring it to the current schema. An SQLite file is backed up first."""
    from sudmad_bench.store.lifecycle import open_database, schema_revision

    with open_database(db, create=True) as database:
        tell(f"{database} is at revision {schema_revision(database)}.")


@app.command()
def info(db: DatabaseOption = None, form: FormatOption = Format.TABLE) -> None:
    """Show the schema revision, and each experiment's trials."""
    from sudmad_bench.report.tables import print_table
    from sudmad_bench.store.frames import experiment_frame
    from sudmad_bench.store.lifecycle import open_database, schema_revision

    with open_database(db) as database:
        note = f"{database} is at revision {schema_revision(database)}."
        print_table(database.read(experiment_frame), form, notes=[note])


@app.command()
def merge(
    source: Annotated[str, typer.Argument(metavar="PATH_OR_URL", help="The database to copy.")],
    db: DatabaseOption = None,
    with_source: Annotated[
        bool,
        typer.Option("--with-source", help="Also copy the kept source of your own methods."),
    ] = False,
) -> None:
    """Bring another database's results into this one, without duplicates."""
    from sudmad_bench.report.benchmark.summaries import describe_merge
    from sudmad_bench.store.lifecycle import open_database
    from sudmad_bench.store.merging import merge_databases

    with open_database(source) as other, open_database(db, create=True) as database:
        done = merge_databases(other, database, with_source)
    tell("\n".join(describe_merge(done)))
