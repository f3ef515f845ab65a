"""How to run, as opposed to what: none of it changes a trial's labels."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from sudmad_bench.errors import InputError
from sudmad_bench.execution.executor import LocalExecutor
from sudmad_bench.execution.process import DEFAULT_TIMEOUT, Limits
from sudmad_bench.store.records import FAILURES

if TYPE_CHECKING:
    from sudmad_bench.execution.dask_executor import DaskExecutor
    from sudmad_bench.store.reading import StoredTrial

MAX_JOBS = 512


@dataclass(frozen=True)
class RunOptions:
    """How to run. `memory_limit` is a size such as "500MB" or "2GB", or a number of megabytes."""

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

    @cached_property
    def limits(self) -> Limits:
        """What each worker may take."""
        return Limits(self.timeout or DEFAULT_TIMEOUT, _bytes(self.memory_limit), self.threads)

    def keeps(self, stored: "StoredTrial | None") -> bool:
        """Say whether a stored trial will do. One that broke a lower limit will not."""
        if stored is None or self.force:
            return False
        if stored.status not in FAILURES:
            return True
        more_time = self.limits.seconds > (stored.time_limit or math.inf)
        more_memory = (self.limits.memory_bytes or math.inf) > (stored.memory_limit or math.inf)
        return not (self.retry_failed or more_time or more_memory)

    def executor(self) -> "LocalExecutor | DaskExecutor":
        """Return what runs the jobs: this machine, or a Dask cluster."""
        if self.dask is None:
            return LocalExecutor(self.jobs, self.limits)
        from sudmad_bench.execution.dask_executor import DaskExecutor

        return DaskExecutor(self.dask, self.limits)


def _bytes(size: str | int | None) -> int | None:
    """Read a size, and return it in bytes."""
    if size is None:
        return None
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([KMGT])(?:I?B)?)?\s*", str(size).upper())
    if match is None or float(match[1]) == 0:
        raise InputError(
            f"Cannot read the memory limit '{size}'. Write a size such as 500MB or 2GB."
        )
    return int(float(match[1]) * 1024 ** ("KMGT".index(match[2] or "M") + 1))
