"""Refusing an option that takes one value and was given two, of which the last would win."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup

from sudmad_bench.errors import InputError


class RefusingRepeats(TyperGroup):
    """As the outermost group, this checks every command below it."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        resolved = super().resolve_command(ctx, args)
        _, command, rest = resolved
        if command is not None:
            _check(command, ctx, rest)
        return resolved


def _check(command: Any, parent: Any, args: list[str]) -> None:
    # Resilient, so that any other mistake gets its usual message from the real parse.
    context = command.context_class(command, parent=parent, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(args))
    for option, times in Counter(given).items():
        if times > 1 and not (option.multiple or option.is_flag):
            name = max(option.opts, key=len)
            raise InputError(f"{name} takes one value here, and was given {times}. Give it once.")
    if rest and (inner := getattr(command, "commands", {}).get(rest[0])):
        _check(inner, context, rest[1:])
