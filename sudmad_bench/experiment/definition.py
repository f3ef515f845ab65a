"""An experiment's definition, from a TOML file, a built-in suite, flags or Python."""

import csv
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

from sudmad_bench.corpora.dataframes import FRAME, TRAINING_FRAME, as_source, is_rows
from sudmad_bench.corpora.loading import storable
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.model import folded
from sudmad_bench.support.config import read_toml, validated
from sudmad_bench.support.resources import bundled, defaults


def _as_list(value: Any) -> Any:
    """Return one value or several as a list, with paths as text."""
    items = value if isinstance(value, list | tuple | range) else [value]
    return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]


def _as_corpora(value: Any) -> Any:
    """Return one corpus or several as a list. A later DataFrame is named after its place in it."""
    corpora = enumerate([value] if is_rows(value) else _as_list(value), 1)
    return [as_source(each, f"{FRAME}-{at}" if at > 1 else FRAME) for at, each in corpora]


def _as_groups(value: Any) -> Any:
    """Return groups of authors as lists of names.

    `["A", "B"]` is one group. `["A,B", "A,C"]` and `[["A", "B"], ["A", "C"]]` are two.
    """
    items = _as_list(value)
    if items and all(isinstance(item, str) and "," not in item for item in items):
        return [items]
    return [
        [name.strip() for name in next(csv.reader([item], skipinitialspace=True)) if name.strip()]
        if isinstance(item, str)
        else item
        for item in items
    ]


def _as_words(value: Any) -> Any:
    """Return one word or several, which commas may separate, as a list without case."""
    items = _as_list(value)
    if not all(isinstance(item, str) for item in items):
        return items
    return [folded(word.strip()) for item in items for word in item.split(",")]


Listed = BeforeValidator(_as_list)
Names = Annotated[list[str], Listed]
Components = Annotated[list[Any], Listed]
Words = Annotated[list[str], BeforeValidator(_as_words)]
NARROWING = ("track", "language")
"""The settings in which an experiment narrows its blocks' own, and does not replace them."""


class ProblemBlock(BaseModel):
    """Problems to make, and the decomposers to try on them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    corpus: Annotated[list[str], BeforeValidator(_as_corpora)] = []
    parts: Names = []
    track: Words = []
    language: Words = []
    authors: Annotated[list[list[str]], BeforeValidator(_as_groups)] = []
    group_size: Annotated[list[PositiveInt], Listed] = []
    max_groups: PositiveInt | None = None
    merge: Components = []
    decomposers: Components = []
    repeats: Annotated[int, Field(ge=1, lt=2**31)] = 1
    repetition: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    withhold_count: bool = False
    train: Annotated[str, BeforeValidator(lambda given: as_source(given, TRAINING_FRAME))] = ""

    def settings(self) -> dict[str, Any]:
        """Return the settings that were given, without those left at their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}


class LeaderboardSpec(BaseModel):
    """Leaderboards for `run` to print: one for each metric, on some or all of the problems."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    metrics: Names = []
    dataset: str | None = None
    withhold_count: bool | None = None


class Experiment(ProblemBlock):
    """The definition of an experiment, with the same settings as an experiment file.

    Each table in `problems` is a block that inherits the settings it leaves out. `join` names a
    stored experiment, whose problems then take the place of all such settings.
    """

    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$", max_length=200)] = ""
    join: str = ""
    description: str = ""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    metrics: Components = []
    plugins: Names = []
    catalogue: Path | None = None
    problems: list[ProblemBlock] = []
    by: Names = []
    leaderboards: list[LeaderboardSpec] = []
    hold_out: Annotated[float, Field(gt=0, lt=1)] | None = None
    tune_by: str | None = None
    _stated: frozenset[str] = frozenset()
    _falls_back: bool = False

    @field_validator("problems", "leaderboards", mode="before")
    @classmethod
    def _read_tables(cls, tables: Any, field: ValidationInfo) -> list[BaseModel]:
        """Validate each table by itself, so that an error gives the table's number."""
        model = ProblemBlock if field.field_name == "problems" else LeaderboardSpec
        return [
            table if isinstance(table, model) else validated(model, table, f"table {number}")
            for number, table in enumerate(_as_list(tables), 1)
        ]

    def every_metric(self) -> list[Any]:
        """Return the usual metrics, then those that the experiment adds or ranks by."""
        ranked_by = (metric for ranking in self.leaderboards for metric in ranking.metrics)
        return [*defaults()["metrics"], *self.metrics, *ranked_by]

    def blocks(self) -> list[ProblemBlock]:
        """Return each block with the settings that it inherits filled in."""
        shared = {name: value for name, value in self if name in ProblemBlock.model_fields}
        found = [shared | block.settings() for block in self.problems or [ProblemBlock()]]
        for name in filter(shared.get, NARROWING):
            found = list(_narrowed(found, name, shared[name]))
        return [ProblemBlock(**own) for own in found]

    def leaves_to_default(self, *settings: str) -> bool:
        """Say whether the default suite chooses all these settings, under a name not its own."""
        return self._falls_back and not any(map(self.was_stated, settings))

    def was_stated(self, setting: str) -> bool:
        """Say whether a setting came from a flag or a keyword, and not from a suite or a file."""
        return setting in self._stated

    def overridden(self, **changes: Any) -> "Experiment":
        """Return a copy in which `changes` hold for every block.

        A new corpus makes a new experiment, so it drops whatever spoke of the old one.
        """
        dropped = set(changes)
        if "corpus" in changes:
            dropped |= {"problems", "authors", "parts", "name", *NARROWING}
            dropped |= {"leaderboards"} if any(r.dataset for r in self.leaderboards) else set()
        if "authors" in changes:
            dropped |= {"group_size", "max_groups"}
        kept = {name: value for name, value in self.settings().items() if name not in dropped}
        if "problems" in kept:
            dropped -= set(NARROWING)
            kept["problems"] = [
                {name: value for name, value in block.settings().items() if name not in dropped}
                for block in self.problems
            ]
        return validated(Experiment, kept | changes, "Options")


