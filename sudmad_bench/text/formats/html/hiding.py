"""Which elements of a page a reader does not see."""

import re
from collections.abc import Collection

from sudmad_bench.text.trees import Element

_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_SHOWING = re.compile(r"(?<![\w-])display\s*+:\s*+(?!none)|visibility\s*:\s*visible", re.IGNORECASE)
_FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"}


def is_hidden(element: Element, selectors: Collection[str]) -> bool:
    """Whether an attribute, or a style sheet with these hiding `selectors`, hides the element."""
    tag = element.tag
    if tag == "dialog" and element.get("open") is None:
        return True
    if not element.attrib or tag in ("html", "body"):  # A script shows a page once it has loaded.
        return False
    if element.get("hidden", "until-found") != "until-found":
        return True
    classes = element.get("class", "").split()
    if _HIDING.search(element.get("style", "")) or not _FOR_SCREEN_READERS.isdisjoint(classes):
        return True
    names = [f"#{element.get('id')}", *(f".{name}" for name in classes)] if selectors else ()
    return any(name in selectors or tag + name in selectors for name in names)


def hiding_selectors(css: str) -> set[str]:
    """The selectors of the rules that hide text always, and not only in print or on a phone."""
    selectors: set[str] = set()
    opened: list[str] = []
    pieces = re.split(r"([{}])", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", css))
    for before, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            opened.append(before.rpartition(";")[2])
        elif opened:
            names = [selector.strip() for selector in opened.pop().split(",")]
            if _HIDING.search(before):
                selectors.update(() if opened else names)
            elif _SHOWING.search(before) and not (opened and "print" in opened[0][:100]):
                selectors.difference_update(names)
    return selectors
