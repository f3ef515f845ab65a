"""Saying so when an option that takes one value was given two, of which the last wins."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import typer
from typer.core import TyperGroup

from sudmad_bench.cli.options import tell


class NoticingRepeats(TyperGroup):
    """As the outermost group, this checks every command below it. Scripts rely on the last value
    overriding an earlier one, so it is no error.
    """

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        resolved = super().resolve_command(ctx, args)
        _, command, rest = resolved
        ctx.meta[__name__] = list(repeated(command, ctx, rest)) if command else []
        return resolved

    def invoke(self, ctx: Any) -> Any:
        # Only after a result: bad input gets its one message.
        try:
            result = super().invoke(ctx)
        except typer.Exit:
            _warn(ctx)
            raise
        _warn(ctx)
        return result


def repeated(command: Any, parent: Any, args: list[str]) -> Iterator[str]:
    # Resilient, so that any other mistake gets its usual message from the real parse.
    context = command.context_class(command, parent=parent, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(args))
    for option, times in Counter(given).items():
        if times > 1 and not (option.multiple or option.is_flag):
            yield max(option.opts, key=len)
    if rest and (inner := getattr(command, "commands", {}).get(rest[0])):
        yield from repeated(inner, context, rest[1:])


def _warn(ctx: Any) -> None:
    for name in ctx.meta.get(__name__, ()):
        tell(f"Warning: {name} takes one value here, so only the last one given was used.")
