"""Where an experiment stands in a division of authors for tuning."""

from enum import Enum, auto

from sudmad_bench.experiment.groups import authors_of
from sudmad_bench.experiment.holding_out import DEVELOPMENT
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Connection

MIXED_MEANS = (
    "These results mix authors that settings were chosen on with authors held out to test them."
    " Name a test part with --experiment, to which only `run --hold-out` has added."
)


class Part(Enum):
    UNDIVIDED = auto()
    DEVELOPMENT = auto()
    TEST = auto()
    MIXED = auto()


def part_of(connection: Connection, experiment: str | None) -> Part:
    """None stands for all the experiments together."""
    divided = reading.names_run_under_suffix(connection, DEVELOPMENT)
    if experiment is None:
        return Part.MIXED if divided else Part.UNDIVIDED
    if experiment not in divided:
        return (
            Part.DEVELOPMENT if experiment.removesuffix(DEVELOPMENT) in divided else Part.UNDIVIDED
        )
    test, development = (
        {author for group in reading.groups_in(connection, name) for author in authors_of(*group)}
        for name in (experiment, experiment + DEVELOPMENT)
    )
    return Part.MIXED if test & development else Part.TEST
