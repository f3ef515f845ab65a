"""How pages and tables write numbers and names, and keep a machine's paths out of them."""

import math
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath

import pandas as pd
import regex
from rich.cells import cell_len

from sudmad_bench.analysis.tracks import OVERALL, track_named
from sudmad_bench.manuscript.wording import count as count
from sudmad_bench.report.escaping import for_terminal
from sudmad_bench.store.records import without_source
from sudmad_bench.support.digests import digest

STAR = (
    "* could be the best: no other method is shown to beat it (paired tests at 5%, corrected for"
    " all the pairs by step-down resampling)."
)
HALVED = "Where a track has two halves, its texts by one author weigh as much as those by several."
NO_SPREAD = "A score that does not vary has no interval."
TRIED = (
    "'tried' counts a method's settings and revisions that have met these problems, shown or not."
    " The best of several scores too well; `run --hold-out` tests it on other authors."
)

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
# JSON writes an accent as \u00e9. A comma or a bracket may start a method's next parameter.
_WORD = r"""(?:(?![,\[][\w-]+=|\]@)[^\s/\\"'`<>|:]|(?<=\w)[':](?=\w)|\\u[0-9a-f]{4})+"""
_PATH = re.compile(
    rf"""
    (?: (?<=(?P<quote>["'])) | (?<=\\[nt]) | (?<=\ -[A-Z]) | (?<![\w/\\.~*)\]}}%-]) )
    (?: (?: (?:file|sqlite):/*(?:[A-Za-z]:)? | [A-Za-z]: | ~(?!\d)[\w.-]* | \.\.
          | (?P<share>\\+)(?P=share)[\w.$-]+(?=(?P=share)\w) )
        (?P<separator>/|\\+)
      | (?P<root>(?<!:)//|/) )
    (?P<folders>(?:
        # In quotes a folder may have any name. In prose it has a few words, and ends no clause.
        (?(quote) (?:(?!(?P=quote)|:\ )[^/\\\n"]|\\u[0-9a-f]{{4}})+
                | {_WORD} (?:(?<![.,;\]])(?<!\.\w\w)(?<!\.\w\w\w)\ (?![~.]){_WORD}){{0,5}} )
        (?<![\s,;=(\[]) (?:/+(?!/)|(?!/)(?P=separator))
    )*)
    (?P<name>(?:[\w+@%&$-]|\.+(?=\w)|\\u[0-9a-f]{{4}})+|(?=[^\s/\\"'`,;:.)\]]))
    """,
    re.VERBOSE,
)
_PASSWORD = re.compile(
    r"""
    (?P<address>://[^\s:/@]{0,200}:) [^\s"]{1,200} (?=@)
    # The rest of a label, or of the JSON around it, must be left whole.
    | (?P<key>password=) (?: '[^']*' | (?P<quote>\\*") \w[^"]*? (?P=quote)
                           | (?:(?!,[\w-]+=|\](?:$|[\s@"]))(?:[^\s&"\\]|\\+(?=[^"\\])))+ )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def redacted(text: str, among: Collection[str] = ()) -> str:
    """Return the text with paths cut to the file's name, passwords masked and no code quoted.

    It goes by the look of a path, POSIX or Windows, so it works on what any machine stored. A
    relative path stays, unless it starts with `..`. Labels that differ only in a folder stay
    distinct if all of them are given as `among`. Do not apply it to a manuscript's own words.
    """
    names = _names_of_paths_in(frozenset(among))
    text = _PASSWORD.sub(r"\g<address>\g<key>***", without_source(text))
    return _PATH.sub(lambda at: names.get(at[0], at["name"]) if _is_path(at) else at[0], text)


def redacted_frame(frame: pd.DataFrame, columns: Iterable[str] | None = None) -> pd.DataFrame:
    """Return a copy of a table with `redacted` applied to its notes and to all or some columns."""
    copy = frame.copy()
    texts = {
        column: {value for value in frame[column] if isinstance(value, str)}
        for column in columns or frame.columns
    }
    among = frozenset(value for values in texts.values() for value in values)
    for column, values in texts.items():
        if changes := {old: new for old in values if (new := redacted(old, among)) != old}:
            copy[column] = frame[column].replace(changes)
    if "notes" in frame.attrs:
        copy.attrs["notes"] = [redacted(note, among) for note in frame.attrs["notes"]]
    return copy


def shown_paths(paths: Sequence[str]) -> list[str]:
    """Return distinct names for this machine's files, without the folders that lead to them.

    A path that leads down from the current folder stays as it was typed. The others keep only what
    is below the folder that they share, or their `file_names` if that is as wide as /home.
    """
    outside = {p: os.path.abspath(p) for p in paths if Path(p).anchor or ".." in Path(p).parts}  # noqa: PTH100
    shared = shared_folders(outside.values())
    short = file_names(outside.values())
    if len(shared) > 2:
        short = {path: Path(*Path(path).parts[len(shared) :]).as_posix() for path in short}
    typed = set(paths) - outside.keys()
    names = {path: short[full] for path, full in outside.items()}
    names = {path: f"…/{name}" if name in typed else name for path, name in names.items()}
    return [names.get(path, path) for path in paths]


def short_names(paths: Sequence[str]) -> list[str]:
    """Return `shown_paths` without the folders that all the files share, typed or not."""
    shown = shown_paths(paths)
    shared = len(shared_folders(shown))
    return [Path(*Path(path).parts[shared:]).as_posix() for path in shown]


def shared_folders(paths: Iterable[str]) -> list[str]:
    """Return the leading folders, the root included, that all these files lie in."""
    levels = zip(*(Path(path).parent.parts for path in paths), strict=False)
    return [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]


def file_names(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to its file's name, with its folder's name or a digest where names clash."""
    # JSON doubles a backslash, and a path must get the same name in JSON and out of it.
    parts = {path: PureWindowsPath(re.sub(r"\\+", "/", path)).parts for path in paths}
    tails = Counter(own[-length:] for own in set(parts.values()) for length in (1, 2))

    def name(own: tuple[str, ...]) -> str:
        if tails[own[-1:]] == 1:
            return own[-1]
        # A folder nearer to the root, as in /home/ann, is likely to bear the user's name.
        telling = len(own) > 4 and tails[own[-2:]] == 1
        return f"{own[-2] if telling else digest(*own)[:6]}/{own[-1]}"

    return {path: name(own) for path, own in parts.items()}


@lru_cache(maxsize=8)
def _names_of_paths_in(texts: frozenset[str]) -> dict[str, str]:
    """Return `file_names` of every path in these texts."""
    found = (at for each in texts for at in _PATH.finditer(each))
    return file_names(at[0] for at in found if _is_path(at) and at["name"])


def _is_path(found: re.Match[str]) -> bool:
    """Tell a path from a word after a slash, as in `/NN`, and from an escape, as in `f:\\n`."""
    return bool(found["folders"]) or found["separator"] not in (None, "\\")


def text(value: str, limit: int = 300) -> str:
    """Return a user's text with control characters shown, and its middle cut if it is too long."""
    shown = for_terminal(value)
    return shown if len(shown) <= limit else f"{shown[: limit // 2]}…{shown[1 - limit // 2 :]}"


def opening(text: str, width: int) -> str:
    """Return a text's start in at most `width` terminal cells, cut between words if it can be."""
    if len(text) < 20 * width and cell_len(text) <= width:
        return text
    kept = ""
    for grapheme in regex.findall(r"\X", text[: 20 * width]):
        if cell_len(kept + grapheme) >= width:
            break
        kept += grapheme
    whole_words = text[: len(kept) + 1].rpartition(" ")[0]
    return (whole_words if 2 * len(whole_words) > len(kept) else kept) + "…"


def direction(text: str) -> str:
    """Return HTML's `dir` by most of the letters, where a browser would go by the first alone."""
    sample = text[:1000]
    leftward = 0 if sample.isascii() else len(_RIGHT_TO_LEFT.findall(sample))
    return "rtl" if leftward and leftward > len(_LEFT_TO_RIGHT.findall(sample)) else "ltr"


def number(value: float | None, places: int = 3) -> str:
    """Write a number with a true minus sign, or a dash if it is missing."""
    if value is None or pd.isna(value):
        return "–"
    return f"{value:z.{places}f}".replace("-", "−").replace("inf", "∞")


def seconds(value: float | None) -> str:
    """Write a time in seconds, to the millisecond if it is under one."""
    if value is None or pd.isna(value):
        return "–"
    return "<0.001" if value < 0.001 else f"{value:,.{3 if value < 1 else 1}f}"


def places_apart(low: float, high: float, fewest: int) -> int:
    """Return enough decimals that an interval does not look as if it had no width."""
    return next(
        (n for n in range(fewest, fewest + 3) if round(low, n) != round(high, n)), fewest + 3
    )


def interval(low: float, high: float) -> str:
    """Write an interval as "0.412 to 0.530", or a dash if there is none."""
    if pd.isna(low):
        return "–"
    places = places_apart(low, high, 3)
    return f"{number(low, places)} to {number(high, places)}"


def task_in_words(row: pd.Series, by: Sequence[str] = ()) -> str:
    """Name the task of a leaderboard's row, after its values in the `by` columns."""
    words = [f"{facet} {row[facet]}" for facet in by if pd.notna(row[facet]) and row[facet] != ""]
    track = row["track"]
    words += [track if track == OVERALL else f"track {track}"] * bool(track)
    if track != OVERALL and row["count_given"] != track_named(track).count_given:
        words.append("change points" if row["changes_only"] else row["unit"])
        words += [] if row["count_given"] else ["author count withheld"]
    text = ", ".join(words)
    return text[0].upper() + text[1:]


def stars(rows: pd.DataFrame) -> pd.Series:
    """Say which of one leaderboard's rows get a star. None does if the evidence is too little."""
    tied = rows["tied_with_best"]
    tested = rows["p_adjusted"].notna().any() or not tied.all()
    return tied.fillna(False).astype(bool) & rows["unbeaten_baseline"].isna() & tested


def some_do_not_vary(rows: pd.DataFrame) -> bool:
    """Say whether some of a leaderboard's finite means have an interval and others have none."""
    finite = rows[rows["mean"].map(math.isfinite)]
    return bool(0 < finite["ci_low"].count() < len(finite))


def several_tried(rows: pd.DataFrame) -> bool:
    """Say whether any method on a leaderboard has met its problems with several settings."""
    return "settings_tried" in rows and bool((rows["settings_tried"] > 1).any())


def beaten_by_others(rows: pd.DataFrame) -> list[str]:
    """Explain each missing star that is due to a method other than the leader."""
    explained = rows["beaten_by"].notna() & rows["unbeaten_baseline"].isna()
    odd = rows[explained & (rows["beaten_by"] != rows["method"].iloc[0])]
    return [
        f"{rival} beats {', '.join(beaten)}, which the first method is not shown to do."
        for rival, beaten in odd.groupby("beaten_by", sort=False)["method"]
    ]
