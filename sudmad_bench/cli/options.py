"""Options that several commands take. Importing this must stay cheap, for `--help`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sudmad_bench.analysis.question import Question


class Format(StrEnum):
    """The forms in which a table can be printed."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    MARKDOWN = "markdown"
    LATEX = "latex"


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the table.")
]
DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="PATH_OR_URL",
        help="An SQLite file or a PostgreSQL URL. Default: SUDMAD_BENCH_DB, or sudmad-bench.db.",
    ),
]
PluginOption = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Load a one-file plugin. Repeatable."),
]
CatalogueOption = Annotated[
    Path | None,
    typer.Option(
        "--catalogue",
        metavar="FILE.toml",
        help="The file that lists your corpora. Default: ./corpora.toml.",
    ),
]
MovedCorpusOption = Annotated[
    str | None,
    typer.Option("--corpus", metavar="NAME_OR_PATH", help="Where the corpus is, if it has moved."),
]
ExperimentOption = Annotated[
    str | None, typer.Option("--experiment", metavar="NAME", help="Only this experiment.")
]
MetricOption = Annotated[
    str | None,
    typer.Option("--metric", metavar="NAME", help="The metric. Default: one that suits the task."),
]
QuestionOption = Annotated[
    Question,
    typer.Option(
        "--question",
        case_sensitive=False,
        help="Whether tests are about new authors, or only these texts.",
    ),
]
WithoutOption = Annotated[
    list[str] | None,
    typer.Option(
        "--without",
        metavar="MARK",
        help="Leave out the methods marked trained, imported, reconstruction or outdated."
        " Repeatable.",
    ),
]
ReferenceOption = Annotated[
    bool,
    typer.Option("--reference", help="Add the shipped results of the built-in methods."),
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, help="How many worker processes. Default: enough to fill the cores."
    ),
]
ThreadsOption = Annotated[
    int | None,
    typer.Option(
        "--threads", min=1, help="How many threads a worker has. Default: OMP_NUM_THREADS, or 1."
    ),
]
RetryOption = Annotated[
    bool, typer.Option("--retry-failed", help="Compute failed and timed-out trials again.")
]
TrainOption = Annotated[
    str | None,
    typer.Option(
        "--train",
        metavar="CORPUS",
        help="What trained methods learn from: NAME, PATH, or a choice such as NAME[parts=train].",
    ),
]
TimeoutOption = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        help="The time limit of each trial or training. Default: 3600.",
    ),
]
MemoryOption = Annotated[
    str | None,
    typer.Option(
        "--memory-limit", metavar="SIZE", help="The memory limit of each worker, such as 2GB."
    ),
]
DaskOption = Annotated[
    str | None, typer.Option("--dask", metavar="ADDRESS", help="Run trials on this Dask scheduler.")
]
