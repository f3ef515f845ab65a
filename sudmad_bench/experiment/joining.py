"""Adding to a stored experiment: methods on exactly its problems, or problems that are meant."""

import contextlib
import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.experiment.definition import Experiment
from sudmad_bench.experiment.groups import check_selection, selection_of
from sudmad_bench.experiment.plan import Plan, Planner
from sudmad_bench.experiment.problems import PlannedProblem
from sudmad_bench.experiment.rebuilding import (
    Replanner,
    TextIsGone,
    catalogue_for,
    place_of,
    recorded_merges,
)
from sudmad_bench.model import Selection
from sudmad_bench.store import current, reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.reading import Origin, surviving_plugins

_WHEN_JOINING = {"join", "description", "decomposers", "train", "metrics", "plugins", "catalogue"}
_WHEN_JOINING |= {"corpus", "parts", "track", "language", "by", "leaderboards"}
_CHOSEN_BY = {
    "corpus": (),
    "part": (),
    "authors": ("authors", "group_size", "max_groups", "hold_out"),
    "merge_label": ("merge",),
    "repetition": ("repeats", "repetition"),
    "base_seed": ("seed",),
    "count_given": ("withhold_count",),
}
"""Each of a problem's names, and the settings by which a user asks for another value of it."""


def growth(asked: Experiment, plan: Plan, database: Database) -> list[str]:
    """Return a notice if a plan adds problems to a stored experiment.

    Raise `InputError` if it is the default suite that brings them, and nothing that was asked for.
    """
    held = database.read(reading.problems_held, plan.name, _CHOSEN_BY)
    new = {attrgetter(*_CHOSEN_BY)(problem.record) for problem, _ in plan.problems} - held
    if not (held and new):
        return []
    sizes = f"the experiment {plan.name} from {len(held):,} to {len(held | new):,} problems"
    for place, settings in enumerate(_CHOSEN_BY.values()):
        brought = {names[place] for names in new} - {names[place] for names in held}
        if brought and asked.leaves_to_default(*settings):
            raise InputError(
                f"With no suite or corpus named, the default suite would take {sizes}. To run on"
                f" its own problems, write --experiment {shlex.quote(plan.name)} in place of --name"
                " (in Python, join= in place of name=). To add others, name their suite or corpus."
            )
    return [f"This run takes {sizes}. To keep to those that it has, use --experiment."]


def joining_plan(asked: Experiment, database: Database) -> tuple[Plan, list[str]]:
    """Plan methods on the problems of the experiment `asked.join`, and return any warnings too."""
    _refuse_other_problems(asked)
    stored = database.read(reading.origins, asked.join)
    latest = [json.loads(each) for each in database.read(reading.definitions, asked.join)]
    shown = {k: own[k] for own in latest for k in ("by", "leaderboards") if k in own}
    plugins = asked.plugins or surviving_plugins(origin.asked for origin in stored)
    wanted = _selected(asked, stored)
    seeds = sorted({origin.problem.base_seed for origin in wanted}) or [0]
    if asked.train and seeds[1:]:
        raise InputError(
            f"{asked.join} has several seeds, and each trains models of its own. Repeat each of its"
            " commands with your method."
        )
    catalogue = catalogue_for(stored[-1].asked, asked.catalogue)
    known = {"name": asked.join, "plugins": plugins, "catalogue": catalogue, "seed": seeds[0]}
    experiment = Experiment.model_validate(shown | asked.settings() | known)
    planner, warnings = Planner(experiment), []
    with contextlib.redirect_stdout(sys.stderr):
        [methods] = planner.methods_of([experiment])
        metrics = planner.metrics(asked.every_metric())
        chosen = database.read(current.chosen_metrics, asked.join).keys()
        for label in sorted(chosen - {metric.label for metric in metrics}):
            try:
                metrics += planner.metrics([label])
            except InputError:
                warnings.append(f"Warning: {label} will not score these trials. Add its --plugin.")
        places = _places(asked.corpus, stored)
        replanner = Replanner(
            planner.registry, asked.catalogue, places, {}, wanted, trains=bool(asked.train)
        )
        problems = [(each, methods) for each in _problems(wanted, replanner, database)]
    corpora = {places[origin.problem.corpus]: replanner.corpus(origin) for origin in wanted}
    merges = recorded_merges(origin.asked for origin in wanted)
    return planner.assemble(asked.join, experiment, corpora, metrics, merges, problems), warnings


def _refuse_other_problems(asked: Experiment) -> None:
    """Raise `InputError` unless the settings name methods, and leave the problems as they are."""
    if others := sorted(asked.model_fields_set - _WHEN_JOINING):
        raise InputError(
            f"--experiment keeps the name and the problems of {asked.join}, so leave out"
            f" {', '.join(others)} and any suite. To store other problems, use --name."
        )
    if not asked.decomposers:
        raise InputError(f"Name the methods to run on {asked.join}, as in -d my-method.")


def _selected(asked: Experiment, stored: Sequence[Origin]) -> list[Origin]:
    """Return a trial for each problem that has the track, language and part that are asked for."""
    each = {origin.problem.id: origin for origin in stored}.values()
    rows = [origin.problem for origin in each]
    check_selection([asked], rows)
    for name in asked.parts:
        if not any(Selection(parts=(name,)).admits(row) for row in rows):
            raise unknown_name(f"part of {asked.join}", name, {row.part for row in rows} - {""})
    admits = selection_of([asked]).admits
    return [o for o in each if admits(o.problem)]


def _places(given: Sequence[str], stored: Sequence[Origin]) -> dict[str, str]:
    """Return where each corpus is: as `NAME=PATH` or a path says, or else where a run found it."""
    recorded = {
        (o.problem.corpus, o.asked["corpora"][o.problem.corpus]["source"]): 0 for o in stored
    }
    # A colleague's run names a folder on another machine.
    by_presence = sorted(recorded, key=lambda pair: os.path.exists(pair[1]))  # noqa: PTH110
    places = {name: place_of(name, source) for name, source in by_presence}
    for written in given:
        name, _, path = written.partition("=")
        if not path:
            name, path = Path(written).resolve().name, written
        if name not in places:
            raise InputError(
                f"{unknown_name('corpus of the experiment', name, places)} With --experiment,"
                " --corpus NAME=PATH only says where one is now."
            )
        places[name] = path
    return places


def _problems(
    wanted: Sequence[Origin], replanner: Replanner, database: Database
) -> Iterator[PlannedProblem]:
    """Yield the stored problems whose files could be had, each checked against its digest."""
    for origin in wanted:
        if origin.problem.part not in replanner.corpus(origin).missing:
            _, recipe = database.read(reading.stored_problem, origin.problem.id)
            try:
                yield replanner.problem_as_stored(origin, recipe)
            except TextIsGone as error:
                raise InputError(
                    f"{error} Give the corpus as it was, with --corpus"
                    f" {origin.problem.corpus}=PATH, or run every method on it as it is now."
                ) from error
