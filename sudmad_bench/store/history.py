"""The revisions of each method, and the source that is kept of them.

A revision is one state of a decomposer's code and files, which all its settings share. Rows of
`methods` are of one revision while their claims agree, by the rule of `current.py`.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from sudmad_bench.plugin.dependencies import TRAINING
from sudmad_bench.plugin.sources import KeptSource
from sudmad_bench.store.current import Claims, code_claims, disagreements
from sudmad_bench.store.rows import insert_missing, select_where_in
from sudmad_bench.store.schema import method_sources, methods
from sudmad_bench.support.digests import digest


def number_revisions(connection: sa.Connection, changed: Iterable[int] | None = None) -> None:
    """Give a revision to these new or extended methods, in order, or to all that have none."""
    if changed is None:
        unnumbered = sa.select(methods.c.id).filter_by(revision=None).order_by(methods.c.id)
        changed = connection.scalars(unnumbered)
    ids = list(changed)
    names = sa.select(methods.c.decomposer).distinct()
    for name in {row.decomposer for row in select_where_in(connection, names, methods.c.id, ids)}:
        query = sa.select(*methods.c["id", "revision", "dependencies"]).filter_by(decomposer=name)
        rows = {row.id: row for row in connection.execute(query)}
        known: dict[int, Claims] = defaultdict(dict)
        for row in rows.values():
            if row.revision:
                known[row.revision] |= {} if row.id in ids else code_claims(name, row.dependencies)
        # Those that have a number go first, so that the others can join them.
        for row in sorted((rows[n] for n in ids if n in rows), key=lambda row: not row.revision):
            revision = join_revision(known, code_claims(name, row.dependencies), row.revision)
            if revision != row.revision:
                connection.execute(methods.update().filter_by(id=row.id).values(revision=revision))


def join_revision(known: dict[int, Claims], claims: Claims, present: int | None = None) -> int:
    """Add claims to their `present` revision, the last that agrees or a new one, and return it."""
    options = [present] if present else []
    options += sorted((number for number in known if known[number]), reverse=True)
    agreeing = (number for number in options if not disagreements(known[number], claims))
    number = next(agreeing, max(known, default=0) + 1)
    known.setdefault(number, {}).update(claims)
    return number


def superseded(latest_first: Iterable[Any]) -> set[int]:
    """Return the `method_id` of each row whose code disagrees with that of a row before it.

    A training set is no code: the folds of a cross-validation may each have their own.
    """
    accepted: Claims = {}
    found = set()
    for row in latest_first:
        every = code_claims(row.decomposer, row.dependencies).items()
        claims = {claim: state for claim, state in every if not claim[-1].startswith(TRAINING)}
        if disagreements(accepted, claims):
            found.add(row.method_id)
        else:
            accepted |= claims
    return found


def keep_sources(connection: sa.Connection, files: Mapping[tuple[str, str], KeptSource]) -> None:
    """Store files by the name and state of their dependency, and note where each now lies."""
    rows = [
        {
            "key": digest(*dependency),
            "path": file.path.encode(errors="backslashreplace").decode(),
            "content": zlib.compress(file.content),
            "symbol": file.symbol,
        }
        for dependency, file in files.items()
    ]
    _, new = insert_missing(connection, method_sources, rows)
    for row in rows:
        if row["key"] not in new:
            update = method_sources.update().filter_by(key=row["key"])
            connection.execute(update.values(path=row["path"]))


def kept_sources(connection: sa.Connection, dependencies: str) -> dict[str, KeptSource]:
    """Return the files that are kept of a method's dependencies, by the dependency's name."""
    names = {digest(name, state): name for name, state in json.loads(dependencies).items()}
    rows = select_where_in(connection, method_sources.select(), method_sources.c.key, names)
    return {names[r.key]: KeptSource(r.path, zlib.decompress(r.content), r.symbol) for r in rows}


def is_kept(connection: sa.Connection, content: bytes) -> bool:
    """Say whether some kept file has exactly this content."""
    return content in map(zlib.decompress, connection.scalars(sa.select(method_sources.c.content)))
