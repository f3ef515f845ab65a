"""The names that a citation such as Lee (2003) prints, from a document's bibliography."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property

from sudmad_bench.errors import InputError
from sudmad_bench.text.formats.latex.commands import ACCENTS, SYMBOLS
from sudmad_bench.text.formats.latex.tokens import InputFiles

_ENTRY = re.compile(r"(?m)^[ \t]*+@\w++\s*+[{(]\s*+([^\s,]++)\s*+,")
_AUTHOR, _EDITOR = (re.compile(rf"(?i)\b{role}\s*+=\s*+") for role in ("author", "editor"))
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_VALUE = re.compile(rf'\{{((?:[^{{}}]|{_GROUP})*+)|"((?:\\"|[^{{}}"]|{_GROUP})*+)')
_WORD = re.compile(rf"(?:{_GROUP}|\\~|[^\s,~])++|,")
_COMMAND = re.compile(r"(\\[A-Za-z]++|\\.)[\s{]*+(?:\\(?=[ij]\b))?(\w?)")
_LONGEST_FIELD = 500


class Bibliography:
    """The works that a document may cite, by their keys."""

    def __init__(self, files: InputFiles, databases: Iterable[str] = ()) -> None:
        self._files, self._databases = files, list(databases)
        self._labels: dict[str, str] = {}

    def declare(self, command: str, label: str, name: str) -> None:
        """Note the BibTeX files that a command names, or the label of a typed entry."""
        if command != "\\bibitem":
            self._databases += name.split(",")
        elif "(" in label:
            self._labels[name] = _printed(label.partition("(")[0][:_LONGEST_FIELD]).strip()

    def citation(self, keys: str) -> str:
        """A citation as "Lee and Ng (@key)", without the names if they are not known."""
        first = keys.split(",")[0].strip()
        return f"{self._labels.get(first) or _short_names(self._fields.get(first, ''))} (@{keys})"

    @cached_property
    def _fields(self) -> dict[str, str]:
        """The authors of each entry in those BibTeX files that may be read."""
        names = (f"{name.strip().removesuffix('.bib')}.bib" for name in self._databases)
        fields = {}
        for path in dict.fromkeys(filter(None, (self._files.find([n], [""]) for n in names))):
            try:
                parts = _ENTRY.split(self._files.text(path))
            except InputError:  # A few names are no cause to refuse the document.
                continue
            for key, entry in zip(parts[1::2], parts[2::2], strict=True):
                found = _AUTHOR.search(entry) or _EDITOR.search(entry)
                if value := found and _VALUE.match(entry[found.end() :][:_LONGEST_FIELD]):
                    fields[key] = value[1] or value[2] or ""
        return fields


def _short_names(field: str) -> str:
    """A list of authors as it is cited: "Lee", "Lee and Ng" or "Lee et al."."""
    people: list[list[str]] = [[]]
    for word in _WORD.findall(field):
        if word == "and":
            people.append([])
        else:
            people[-1].append(word)
    surnames = [_surname(words) for words in people if words]
    if surnames[2:] or surnames[1:] == ["others"]:
        return f"{surnames[0]} et al."
    return " and ".join(surnames)


def _surname(words: list[str]) -> str:
    """The surname in "van Lee, Ann" or "Ann van Lee"."""
    if "," in words:
        return _printed(" ".join(words[: words.index(",")]))
    first = next((at for at, word in enumerate(words) if word[0].islower()), len(words) - 1)
    return _printed(" ".join(words[first:]))


def _printed(name: str) -> str:
    """A name without its braces and ties, and with its accents in place."""
    spelt = _COMMAND.sub(
        lambda m: m[2] + ACCENTS[m[1]] if m[1] in ACCENTS else SYMBOLS.get(m[1], "") + m[2], name
    )
    return unicodedata.normalize("NFC", re.sub("[{}]", "", spelt).replace("~", " "))
