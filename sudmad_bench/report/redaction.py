"""Keeping a machine's paths and passwords out of what other people will read."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath

import pandas as pd

from sudmad_bench.store.records import without_source
from sudmad_bench.support.digests import digest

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
