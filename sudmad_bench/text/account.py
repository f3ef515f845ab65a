"""What was read, left out and guessed, in sentences for the user."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sudmad_bench.text.manuscript import Manuscript

__all__ = ["account_of"]

_MOST_NAMED = 10


def account_of(manuscripts: Sequence[Manuscript], passed_over: Sequence[str] = ()) -> list[str]:
    """Sentences on what was left out, guessed or passed over, or none if nothing was."""
    left_out: Counter[str] = Counter()
    sources = defaultdict(list)
    for manuscript in manuscripts:
        left_out.update(manuscript.left_out)
        for notice in manuscript.notices:
            sources[notice].append(manuscript.source)
    amounts = "; ".join(f"{kind} {count:,}" for kind, count in left_out.most_common())
    lines = [f"Left out, in words: {amounts}."] if left_out else []
    for notice, names in sources.items():
        lines.append(f"{_listed(names)}: {notice}" if manuscripts[1:] else notice)
    if passed_over:
        lines.append(f"Passed over, as not documents: {_listed(passed_over)}.")
    return lines


def _listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
