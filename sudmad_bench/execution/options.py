"""How to run, as opposed to what: none of it changes a trial's labels."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sudmad_bench.errors import InputError
from sudmad_bench.execution.local_executor import LocalExecutor
from sudmad_bench.execution.process import DEFAULT_TIMEOUT, Limits
from sudmad_bench.store.records import FAILURES

if TYPE_CHECKING:
    from sudmad_bench.execution.dask_executor import DaskExecutor

MAX_JOBS = 512


@dataclass(frozen=True)
class RunOptions:
    """`memory_limit` is a size such as "500MB" or "2GB"; a bare number is in megabytes."""

    jobs: int | None = None
    timeout: float | None = None
    memory_limit: str | int | None = None
    force: bool = False
    retry_failed: bool = False
    dask: str | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        for name, count in (("jobs", self.jobs), ("threads", self.threads)):
            if count is not None and not 1 <= count <= MAX_JOBS:
                raise InputError(f"The number of {name} must be from 1 to {MAX_JOBS}, not {count}.")
        if self.timeout is not None and not self.timeout > 0:
            raise InputError(f"The time-out must be above 0 seconds, not {self.timeout}.")
        _bytes(self.memory_limit)

    @property
    def redone(self) -> tuple[str, ...]:
        """The statuses of stored trials that are computed again."""
        if self.force:
            return ("ok", "skipped", *FAILURES)
        return FAILURES if self.retry_failed else ()

    def executor(self) -> "LocalExecutor | DaskExecutor":
        limits = Limits(self.timeout or DEFAULT_TIMEOUT, _bytes(self.memory_limit), self.threads)
        if self.dask is None:
            return LocalExecutor(self.jobs, limits)
        from sudmad_bench.execution.dask_executor import DaskExecutor

        return DaskExecutor(self.dask, limits)


def _bytes(size: str | int | None) -> int | None:
    if size is None:
        return None
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([KMGT])(?:I?B)?)?\s*", str(size).upper())
    if match is None or float(match[1]) == 0:
        raise InputError(
            f"Cannot read the memory limit '{size}'. Write a size such as 500MB or 2GB."
        )
    return int(float(match[1]) * 1024 ** ("KMGT".index(match[2] or "M") + 1))
