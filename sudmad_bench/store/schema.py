"""The tables as they are today. Only the migrations create them; a test checks that both agree."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    """Return a column that cannot be NULL."""
    return Column(name, kind, nullable=False, **options)


def _reference(name: str, table: str, **options: Any) -> Column[Any]:
    """Return a column that holds the id of a row in another table."""
    return Column(name, Integer, ForeignKey(f"{table}.id"), nullable=False, **options)


def _keyed(name: str, *columns: Column[Any]) -> Table:
    """Return a table whose rows have an id, and a `key` that is the same in every database."""
    identity = Column("id", Integer, primary_key=True)
    return Table(name, metadata, identity, _required("key", Text, unique=True), *columns)


# One row each time an experiment is run. `entered_at` is when it last changed the entries.
runs = _keyed(
    "runs",
    _required("experiment", Text),
    _required("started_at", Text),
    _required("definition", Text),
    _required("provenance", Text),
    Column("merged_at", Text),
    Column("entered_at", Text),
)

problems = _keyed(
    "problems",
    _required("corpus", Text),
    _required("part", Text),
    _required("authors", Text),
    _required("merge_strategy", Text),
    _required("merge_label", Text),
    _required("merge_params", Text),
    _required("repetition", Integer),
    _required("base_seed", Integer),
    _required("unit", Text),
    _required("n_units", Integer),
    Column("n_authors", Integer),
    _required("count_given", Integer),
    _required("changes_only", Integer),
    _required("text_digest", Text),
    _required("track", Text),
    _required("language", Text),
    _required("genre", Text),
)

# Which sentences of its authors a problem has, so that its text can be rebuilt from the corpus.
recipes = Table(
    "recipes",
    metadata,
    _reference("problem_id", "problems", primary_key=True),
    _required("authors", Text),
    _required("spans", LargeBinary),
    _required("structured", Integer),
    Column("samples", Text),
)

true_labels = Table(
    "true_labels",
    metadata,
    _reference("problem_id", "problems", primary_key=True),
    Column("start", Integer, primary_key=True),
    _required("stop", Integer),
    _required("author", Text),
    sqlite_with_rowid=False,
)

# A decomposer with one setting of its parameters and one state of all that it depends on. Its
# `revision` counts the states of that decomposer's code from 1; a shipped result has none.
methods = _keyed(
    "methods",
    _required("decomposer", Text),
    _required("label", Text),
    _required("params", Text),
    _required("version", Text),
    _required("source_digest", Text),
    _required("reconstruction", Integer),
    _required("dependencies", Text),
    _required("trained_on", Text),
    _required("imported", Integer),
    _required("reference", Integer),
    Column("revision", Integer),
)

# The compressed source of users' own methods. A key is a digest of a dependency's name and state.
method_sources = _keyed(
    "method_sources",
    _required("path", Text),
    _required("content", LargeBinary),
    _required("symbol", Text),
)

metrics = _keyed(
    "metrics",
    _required("label", Text),
    _required("version", Text),
    _required("source_digest", Text),
    _required("best", Double),
    _required("worst", Double),
    _required("dependencies", Text),
)

trials = _keyed(
    "trials",
    _reference("problem_id", "problems", index=True),
    _reference("method_id", "methods"),
    _required("seed", Integer),
    _required("status", Text),
    Column("seconds", Double),
    Column("error", Text),
    Column("diagnostics", Text),
    _required("finished_at", Text),
    Column("run_id", Integer, ForeignKey("runs.id")),
    Column("p_several", Double),
    Column("verdict", Text),
    Column("training_seconds", Double),
    Column("names", Text),
    Column("time_limit", Double),
    Column("memory_limit", BigInteger),
)

confidences = Table(
    "confidences",
    metadata,
    _reference("trial_id", "trials", primary_key=True),
    _required("packed", LargeBinary),
)

predicted_labels = Table(
    "predicted_labels",
    metadata,
    _reference("trial_id", "trials", primary_key=True),
    Column("start", Integer, primary_key=True),
    _required("stop", Integer),
    _required("label", Integer),
    sqlite_with_rowid=False,
)

scores = Table(
    "scores",
    metadata,
    _reference("trial_id", "trials", primary_key=True),
    _reference("metric_id", "metrics", primary_key=True),
    _required("metric", Text),
    Column("value", Double),
    Column("tally", Text),
    sqlite_with_rowid=False,
)

# An experiment's current trials. A slot is a digest of the names of a problem and a method, so a
# trial of edited code or text takes the place of the old one, and an experiment never holds both.
entries = Table(
    "entries",
    metadata,
    Column("experiment", Text, primary_key=True),
    Column("slot", Text, primary_key=True),
    _reference("trial_id", "trials", index=True),
    _reference("run_id", "runs"),
    Column("scoring_error", Text),
    sqlite_with_rowid=False,
)

# The version of each metric that an experiment is scored with.
experiment_metrics = Table(
    "experiment_metrics",
    metadata,
    Column("experiment", Text, primary_key=True),
    _reference("metric_id", "metrics", primary_key=True),
    _required("chosen_at", Text),
    sqlite_with_rowid=False,
)

# The trials that an experiment once held, and why they left it. The last three columns are those
# of the entry, by which it can be put back; an older revision's rows lack them.
displacements = Table(
    "displacements",
    metadata,
    Column("experiment", Text, primary_key=True),
    _reference("trial_id", "trials", primary_key=True),
    _required("reason", Text),
    _required("displaced_at", Text),
    Column("slot", Text),
    Column("run_id", Integer, ForeignKey("runs.id")),
    Column("scoring_error", Text),
    sqlite_with_rowid=False,
)
