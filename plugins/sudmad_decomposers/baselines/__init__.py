"""Published rivals of SequentialUD, and two methods that a practitioner would try first."""

import sys


def __getattr__(name: str) -> object:
    """Each baseline's class, and all of them as `BASELINES`, imported only when asked for."""
    package = sys.modules[__name__.partition(".")[0]]
    methods = package.sudmad_decomposers() if name[0].isupper() else []
    own = {method.__name__: method for method in methods if method.__module__.startswith(__name__)}
    if name == "BASELINES":
        return tuple(own.values())
    if name not in own:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return own[name]
