"""Reading and validating the TOML files that users write."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sudmad_bench.errors import InputError, unknown_name

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file, or say what is wrong with it."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from error


def validated(model: type[Model], data: Mapping[str, Any], source: str) -> Model:
    """Build `model` from a table whose keys may be in any case, with - or _ between words."""
    if not isinstance(data, Mapping):
        raise InputError(f"{source}: expected a table of settings, not {data!r}.")
    settings: dict[str, Any] = {}
    for key, value in data.items():
        name = key.casefold().replace("-", "_")
        if name not in model.model_fields:
            raise InputError(f"{source}: {unknown_name('setting', key, model.model_fields)}")
        if name in settings:
            raise InputError(f"{source}: '{name}' is set twice. Remove one.")
        settings[name] = value
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] not in ("missing", "value_error"):
            cause += f", not {fault['input']!r}"
        place = f" '{fault['loc'][0]}':" if fault["loc"] else ""
        raise InputError(f"{source}:{place} {cause}.") from error
