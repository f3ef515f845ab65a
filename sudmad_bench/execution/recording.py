"""Collecting workers' answers and committing them, a few times a second."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain

from sudmad_bench.execution.jobs import Answer, Answers, NotRun
from sudmad_bench.plugin.contract import SIGN_AS_UNASSIGNED, SIGNS_AS_AUTHORS
from sudmad_bench.store.records import TrialOutcome
from sudmad_bench.support.progress import collected, stage
from sudmad_bench.support.progress_display import showing_progress

_COMMIT_SECONDS = 0.25
_COMMIT_ROWS = 50_000
_SLOW_START = "a first run may have to compile"


@dataclass
class Summary:
    """What a run did.

    `statuses` counts computed and reused trials alike, and `not_run` counts by reason. `trial_ids`
    is by slot, `displaced` has each cause by trial id, and `metrics_changed` is by experiment.
    `libraries` have changed since the reused trials were computed. `not_repeated` has, for each
    method or metric that failed its recheck, the trial on which it did. `signed` counts trials by
    what was made of their label -1.
    """

    computed: int = 0
    reused: int = 0
    trained: int = 0
    rechecked: int = 0
    not_repeated: dict[str, int] = field(default_factory=dict)
    statuses: Counter[str] = field(default_factory=Counter)
    trial_ids: dict[str, int] = field(default_factory=dict)
    displaced: dict[int, str] = field(default_factory=dict)
    metrics_changed: dict[str, list[str]] = field(default_factory=dict)
    libraries: list[str] = field(default_factory=list)
    unscored: int = 0
    not_run: Counter[str] = field(default_factory=Counter)
    first_errors: dict[str, str] = field(default_factory=dict)
    development_failed: bool = False
    signed: Counter[str] = field(default_factory=Counter)

    @property
    def succeeded(self) -> bool:
        """Whether every trial was run and scored, and none failed."""
        failed = self.statuses["failed"] or self.statuses["timeout"] or self.development_failed
        return not (failed or self.unscored or self.not_run)


def collect(answers: Answers, title: str, total: int) -> dict[int, Answer]:
    """Wait for every answer, under a progress bar, and return them by their jobs' numbers."""
    with contextlib.closing(answers), showing_progress():
        return dict(collected(title, chain.from_iterable(answers), total))


def record(
    answers: Answers,
    save: Callable[[Mapping[int, TrialOutcome]], None],
    summary: Summary,
    title: str,
    total: int,
) -> None:
    """Pass every outcome to `save`, under a progress bar. What has arrived is saved on Ctrl-C."""
    pending: dict[int, TrialOutcome] = {}
    rows, last_commit = 0, time.monotonic()
    with (
        contextlib.closing(answers),
        showing_progress(),
        stage(title, total, _SLOW_START) as advance,
    ):
        while True:
            try:
                arrived = next(answers, None)
            except BaseException:
                if pending:
                    save(pending)
                raise
            for number, answer in arrived or ():
                if isinstance(answer, NotRun):
                    summary.not_run[answer.reason] += 1
                    advance(1)
                else:
                    pending[number] = answer
                    notes, signs = answer.diagnostics or "", (SIGNS_AS_AUTHORS, SIGN_AS_UNASSIGNED)
                    summary.signed.update(sign for sign in signs if sign in notes)
                    rows += len(answer.runs)
            due = rows > _COMMIT_ROWS or time.monotonic() - last_commit > _COMMIT_SECONDS
            if pending and (due or arrived is None):
                save(pending)
                advance(len(pending))
                pending, rows, last_commit = {}, 0, time.monotonic()
            if arrived is None:
                return
