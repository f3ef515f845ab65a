"""Finding a web page's article among its site's header, footer, sidebars and comments.

The article's core is the element whose paragraphs hold the most text. Other text is set aside only
if its markup names it as the site's, or if the page is a site's and the text is slight and stands
apart from the core. So a book on one page keeps every chapter.
"""

import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from lxml import etree

from sudmad_bench.text.formats.html.hiding import is_hidden
from sudmad_bench.text.trees import Element

_BLOCK_TAGS = """
    address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p
    pre section summary table td th tr ul
"""
BLOCKS = frozenset(_BLOCK_TAGS.split())
UNSEEN = frozenset({"head", "title", "script", "style", "template", "rt", "rp", "datalist"})

_UNREAD = UNSEEN | {"noscript", "select", "textarea", "svg", "button", "iframe", "figcaption"}
_SITE_ROLES = {"banner", "contentinfo", "complementary", "navigation", "search", "dialog", "menu"}
_COMMENTS = re.compile(r"\b(?:comments?|commentlist|disqus|respond|replies|kommentare?)\b")
_SITE_NAMES = re.compile(
    r"""(?x) \b(?: side\ ?bar | footer | masthead | site\ (?:header|info) | nav | navbar | menu
    | breadcrumbs? | pagination | pager | share | sharing | sharedaddy | social | related
    | relatedposts | recommended | newsletter | subscribe | signup | cookies? | consent | popup
    | modal | promo | ads? | advert | advertisement | sponsored | widget | byline | meta | tags
    | author\ (?:bio|box|info) | sphinxsidebar | catlinks | printfooter )\b"""
)
_NOT_A_NAME = re.compile(r"(?:has|with|no|is|tag|category|topic|format|type)[-_]|.*[-_]with[-_]")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_SITE_WEIGHT, _COMMENT_WEIGHT = 0.2, 0.001
"""How much text counts towards being the core, within an element that is named as such."""
_SHORTEST, _SUBSTANTIAL = 60, 1500
"""The fewest characters of a paragraph that counts, and of prose that stays wherever it is."""
_SITE_LINKS = 10
_MOST = 0.75


class Article(NamedTuple):
    """The elements that hold an article's core, and those that are no part of the article."""

    holders: set[Element]
    surroundings: set[Element]


class _Survey:
    """Measures each visible block's own text, and finds the elements that are named as a site's."""

    def __init__(self, root: Element, hidden: Collection[str]) -> None:
        self.named: set[Element] = set()
        self.mains: list[Element] = []
        self.blocks: list[Element] = [root]
        self.parents: dict[Element, Element] = {}
        self.weights = {root: 1.0}
        self.plain, self.linked, self.links = Counter[Element](), Counter[Element](), 0
        stack = [(root, False, False)]
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                stack.pop()
                text = element.tail
            elif element.tag in _UNREAD or is_hidden(element, hidden):
                stack.append(stack[-1])
                walk.skip_subtree()
                continue
            else:
                stack.append(self._enter(element, *stack[-1]))
                text = element.text
            if text:
                block, is_link, _ = stack[-1]
                (self.linked if is_link else self.plain)[block] += len(text.strip())

    def _enter(
        self, element: Element, block: Element, is_link: bool, in_article: bool
    ) -> tuple[Element, bool, bool]:
        """Note an element, and return its block and whether it is in a link and in an article."""
        tag = element.tag
        if tag == "a" and (target := element.get("href")):
            self.links += not target.startswith("#")
            return block, True, in_article
        if tag not in BLOCKS or element is block:
            return block, is_link, in_article
        is_main = tag == "main" or element.get("role") == "main"
        if is_main:
            self.mains.append(element)
        weight = 1.0 if is_main or tag == "body" else _weight(element, in_article)
        if weight < 1:
            self.named.add(element)
        self.weights[element], self.parents[element] = min(weight, self.weights[block]), block
        self.blocks.append(element)
        return (
            element,
            is_link,
            in_article or is_main or tag in ("article", "section", "blockquote"),
        )

    def prose(self, block: Element) -> int:
        """The length of a block's own text, if it is more than a label or a line of links."""
        plain = self.plain[block]
        return plain if plain >= _SHORTEST and plain > self.linked[block] else 0

    def path(self, block: Element) -> list[Element]:
        """A block and those that enclose it, from the inside out."""
        path = [block]
        while path[-1] in self.parents:
            path.append(self.parents[path[-1]])
        return path


