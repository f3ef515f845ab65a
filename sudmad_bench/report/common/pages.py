"""Self-contained HTML pages, from `report/templates`."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from sudmad_bench.errors import InputError
from sudmad_bench.report.common.palette import look
from sudmad_bench.report.common.scales import percent, ticks


def render_page(template: str, **values: Any) -> str:
    """Fill a template that extends `base.html`, which needs a `title`. Every value is escaped."""
    return _environment().get_template(template).render(**values)


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input."""
    try:
        existed = path.exists()
        if existed and any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
        path.open("ab").close()
        if not existed:
            path.resolve().unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


def write_page(path: Path, page: str) -> None:
    try:
        # A file name that is not valid Unicode reaches the page as lone surrogates.
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror}. Choose another path.")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sudmad_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        look=look, percent=percent, ticks=ticks, version=version("sudmad-bench")
    )
    return environment
