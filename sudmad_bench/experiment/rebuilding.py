"""A stored problem's text, made again from its recipe and its corpus."""

import contextlib
import json
import sys
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from sudmad_bench.corpora import LoadedCorpus, load_corpus
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.groups import read_authors
from sudmad_bench.experiment.problems import ProblemMaker, merged, problem_names
from sudmad_bench.experiment.recipes import Recipe, pack_order
from sudmad_bench.model import Corpus, Problem
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.origins import surviving_plugins
from sudmad_bench.store.records import StoredRecipe
from sudmad_bench.support.digests import digest, digest_bytes


class Rebuilder:
    """Loads each corpus once. `source` says where one is now, if not where a run found it.

    `plugins` take the place of a run's plugin files.
    With `at_hand`, only that registry's plugins run, and nothing is downloaded.
    """

    def __init__(
        self,
        database: Database,
        source: str | Path | None = None,
        at_hand: Registry | None = None,
        plugins: Sequence[str] = (),
    ) -> None:
        self._database, self._source, self._at_hand = database, str(source or ""), at_hand
        self._registry = cache(lambda files: at_hand or Registry.discover(files))
        self._plugins = tuple(plugins)
        self._maker = cache(self._load)
        self._only = lru_cache(maxsize=4)(lambda maker, n, who: maker.corpus.parts[n].only(who))

    def problem(self, problem_id: int) -> Problem:
        return self.with_recipe(problem_id)[0]

    def with_recipe(self, problem_id: int) -> tuple[Problem, Recipe]:
        row, stored = self._database.read(lambda c: reading.stored_problem(c, problem_id))
        runs = self._database.read(lambda c: reading.provenances_of_problem(c, problem_id))
        faults = []
        # A run that was merged in may name a folder on another machine, so each is tried.
        for moved, run in product(dict.fromkeys([self._source, ""]), map(json.loads, runs)):
            if row.corpus in run["corpora"]:
                try:
                    # Loaders and merge strategies must not write among the results.
                    with contextlib.redirect_stdout(sys.stderr):
                        return self._as_in(run, moved, row, stored)
                except InputError as fault:
                    faults.append(fault)
        raise faults[0] if faults else InputError(f"No run records the corpus {row.corpus}.")

    def _as_in(
        self, run: Mapping[str, Any], moved: str, row: Any, stored: StoredRecipe | None
    ) -> tuple[Problem, Recipe]:
        files = self._plugins or surviving_plugins([run])
        facts = run["corpora"][row.corpus]
        source = moved or facts["source"]
        maker = self._maker(source, files, run["catalogue"] or "")
        if isinstance(maker, InputError):
            raise maker
        corpus = maker.corpus
        for number in (n for n, part in enumerate(corpus.parts) if part.part == row.part):
            own = stored or _merged_again(row, corpus.parts[number], self._registry(files))
            if own is None:
                continue
            text = maker.text_digest((number, own.authors), own.structured)
            text = maker.with_samples(text, own.samples)
            if digest(text, digest_bytes(own.spans)) == row.text_digest:
                recipe = Recipe(
                    corpus.name,
                    number,
                    own.authors,
                    own.spans,
                    row.unit,
                    row.n_authors,
                    bool(row.count_given),
                    own.structured,
                    own.samples,
                )
                return recipe.problem(self._only(maker, number, own.authors), corpus.parts), recipe
        raise InputError(_why_not(row, source, corpus, facts, has_recipe=stored is not None))

    def _load(
        self, source: str, files: tuple[str, ...], catalogue: str
    ) -> ProblemMaker | InputError:
        """A failure is returned, so that it too is remembered."""
        own = Path(catalogue) if Path(catalogue).is_file() else None
        try:
            corpus = load_corpus(source, self._registry(files), own, download=self._at_hand is None)
        except InputError as fault:
            can_be_told = self._at_hand is None and not self._source
            return (
                InputError(f"{fault} If it has moved, give --corpus PATH.")
                if can_be_told
                else fault
            )
        # Only its digests are used, and they need no seed.
        return ProblemMaker(corpus, base_seed=0)


def _merged_again(row: Any, part: Corpus, registry: Registry) -> StoredRecipe | None:
    """Revision 0001 kept no recipes, but a problem's names give its merge and that merge's seed."""
    authors = read_authors(row.authors) or part.authors
    if not set(authors) <= set(part.authors):
        return None
    names = problem_names(
        row.base_seed, row.corpus, row.part, authors, row.merge_label, row.repetition
    )
    try:
        strategy = registry.create("merge", row.merge_strategy, json.loads(row.merge_params))
        layout = merged(strategy, part.only(authors), names)
    except InputError as fault:
        raise InputError(f"{_no_recipe(row)}, and its merge cannot be repeated. {fault}") from fault
    return StoredRecipe(authors, pack_order(layout.order), structured=False)


def _why_not(
    row: Any, source: str, corpus: LoadedCorpus, facts: Mapping[str, Any], *, has_recipe: bool
) -> str:
    if has_recipe:
        return (
            f"{source} no longer has the text that problem {row.id} was made from."
            " Give the corpus as it was."
        )
    if facts["checksums"].get("text") == corpus.checksums["text"]:
        return (
            f"{_no_recipe(row)}. Its corpus is unchanged, but {row.merge_label} now merges it"
            " differently: that merge, or numpy, has changed. Run its experiment again."
        )
    return (
        f"{_no_recipe(row)}, and {source} no longer has the text that it was made from: the files"
        " differ, or this version reads them differently. Give the corpus as it was, or run the"
        " experiment again."
    )


def _no_recipe(row: Any) -> str:
    return f"Problem {row.id} was stored before recipes were"
