"""A stored problem's text, made again from its recipe and its corpus."""

import json
from pathlib import Path

from sudmad_bench.corpora import load_corpus
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.problems import ProblemMaker
from sudmad_bench.experiment.recipes import Recipe
from sudmad_bench.model import Problem
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.support.digests import digest, digest_bytes


def rebuild_problem(database: Database, problem_id: int, source: str | None = None) -> Problem:
    """`source` says where the corpus is now, if not where the last run found it."""
    row, stored = database.read(lambda c: reading.stored_problem(c, problem_id))
    runs = database.read(lambda c: reading.provenances_of_problem(c, problem_id))
    if stored is None:
        raise InputError(
            f"Problem {problem_id} was stored before recipes were. Run its experiment again."
        )
    run = json.loads(runs[0])
    registry = Registry.discover(file for file in run["plugin_files"] if Path(file).is_file())
    source = source or run["corpora"][row.corpus]["source"]
    catalogue = Path(run["catalogue"] or "")
    corpus = load_corpus(source, registry, catalogue if catalogue.is_file() else None)
    for number, part in enumerate(corpus.parts):
        if part.part == row.part:
            maker = ProblemMaker(corpus, row.base_seed)
            text = maker.text_digest((number, stored.authors), stored.structured)
            text = maker.with_samples(text, stored.samples)
            if digest(text, digest_bytes(stored.spans)) == row.text_digest:
                recipe = Recipe(
                    corpus.name,
                    number,
                    stored.authors,
                    stored.spans,
                    row.unit,
                    row.n_authors,
                    bool(row.count_given),
                    stored.structured,
                    stored.samples,
                )
                return recipe.problem(part.only(stored.authors), corpus.parts)
    raise InputError(
        f"{source} no longer has the text that problem {problem_id} was made from."
        " Give the corpus as it was."
    )
