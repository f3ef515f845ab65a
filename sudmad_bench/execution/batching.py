"""Grouping quick jobs, so that messages do not cost more than the work."""

import math
import threading
from collections.abc import Iterable

from sudmad_bench.execution.jobs import Job

_LARGEST_BATCH = 200


class Batcher:
    """Hands out batches expected to take about `seconds`. A slow or untried method goes alone."""

    def __init__(self, jobs: Iterable[Job], seconds: float) -> None:
        self._jobs, self._seconds = iter(jobs), seconds
        self._expected: dict[str, float] = {}
        self._lock = threading.Lock()

    def take(self) -> list[Job]:
        """Empty once every job is out."""
        batch: list[Job] = []
        expected = 0.0
        with self._lock:
            for job in self._jobs:
                batch.append(job)
                expected += self._expected.get(job.method, math.inf)
                if expected >= self._seconds or len(batch) == _LARGEST_BATCH:
                    break
        return batch

    def observe(self, job: Job, seconds: float) -> None:
        # Quick to learn that a method is slow, and slow to forget it.
        self._expected[job.method] = max(seconds, self._expected.get(job.method, 0.0) / 2)
