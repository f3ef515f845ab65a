"""Files that stand at the top of a checkout, and inside the package once it is a wheel."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent.parent


def bundled(name: str) -> Path:
    """Return the path of a file or folder that comes with the package."""
    in_wheel = _PACKAGE / "bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / name


@cache
def defaults() -> dict[str, Any]:
    """Return the components that are used when the user names none."""
    return tomllib.loads(bundled("defaults.toml").read_text(encoding="utf-8"))
