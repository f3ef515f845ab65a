"""What is said on standard error. Importing this must stay cheap, for `--help`."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sudmad_bench.report.escaping import for_terminal

if TYPE_CHECKING:
    from sudmad_bench.plugin.registry import Registry


def tell(*messages: str) -> None:
    """Print messages that are not results, a line each."""
    for message in messages:
        print(for_terminal(message), file=sys.stderr)


def warn_caller(faults: Sequence[str]) -> None:
    """Give the caller of a public function a warning, where a command would exit with status 1."""
    if faults:
        warnings.warn("\n".join(faults), RuntimeWarning, stacklevel=3)


def load_registry(plugin_files: Iterable[str | Path] | None) -> Registry:
    """Load the installed plugins and these files, and tell of each one that fails to load."""
    from sudmad_bench.plugin.registry import Registry

    registry = Registry.discover(plugin_files or ())
    tell(*(f"Warning: {message}" for message in registry.failure_messages()))
    return registry
