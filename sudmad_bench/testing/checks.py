"""Turning what a component did on its cases into one outcome a check."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from sudmad_bench.components import Component, CorpusLoader, Decomposer, MergeStrategy
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.configured import resolve_decomposer
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.plugin.parameters import configure, parameters_of
from sudmad_bench.testing import cases
from sudmad_bench.testing.cases import Case
from sudmad_bench.testing.observing import Observation, observe, observe_elsewhere

Sample = str | PathLike[str] | Sequence[str | PathLike[str]]
_Seen = Sequence[tuple[Case, Observation]]


@dataclass(frozen=True)
class Outcome:
    """The result of one check. `detail` says where it failed, or why it could not be made."""

    check: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


def check(component: Any, *, sample: Sample = ()) -> None:
    """Raise `AssertionError`, naming every fault, unless `component` passes `run_checks`."""
    __tracebackhide__ = True
    outcomes = run_checks(component, sample=sample)
    if failed := [outcome for outcome in outcomes if outcome.status == "failed"]:
        raise AssertionError("\n".join(f"{each.check}: {each.detail}" for each in failed))
    if all(outcome.status == "skipped" for outcome in outcomes if outcome.check == cases.OUTPUT):
        reason = next(outcome.detail for outcome in outcomes if outcome.check == cases.OUTPUT)
        raise AssertionError(f"It gave no answer to check. {reason}")


def run_checks(component: Any, *, sample: Sample = (), new_process: bool = True) -> list[Outcome]:
    """Try a component (a class, an instance or a decomposer function) on made-up inputs.

    A loader needs `sample`, the file or folder that it should read. `new_process=False` saves the
    seconds that a second interpreter takes, and misses answers that depend on a set's order.
    """
    paths = [Path(path) for path in ([sample] if isinstance(sample, str | PathLike) else sample)]
    component = _configured(component)
    if paths and not isinstance(component, CorpusLoader):
        raise InputError("Only a loader is checked on a sample. Leave the sample out.")
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no sample at {missing[0]}. Check the path.")
    with in_plugin_folder(component), tempfile.TemporaryDirectory() as scratch:
        seen = [(c, observe(component, c)) for c in _cases(component, paths, Path(scratch))]
        if all(observed.refusal for case, observed in seen if case.check == cases.OUTPUT):
            # A method for one language shows its output only in that language.
            seen += [
                (replace(case, check=cases.OUTPUT), observed)
                for case, observed in seen
                if case.check == cases.SCRIPTS and observed.answer
            ]
        # Large inputs have the most room to differ; repeating the rest would only add time.
        large = (cases.OUTPUT, cases.TRAINING)
        answered = [(c, first) for c, first in seen if first.answer and c.check in large]
        again = [observe(component, case).answer for case, _ in answered]
        outcomes = [
            _declaration(component),
            *(_of_cases(name, seen) for name in dict.fromkeys(case.check for case, _ in seen)),
            _same("determinism", answered, again, "Take all randomness from the seed."),
        ]
        if new_process:
            outcomes.append(_in_new_process(component, answered, Path(scratch)))
    changed = [f"{c.description}: it changed its input." for c, o in seen if o.changed_input]
    noisy = [f"{c.description}: it printed or warned: {o.noise}" for c, o in seen if o.noise]
    return [*outcomes, _outcome("input unchanged", changed), _outcome("silence", noisy)]


def _configured(given: Any) -> Component:
    """Return the component for an instance, a class or a function."""
    if isinstance(given, Component):
        return given
    if isinstance(given, type) and issubclass(given, Component):
        return configure(given, {})
    return resolve_decomposer(given)


def _cases(component: Component, sample: Sequence[Path], scratch: Path) -> Iterator[Case]:
    """Return the cases for a component's kind."""
    if isinstance(component, Decomposer):
        return cases.decomposer_cases(component)
    if isinstance(component, MergeStrategy):
        return cases.merge_cases()
    if isinstance(component, CorpusLoader):
        return cases.loader_cases(sample, scratch)
    return cases.metric_cases()


def _declaration(component: Component) -> Outcome:
    """Check that it has a name, a description and parameters that can be stored."""
    if not isinstance(getattr(component, "name", None), str):
        return _outcome("declaration", ['It needs a name, as in name = "my-method".'])
    faults = []
    if type(component).__doc__ == "No description.":
        faults.append("It needs a docstring, whose first line describes it.")
    try:
        # Workers rebuild a component from its stored parameters.
        configure(type(component), parameters_of(component))
    except InputError as error:
        faults.append(str(error))
    return _outcome("declaration", faults)


def _of_cases(name: str, seen: _Seen) -> Outcome:
    """Return the outcome of the cases that belong to one check."""
    own = [(case, observed) for case, observed in seen if case.check == name]
    if faults := [f"{case.description}: {each.fault}" for case, each in own if each.fault]:
        return _outcome(name, faults)
    reasons = [each.refusal for _, each in own if each.refusal]
    # A clear refusal is a right answer to a tiny input. Elsewhere it leaves nothing to judge.
    if len(reasons) == len(own) and name != cases.TINY:
        return Outcome(name, "skipped", reasons[0])
    detail = f"It declined {len(reasons)} of {len(own)} inputs: {reasons[0]}" if reasons else ""
    return Outcome(name, "passed", detail)


def _in_new_process(component: Component, answered: _Seen, scratch: Path) -> Outcome:
    """Check that another interpreter gives the same answers."""
    name, answers = "new process", []
    if answered:
        try:
            answers = observe_elsewhere(component, [case for case, _ in answered], scratch)
        except Exception as error:  # Pickling can raise anything.
            return _outcome(name, [f"It cannot run in another process: {error}"])
    return _same(name, answered, answers, "Use the seed, and sort sets before iterating them.")


def _same(name: str, answered: _Seen, answers: Sequence[str], advice: str) -> Outcome:
    """Check that `answers` repeat the first ones."""
    if not answered:
        return Outcome(name, "skipped", "There was no answer to compare.")
    faults = [
        f"{case.description}: the answer changed. {advice}"
        for (case, first), answer in zip(answered, answers, strict=True)
        if answer != first.answer
    ]
    return _outcome(name, faults)


def _outcome(name: str, faults: Sequence[str]) -> Outcome:
    """Return a pass, or a failure with the first fault."""
    if not faults:
        return Outcome(name, "passed")
    more = f" (and {len(faults) - 1} more)" if faults[1:] else ""
    return Outcome(name, "failed", faults[0] + more)
