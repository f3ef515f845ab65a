"""Reading another program's answers, and holding each to a decomposer's contract."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sudmad_bench.errors import InputError
from sudmad_bench.execution.outcomes import outcome_of
from sudmad_bench.model import UNASSIGNED, Decomposition, Problem
from sudmad_bench.plugin.contract import ContractError, checked_answer
from sudmad_bench.store.records import TrialOutcome

GivenAnswers: TypeAlias = str | Path | pd.DataFrame | Iterable[Mapping[str, Any]]
"""A file of answers, or its records."""

PlacedAnswer = tuple[str, Any]
"""Where an answer stands, such as "line 3", and the answer or the error in its JSON."""

NO_ANSWER = "No answer was imported."


def read_answers(answers: GivenAnswers) -> Iterator[PlacedAnswer]:
    """Yield records, or the answers in a file of JSON Lines or a JSON array, in UTF-8 or UTF-16."""
    if not isinstance(answers, str | Path):
        items = answers.to_dict("records") if isinstance(answers, pd.DataFrame) else answers
        yield from ((f"index {number}", item) for number, item in enumerate(items))
        return
    path = Path(answers)
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error}). Save it as UTF-8.") from error
    if text.lstrip().startswith("[") and isinstance(whole := _parsed(text), list):
        yield from ((f"item {number}", item) for number, item in enumerate(whole, 1))
        return
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    lines = enumerate(text.split("\n"), 1)
    found = [(f"line {number}", _parsed(line)) for number, line in lines if line.strip()]
    if found and not any(isinstance(answer, Mapping) for _, answer in found):
        raise InputError(
            f"{path} is neither JSON Lines nor a whole JSON array. Write each answer on a line of"
            ' its own, as in {"id": "...", "labels": [0, 0, 1]}.'
        )
    yield from found


def with_signs_as_authors(answers: list[PlacedAnswer]) -> tuple[list[PlacedAnswer], list[str]]:
    """Return the answers with -1 as 0 if their only labels are -1 and +1, and any notice.

    All the answers decide it together, since one of them may give its whole text to either author.
    """
    given = [
        _list(answer, "labels") if isinstance(answer, Mapping) else None for _, answer in answers
    ]
    labels = [[_as_number(label) for label in own or () if not _is_missing(label)] for own in given]
    if not any(UNASSIGNED in own for own in labels):
        return answers, []
    if not (all(x in (-1, 1) for own in labels for x in own) and any(1 in own for own in labels)):
        unassigned, total = sum(own.count(UNASSIGNED) for own in labels), sum(map(len, labels))
        return answers, [
            f"Warning: {unassigned:,} of the {total:,} labels are -1, which means unassigned and"
            " counts as wrong. If -1 is an author, number the authors from 0 and import again."
        ]
    renumbered = [
        (
            place,
            {**answer, "labels": [0 if _as_number(x) == -1 else x for x in own]} if own else answer,
        )
        for (place, answer), own in zip(answers, given, strict=True)
    ]
    return renumbered, [
        "The only labels are -1 and +1, so they were read as two authors. To leave a sentence"
        " unassigned, give it null."
    ]


def id_of(answer: Any) -> str:
    """Return an answer's `id`, or raise `ContractError` if it is no answer."""
    if isinstance(answer, ContractError):
        raise answer
    if not isinstance(answer, Mapping) or "labels" not in answer or _single(answer, "id") is None:
        raise ContractError("It must be an object with `id` and `labels`.")
    return str(_single(answer, "id"))


def outcome_from(answer: Mapping[str, Any], problem: Problem) -> TrialOutcome:
    """Return what is stored of an answer, or raise `ContractError`. Null labels are a failure."""
    seconds = _single(answer, "seconds")
    if seconds is not None and not (type(seconds) in (int, float) and 0 <= seconds < 1e12):
        raise ContractError("Malformed seconds: give a number, from 0.")
    if (given := _list(answer, "labels")) is None:
        return TrialOutcome("failed", seconds, str(_single(answer, "error") or NO_ANSWER))
    labels, words = _numbered(given)
    # A label that is a candidate's name gives that name.
    named = [word if word in problem.samples else None for word in words]
    try:
        result = Decomposition(
            _by_sentence(labels, problem),
            _by_sentence(_list(answer, "confidence"), problem),
            diagnostics=_single(answer, "diagnostics") or {},
            p_several=_single(answer, "p_several"),
            verdict=_single(answer, "verdict"),
        )
        result = checked_answer(replace(result, names=tuple(named) * any(named)), problem)
    except (TypeError, ValueError, OverflowError) as error:
        raise ContractError(f"Malformed confidence or p_several: {error}.") from error
    return outcome_of(result, problem, seconds)


def _parsed(text: str) -> Any:
    """Return the value of some JSON, or the error in it."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        return ContractError(f"It is not a whole JSON object: {getattr(error, 'msg', error)}.")


def _list(answer: Mapping[str, Any], field: str) -> list[Any] | None:
    """Return a field as a list, or None if it is absent.

    R writes a list of one as its value, or a value as a list of one, and NULL as {}.
    """
    value: Any = answer.get(field)
    value = value.tolist() if hasattr(value, "tolist") else value
    values = list(value) if isinstance(value, list | tuple) else [value]
    absent = len(values) == 1 and (
        (isinstance(values[0], dict) and not values[0]) or _is_missing(values[0])
    )
    return None if absent else values


def _is_missing(value: Any) -> bool:
    """Return whether a value is missing, which R writes as "NA" or "NaN" and Python as NaN."""
    return value is None or (isinstance(value, str | float) and str(value) in ("NA", "NaN", "nan"))


def _single(answer: Mapping[str, Any], field: str) -> Any:
    """Return a field's value, even if it was written as a list of one."""
    values = _list(answer, field) or [None]
    return values[0] if len(values) == 1 else values


def _as_number(label: Any) -> Any:
    """Return a label that is a whole number in quotes as that number, and any other as it is."""
    is_quoted = isinstance(label, str) and re.fullmatch(r"[-+]?[0-9]{1,9}(\.0*)?", label)
    return int(float(label)) if is_quoted else label


def _numbered(labels: list[Any]) -> tuple[Any, list[str]]:
    """Return labels as numbers and, if they were words, each number's word."""
    labels = [None if _is_missing(label) else label for label in labels]
    words = list(dict.fromkeys(label for label in labels if isinstance(label, str)))
    number = {word: _as_number(word) for word in words}
    if not any(isinstance(value, str) for value in number.values()):
        words = []
    elif all(isinstance(label, str | None) for label in labels):
        number = {word: place for place, word in enumerate(words)}
    else:
        raise ContractError("Malformed labels: use numbers or words, not both.")
    filled = (UNASSIGNED if label is None else label for label in labels)
    return [number[label] if isinstance(label, str) else label for label in filled], words


def _by_sentence(values: Any, problem: Problem) -> Any:
    """Return a value a sentence. In clustering, a value a document may be given."""
    if problem.documents is None or values is None or len(values) != np.max(problem.documents) + 1:
        return values
    return [values[document] for document in problem.documents]