def _narrowed(
    blocks: list[dict[str, Any]], setting: str, wanted: list[str]
) -> Iterator[dict[str, Any]]:
    """Yield the blocks that have any of the wanted tracks or languages, each with only those."""
    offered = {word for block in blocks for word in block[setting] or wanted}
    for word in sorted({*wanted} - offered):
        raise unknown_name(setting, word, offered)
    for block in blocks:
        if kept := [word for word in block[setting] or wanted if word in wanted]:
            yield block | {setting: kept}


ExperimentLike = str | os.PathLike[str] | Mapping[str, Any] | Experiment | None


def split_training_set(written: str) -> tuple[str, str]:
    """Split a name such as `essays[parts=train]` into its corpus and its bracketed options."""
    if os.path.exists(written) or not written.rstrip().endswith("]"):  # noqa: PTH110
        return written, ""
    corpus, bracket, options = written.partition("[")
    return corpus.strip(), bracket + options


def suites() -> dict[str, Path]:
    """Return the file of each built-in experiment, by name."""
    return {path.stem: path for path in sorted(bundled("experiments").glob("*.toml"))}


def load_experiment(source: ExperimentLike = None, **changes: Any) -> Experiment:
    """Read a suite's name, a TOML file or a mapping, and lay `changes` over it.

    With no corpus anywhere it is the default suite. With no decomposers, it borrows that suite's.
    """
    falls_back = source is None and not changes.keys() & {"corpus", "join"}
    if source is None:
        source = defaults()["suite"] if falls_back else {}
    if isinstance(source, Mapping):
        source = validated(Experiment, source, "The experiment")
    if isinstance(source, Experiment) and source.name:
        changes = {"name": source.name} | changes
    experiment = (source if isinstance(source, Experiment) else _read(source)).overridden(**changes)
    if not experiment.join and not all(block.decomposers for block in experiment.blocks()):
        usual = _read(defaults()["suite"])
        borrowed = {"repeats": usual.repeats} | experiment.settings()
        experiment = Experiment.model_validate(borrowed | {"decomposers": usual.decomposers})
    experiment._stated = frozenset(changes)
    experiment._falls_back = falls_back and experiment.name != source
    return experiment


def _read(source: str | os.PathLike[str]) -> Experiment:
    """Read a built-in suite or an experiment file."""
    name, known = os.fspath(source), suites()
    path = known.get(name.casefold(), Path(name))
    if not path.is_file():
        if path.suffix or path.name != name:
            raise InputError(f"There is no experiment file {name}. Check the path.")
        raise unknown_name("suite", name, known)
    experiment = validated(Experiment, read_toml(path), name)
    named = Experiment.model_validate({"name": storable(path.stem)} | experiment.settings())
    return named if name.casefold() in known else _anchored(named, path.parent)


def _anchored(experiment: Experiment, folder: Path) -> Experiment:
    """Return the experiment with its paths taken as relative to `folder`."""

    def found(name: str) -> str:
        there = name and folder != Path() and os.path.exists(folder / name)  # noqa: PTH110
        return str(folder / name) if there else name

    def with_paths(block: ProblemBlock) -> dict[str, Any]:
        """Return a block's settings, with its corpora and training set looked for in the folder."""
        settings = block.settings()
        if block.corpus:
            settings["corpus"] = list(map(found, block.corpus))
        if block.train:
            corpus, options = split_training_set(block.train)
            settings["train"] = found(corpus) + options
        return settings

    own_catalogue = folder / (experiment.catalogue or "corpora.toml")
    return Experiment.model_validate(
        with_paths(experiment)
        | {
            "problems": [with_paths(block) for block in experiment.problems],
            "plugins": [folder / name for name in experiment.plugins],
            "catalogue": own_catalogue if experiment.catalogue or own_catalogue.exists() else None,
        }
    )
