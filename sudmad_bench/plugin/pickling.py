"""Pickling code for another process, which may be unable to import it."""

import sys
import types
from typing import Any

from sudmad_bench.support.fingerprints import outside_libraries


def pickled(value: Any, module_name: str) -> bytes:
    """The named module's code goes along with `value`, if only this process can have it."""
    import cloudpickle

    home = sys.modules.get(module_name)
    sent_anyway = module_name in {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    if home is None or sent_anyway or not travels_by_value(home):
        return bytes(cloudpickle.dumps(value))
    cloudpickle.register_pickle_by_value(home)
    try:
        return bytes(cloudpickle.dumps(value))
    finally:
        cloudpickle.unregister_pickle_by_value(home)


def travels_by_value(module: types.ModuleType) -> bool:
    """A script, or a module that was loaded by its path."""
    package = module.__name__.partition(".")[0]
    return package == "__main__" or (
        outside_libraries(module)
        and not any(finder.find_spec(package, None) for finder in sys.meta_path)
    )
