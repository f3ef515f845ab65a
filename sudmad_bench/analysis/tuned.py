"""Which corpora were in view when the built-in methods' defaults were chosen."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from sudmad_bench.support.config import read_toml
from sudmad_bench.support.resources import bundled

SEEN = "†"
SEEN_MEANS = f"{SEEN} marks a method's figures on texts that were seen when it was tuned."


@cache
def tuning_corpora() -> Mapping[str, set[str]]:
    """By decomposer."""
    found = defaultdict(set)
    for entry in read_toml(bundled("experiments") / "reproduction" / "tuning.toml")["tuning"]:
        for decomposer in entry["decomposers"]:
            found[decomposer].update(entry["corpora"])
    return dict(found)


def seen_in_tuning(decomposer: str, corpora: Iterable[str]) -> bool:
    return not tuning_corpora().get(decomposer, set()).isdisjoint(corpora)
