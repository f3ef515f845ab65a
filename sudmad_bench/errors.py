"""The exceptions that users and plugins meet."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something the user can put right. The message names the cause and the fix."""


class Unsupported(InputError):
    """A decomposer needs something that the problem lacks. A run records the trial as skipped."""


class Unavailable(InputError):
    """This machine lacks a library, a model or a device. A run stops, and blames no trial."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a name that is not among `known`, with a suggestion if one is close."""
    by_folded = {choice.casefold(): choice for choice in sorted(known)}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    suggestion = f" Did you mean '{by_folded[close[0]]}'?" if close else ""
    choices = list(by_folded.values())
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    offer = f"Choose from: {listed}." if choices else "There are none to choose from."
    return InputError(f"Unknown {kind} '{name}'.{suggestion} {offer}")