def find_article(root: Element, hidden: Collection[str]) -> Article:
    """A page's article. `hidden` holds the selectors that its style sheets hide."""
    survey = _Survey(root, hidden)
    scores: dict[Element, float] = {}
    for block in survey.blocks:
        holder = (
            survey.parents[block]
            if block.tag in ("p", "li", "pre") and block is not root
            else block
        )
        length = survey.prose(block) or survey.plain[block] / 10
        scores[holder] = scores.get(holder, 0) + length * survey.weights[block]
    path = survey.path(max(scores, key=scores.__getitem__))
    on_path, totals = set(path), Counter[Element]()
    surroundings = survey.named - on_path
    for block in reversed(survey.blocks):
        totals[block] += survey.prose(block)
        if block in survey.parents and block not in surroundings:
            totals[survey.parents[block]] += totals[block]

    top = next((main for main in survey.mains if main in on_path), None)
    if survey.links >= _SITE_LINKS and survey.named:
        whole = totals[root if top is None else top]
        top = next(block for block in path if totals[block] >= _MOST * whole) if whole else top
    for inner in () if top is None else (top, *top.iterancestors()):
        for other in () if inner is root else inner.getparent():
            if other is not inner and not _belongs(other, inner, totals[other]):
                surroundings.add(other)
    holders = set() if top is None else {top, *top.iterancestors()}
    return Article(holders, surroundings)


def _belongs(other: Element, inner: Element, prose: int) -> bool:
    """Whether an element beside the article is more of it: a heading, or a like or long part."""
    if other.tag not in BLOCKS or other.tag in ("h1", "h2", "h3") or prose >= _SUBSTANTIAL:
        return True
    is_like = (other.tag, other.get("class")) == (inner.tag, inner.get("class"))
    return prose > 0 and (is_like or other.tag == "p")


def _weight(element: Element, in_article: bool) -> float:
    """How much a block's text counts towards the core, which is less if it is named as a site's."""
    tag = element.tag
    weight = _weight_of_names(element.get("class", ""))
    # A section's id is often made from its title, such as "related-work".
    if (name := element.get("id")) and not _is_titled(element, name):
        weight = min(weight, _weight_of_names(name))
    is_sites = tag in ("nav", "aside") or element.get("role") in _SITE_ROLES
    if tag in ("header", "footer") and not in_article:
        is_sites = tag == "footer" or element.find("h1") is None or element.find("nav") is not None
    return min(weight, _SITE_WEIGHT) if is_sites else weight


def _is_titled(element: Element, name: str) -> bool:
    """Whether an element is a heading, or is a section whose id is made from its heading."""
    if element.tag in ("h1", "h2", "h3", "h4", "h5", "h6"):
        return True
    is_section = element.tag == "section" or "section" in element.get("class", "").split()
    return is_section and name.lower() not in ("comments", "sidebar", "footer")


@lru_cache(maxsize=4096)
def _weight_of_names(names: str) -> float:
    """How much text counts under these classes or this id."""
    kept = " ".join(name for name in names.split() if not _NOT_A_NAME.match(name))
    words = _WORD_BREAK.sub(" ", kept).lower()
    if _COMMENTS.search(words):
        return _COMMENT_WEIGHT
    return _SITE_WEIGHT if _SITE_NAMES.search(words) else 1.0
