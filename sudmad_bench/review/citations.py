"""The citations that an experiment's methods and corpora declare."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.experiment.definition import split_training_set
from sudmad_bench.experiment.rebuilding import catalogue_for
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.store.reading import Origin


class Citation(NamedTuple):
    """What to cite for a method or corpus.

    `note` says why there is no `citation`, or how the thing differs from what is cited.
    """

    kind: str
    name: str
    citation: str | None
    note: str | None = None


def citations(
    stored: Sequence[Origin], registry: Registry, catalogue: Path | None
) -> list[Citation]:
    """Return the citations of these trials' methods, then of their corpora and training sets."""
    methods = {origin.method.id: origin for origin in stored}.values()
    corpora = {origin.problem.corpus: origin for origin in stored}
    found = [source for origin in methods for source in _of_method(origin, registry)]
    for name, origin in corpora.items():
        found.append(_of_corpus(name, origin.asked["corpora"][name]["source"], origin, catalogue))
    for origin in methods:
        if label := origin.method.trained_on:
            source, options = split_training_set(origin.asked["training"][label]["source"])
            found.append(_of_corpus(label.removesuffix(options), source, origin, catalogue))
    return sorted(dict.fromkeys(found), key=lambda source: (source.kind != "method", source.name))


def _of_method(origin: Origin, registry: Registry) -> Iterator[Citation]:
    """Yield the citation of a trial's method, and of each method that it applies."""
    name, known = origin.method.decomposer, registry.classes("decomposer")
    if origin.method.imported:
        yield Citation("method", name, None, "imported from another program")
    elif name in origin.asked["unregistered"]:
        yield Citation("method", name, None, "passed from Python")
    elif name not in known:
        yield Citation("method", name, None, "no plugin here has it: add its --plugin")
    else:
        # A method may apply another, which one of its parameters then names.
        values = json.loads(origin.method.params).values()
        named = (value.partition("[")[0] for value in values if isinstance(value, str))
        for each in [name, *(n for n in named if n in known and known[n].citation)]:
            note = "a reconstruction" if known[each].reconstruction else None
            citation = known[each].citation or None
            yield Citation("method", each, citation, note if citation else "none is declared")


def _of_corpus(name: str, source: str, origin: Origin, given: Path | None) -> Citation:
    """Return the citation that the catalogue has for a corpus."""
    catalogue, recorded = catalogue_for(origin.asked, given), origin.asked["catalogue"]
    if recorded and catalogue is None:
        return Citation("corpus", name, None, f"{recorded} is not here: give --catalogue")
    # A folder is not the catalogue's entry, even if it has that name.
    entry = read_catalogue(catalogue).get(source)
    if entry is None or not entry.citation:
        return Citation("corpus", name, None, "none is declared")
    return Citation("corpus", name, entry.citation)
