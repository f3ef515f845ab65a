"""Which suites to run, at what size. Every one is checked before any starts."""

import itertools
import shlex
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sudmad_bench.analysis.question import Question
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import Experiment, load_experiment, suites
from sudmad_bench.experiment.plan import Plan, make_plan
from sudmad_bench.report.paper.contents import Contents, Suite


@dataclass(frozen=True)
class Scope:
    """With no `suites`, the declared ones that are not extra. `everything` adds all declared."""

    suites: tuple[str, ...] = ()
    everything: bool = False
    quick: bool = False
    question: Question = Question.NEW_AUTHORS

    def command(self) -> str:
        flags = [*["--all"] * self.everything, *["--quick"] * self.quick]
        flags += [word for suite in self.suites for word in ("--suite", suite)]
        flags += ["--question", self.question] * (self.question != Question.NEW_AUTHORS)
        return shlex.join(["sudmad-bench", "reproduce", *flags])

    @classmethod
    def of_command(cls, command: str) -> "Scope":
        """Read back what `command` wrote."""
        words = shlex.split(command)
        options = list(itertools.pairwise(words))
        names = tuple(value for option, value in options if option == "--suite")
        question = Question(dict(options).get("--question", Question.NEW_AUTHORS))
        return cls(names, "--all" in words, "--quick" in words, question)

    def own_files(self) -> list[Path]:
        return [Path(source) for source in self.suites if source.casefold() not in suites()]

    def own_suites(self) -> list[str]:
        """The names of the experiments that come from the user's files."""
        return list(dict.fromkeys(load_experiment(file).name for file in self.own_files()))


def suite_table(contents: Contents) -> pd.DataFrame:
    rows = []
    for name in sorted(suites()):
        experiment, declared = load_experiment(name), contents.suites.get(name)
        corpora = dict.fromkeys(corpus for block in experiment.blocks() for corpus in block.corpus)
        reproduced = "no" if declared is None else "with --all" if declared.extra else "yes"
        rows.append((name, reproduced, experiment.description, ", ".join(corpora)))
    return pd.DataFrame(rows, columns=["suite", "in_reproduce", "description", "corpora"])


def plan_suites(contents: Contents, request: Scope) -> dict[str, Plan]:
    """By the name of their experiment."""
    declared = [
        name
        for name, suite in contents.suites.items()
        if request.everything or not (suite.extra or request.suites)
    ]
    experiments: dict[str, Experiment] = {}
    for source in [*declared, *request.suites]:
        experiment = load_experiment(source)
        if experiments.setdefault(experiment.name, experiment) != experiment:
            raise InputError(f"Two different suites are named '{experiment.name}'. Rename one.")
    return {
        name: make_plan(_shortened(whole, contents.suite(name)) if request.quick else whole)
        for name, whole in experiments.items()
    }


def _shortened(experiment: Experiment, suite: Suite) -> Experiment:
    """The first repetitions of the same problems, so that a full run reuses them."""
    blocks = [
        block.settings() | {"repeats": min(block.repeats, suite.quick_repeats), "decomposers": kept}
        for block in experiment.blocks()
        if (kept := [method for method in block.decomposers if method not in suite.quick_omits])
    ]
    return Experiment.model_validate(experiment.settings() | {"problems": blocks})
