"""What a reader must know of a method before comparing it, and how every table signs that."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from sudmad_bench.errors import unknown_name
from sudmad_bench.support.config import read_toml
from sudmad_bench.support.resources import bundled

TUNED_SIGN = "†"
TUNED_NOTE = f"{TUNED_SIGN} marks a method's figures on texts that were seen when it was tuned."


class Caveat(NamedTuple):
    """One caveat. A method has it if its `column` in the results is neither zero nor empty."""

    name: str
    letter: str
    column: str
    noun: str
    meaning: str


CAVEATS = (
    Caveat(
        "reconstruction",
        "R",
        "reconstruction",
        "a reconstruction",
        "the original's full description was not available",
    ),
    Caveat(
        "trained",
        "T",
        "trained_on",
        "a trained method",
        "it learnt from the labelled problems named after the @",
    ),
    Caveat(
        "imported",
        "I",
        "imported",
        "an imported method",
        "its answers came from another program, and nothing here controlled what it saw",
    ),
    Caveat(
        "reference",
        "S",
        "reference",
        "a shipped reference result",
        "it was computed beforehand, and its time comes from another machine",
    ),
    Caveat(
        "outdated",
        "O",
        "outdated",
        "an outdated result",
        "the method's code has changed since these trials ran",
    ),
)


def caveat_letters(method: Mapping[str, Any]) -> str:
    """Return the letters of a method's caveats, as the `marks` column holds them."""
    return "".join(caveat.letter for caveat in CAVEATS if method.get(caveat.column))


def caveats_in(letters: Iterable[str]) -> list[Caveat]:
    """Return the caveats of one method or, given a whole `marks` column, of any."""
    present = "".join(letters)
    return [caveat for caveat in CAVEATS if caveat.letter in present]


def named_caveat(name: str) -> Caveat:
    """Return the caveat of this name, as `--without` takes it."""
    by_name = {caveat.name: caveat for caveat in CAVEATS}
    if name.casefold() not in by_name:
        raise unknown_name("mark", name, by_name)
    return by_name[name.casefold()]


def with_caveats(label: str, letters: str) -> str:
    """Return the label followed by each letter in brackets, such as "bayes-ad (R)"."""
    return label + "".join(f" ({letter})" for letter in letters)


def explain_caveats(letters: Iterable[str]) -> list[str]:
    """Return a line of legend for each caveat among these letters."""
    return [f"({caveat.letter}) {caveat.noun}: {caveat.meaning}." for caveat in caveats_in(letters)]


@cache
def tuning_corpora() -> Mapping[str, set[str]]:
    """Return, by decomposer, the corpora that were in view when its defaults were chosen."""
    found = defaultdict(set)
    for entry in read_toml(bundled("experiments") / "reproduction" / "tuning.toml")["tuning"]:
        for decomposer in entry["decomposers"]:
            found[decomposer].update(entry["corpora"])
    return dict(found)


def seen_in_tuning(decomposer: str, corpora: Iterable[str]) -> bool:
    """Return whether a built-in decomposer was tuned on any of these corpora."""
    return not tuning_corpora().get(decomposer, set()).isdisjoint(corpora)
