"""Measure each choice that the SequentialUD papers leave open, for docs/sequential-ud.md.

    python benchmarks/sequential_ud_choices.py

It prints two Markdown tables of mean purity. Trials are stored in the usual database,
so an interrupted run resumes.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from common import REGISTRY, SAME_GENRE, print_table

import sudmad_bench as sb
from sudmad_bench.plugin.parameters import label_of

PROPHETS, WISDOM = ("Jer", "Eze", "Isa"), ("Job", "Prov")
DIFFERENT_GENRES = [[prophet, wisdom] for prophet in PROPHETS for wisdom in WISDOM]

SENTENCE_PROBLEMS = {
    "Bible, different genres": {"corpus": "bible", "authors": DIFFERENT_GENRES},
    "Bible, same genre": {"corpus": "bible", "authors": SAME_GENRE},
    "Becker–Posner": {"corpus": "becker-posner"},
    "Four columnists": {"corpus": "nyt", "repeats": 3},
}
AS_PUBLISHED = "relabel_rounds=0,hold_out=false,learn_words=true,threshold=15"
SENTENCE_SETTINGS = [
    "",
    f"mixture=literal,mixture_starts=1,{AS_PUBLISHED}",
    f"idf=false,{AS_PUBLISHED}",
    "idf=false",
    "relabel_rounds=0",
    "hold_out=false",
    "learn_words=true",
    "max_iterations=0",
    "threshold=2.708",
    "threshold=15",
    "lowercase=true",
]

DOCUMENT_PROBLEMS = {
    "Chapters, different genres": {"corpus": "bible-oshb", "authors": DIFFERENT_GENRES},
    "Chapters, same genre": {"corpus": "bible-oshb", "authors": SAME_GENRE},
    "Becker–Posner": {"corpus": "becker-posner"},
    "Sanditon": {"corpus": "sanditon"},
}
DOCUMENT_SETTINGS = [
    "",
    "segments=fixed",
    "segments=fixed,relabel_rounds=0",
    "segments=fixed,relabel_rounds=0,emissions=bernoulli-unscaled",
    "emissions=multinomial",
    "learn_words=true",
]


def mean_purities(
    specs: Sequence[str], merge: str, title: str, problem: Mapping[str, Any]
) -> list[float]:
    """Run the settings on one kind of problem, and return each one's mean purity in percent."""
    name = f"{title}, {merge}"
    results = sb.run(name=name, decomposers=specs, merge=merge, **{"repeats": 10, **problem})
    if (results["status"] != "ok").any():
        raise SystemExit(f"A trial did not finish in the experiment '{name}'.")
    means = results[results["metric"] == "purity"].groupby("method")["value"].mean()
    return [100 * means[label_of(REGISTRY.create_one("decomposer", spec))] for spec in specs]


def compare(
    method: str, settings: Sequence[str], merge: str, problems: Mapping[str, Mapping[str, Any]]
) -> None:
    """Print a table with a row for each setting and a column for each kind of problem."""
    specs = [f"{method}[{setting}]" if setting else method for setting in settings]
    columns = [mean_purities(specs, merge, title, problem) for title, problem in problems.items()]
    titles = (f"`{setting}`" if setting else "defaults" for setting in settings)
    figures = ([f"{mean:.1f}" for mean in means] for means in columns)
    print_table([f"`{method}`", *problems], zip(titles, *figures, strict=True))


if __name__ == "__main__":
    compare("sequential-ud-refined", SENTENCE_SETTINGS, "alternating", SENTENCE_PROBLEMS)
    print()
    compare("hmm-clustering", DOCUMENT_SETTINGS, "documents", DOCUMENT_PROBLEMS)
