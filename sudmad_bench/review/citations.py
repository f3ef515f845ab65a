"""The citations that an experiment's methods and corpora declare."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.experiment.definition import split_training_set
from sudmad_bench.experiment.rebuilding import catalogue_for
from sudmad_bench.plugin.parameters import default_parameters
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec
from sudmad_bench.store.reading import Origin
from sudmad_bench.support.places import is_built_in

_PROJECT = f"sudmad-bench, version {version('sudmad-bench')}"


class Citation(NamedTuple):
    """What to cite for a method, a corpus or this project.

    `note` says why there is no `citation`, or how the thing differs from what is cited.
    """

    kind: str
    name: str
    citation: str | None
    note: str | None = None


def citations(
    stored: Sequence[Origin], named: Iterable[str], registry: Registry, catalogue: Path | None
) -> list[Citation]:
    """Return the citations of this project, the methods that ran or are `named`, and corpora."""
    methods = {origin.method.id: origin for origin in stored}.values()
    corpora = {origin.problem.corpus: origin for origin in stored}
    found = [source for origin in methods for source in _of_method(origin, registry)]
    for spec in map(parse_spec, named):
        declared = registry.find("decomposer", spec.name)
        settings = (default_parameters(declared) | setting for setting in spec.settings())
        found += [
            source for each in settings for source in _declared(declared.name, each, registry)
        ]
    for name, origin in corpora.items():
        found.append(_of_corpus(name, origin.asked["corpora"][name]["source"], origin, catalogue))
    for origin in methods:
        if label := origin.method.trained_on:
            source, options = split_training_set(origin.asked["training"][label]["source"])
            found.append(_of_corpus(label.removesuffix(options), source, origin, catalogue))
    ordered = sorted(dict.fromkeys(found), key=lambda each: (each.kind != "method", each.name))
    return [Citation("software", "sudmad-bench", _PROJECT), *ordered]


def _of_method(origin: Origin, registry: Registry) -> Iterator[Citation]:
    """Yield the citations of a trial's method, or say why it has none."""
    name = origin.method.decomposer
    if origin.method.imported:
        yield Citation("method", name, None, "imported from another program")
    elif name in origin.asked["unregistered"]:
        yield Citation("method", name, None, "passed from Python")
    elif name not in registry.classes("decomposer"):
        yield Citation("method", name, None, "no plugin here has it: add its --plugin")
    else:
        yield from _declared(name, json.loads(origin.method.params), registry)


def _declared(name: str, params: Mapping[str, Any], registry: Registry) -> Iterator[Citation]:
    """Yield the citation of a method, and of any other that one of its parameters names."""
    known = registry.classes("decomposer")
    named = (value.partition("[")[0] for value in params.values() if isinstance(value, str))
    for each in [name, *filter(known.__contains__, named)]:
        method = known[each]
        if citation := method.citation or _PROJECT * is_built_in(method.__module__):
            yield Citation(
                "method", each, citation, "a reconstruction" * method.reconstruction or None
            )
        elif each == name:
            yield Citation("method", each, None, "none is declared")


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
