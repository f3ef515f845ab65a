"""Compiling and digesting a tracked module once, and not again in every worker.

Python's own cache goes by a file's time and size, so it misses an edit of the same length in the
same second. This one goes by the source itself.
"""

import contextlib
import marshal
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source, source_hash
from pathlib import Path
from types import CodeType

from sudmad_bench.plugin import dependencies
from sudmad_bench.support import digests

# A later release may digest source in another way.
_DIGESTED_BY = [
    source_hash(Path(str(module.__file__)).read_bytes()) for module in (dependencies, digests)
]


def current_code(loader: SourceFileLoader, note_state: Callable[[str], None]) -> CodeType:
    """The state is noted even if the source does not compile."""
    source = loader.get_data(loader.path)
    inputs = (source, loader.path, sys.version, sys.flags.optimize, _DIGESTED_BY)
    kept_at = cache_from_source(loader.path, optimization="tracked")
    kept_inputs = None
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        kept_inputs, state, code = marshal.loads(loader.get_data(kept_at))
    if kept_inputs == inputs:
        note_state(state)
        return code
    note_state(state := dependencies.state_of_source(source))
    code = loader.source_to_code(source, loader.path)
    if not sys.dont_write_bytecode:
        loader.set_data(kept_at, marshal.dumps((inputs, state, code)))
    return code
