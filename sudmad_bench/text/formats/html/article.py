"""Finding a web page's article among its site's header, footer, sidebars and comments.

The article's core is the element whose paragraphs hold the most text. Other text is set aside only
if its markup names it as the site's, or if the page is a site's and the text is slight and stands
apart from the core. So a book on one page keeps every chapter.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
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
    | breadcrumbs? | pagination | pager | share | sharing | sharedaddy | social
    | related | relatedposts | recommended | trending | newsletter | subscribe | signup | cookies?
    | consent | popup | modal | promo | ads? | advert | advertisement | sponsored | widget | byline
    | meta | tags | author\ (?:bio|box|info) | sphinxsidebar | catlinks | printfooter )\b"""
)
_NOT_A_NAME = re.compile(r"^(?:has|no|is|tag|category|topic|format|type)\b|\bwith(?:out)?\b")
_WRAPPER = re.compile(r"\b(?:content|main|article|body|layout|page)\b")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_APPARATUS = re.compile(r"references|bibliography|ref-?list|(?:foot|end)notes|csl-bib")
_TITLED = re.compile(r"sec(?:t|\b)|chapter|level\d")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_TEXT_PARTS = ("section", "blockquote", "ul", "ol", "dl", "pre")
_WRAPPER_DISCOUNT, _DISCOUNT, _COMMENT_DISCOUNT = 0.6, 0.2, 0.001
"""How much text counts towards being the core, where its markup speaks against that."""
_SHORTEST, _PASSAGE, _SUBSTANTIAL = 60, 400, 1500
"""The fewest characters of a paragraph, of more than a teaser, and of prose that always stays."""
_SITE_LINKS = 10
_MOST = 0.75


class Article(NamedTuple):
    """The elements that hold an article's core, and those that are no part of the article."""

    holders: set[Element]
    surroundings: set[Element]


@dataclass(eq=False, slots=True)
class _PageBlock:
    """A visible block of a page. `names` are those of its names that say it is the site's.

    `plain` and `linked` count its own characters. `passage` counts the prose of its paragraphs,
    `prose` all the prose within it, and `solid` the part of that which is in long passages.
    """

    element: Element
    parent: "_PageBlock | None" = None
    names: frozenset[str] = frozenset()
    weight: float = 1
    in_article: bool = False
    in_main: bool = False
    plain: int = 0
    linked: int = 0
    passage: float = 0
    prose: int = 0
    solid: int = 0

    @property
    def holder(self) -> "_PageBlock":
        """The block whose passage this one's own text is part of."""
        return self.parent if self.parent and self.element.tag in ("p", "pre") else self

    @property
    def own_prose(self) -> int:
        """The length of its own text, if that is more than a label or a line of links."""
        return self.plain if self.plain >= max(_SHORTEST, self.linked) else 0


def find_article(root: Element, hidden: Collection[str]) -> Article:
    """A page's article. `hidden` holds the selectors that its style sheets hide."""
    blocks, links = _survey(root, hidden)
    path = [_core(blocks)]
    while path[-1].parent:
        path.append(path[-1].parent)
    # A name that the article itself bears, as in a page builder's "widget", says nothing.
    innocent = {name for block in path for name in block.names}
    if not any(block.element.tag in ("article", "main") for block in path):
        innocent.add("<titled header>")
    surroundings = {block.element for block in blocks if block.names - innocent}
    passage = min(_PASSAGE, _DISCOUNT * path[0].passage)
    for block in reversed(blocks):
        block.prose += block.own_prose
        block.solid += block.own_prose if block.holder.passage >= passage else 0
        if block.parent and block.element not in surroundings:
            block.parent.prose += block.prose
            block.parent.solid += block.solid

    top = main = next((block for block in path if _is_main(block.element)), None)
    if links >= _SITE_LINKS and surroundings and (whole := (main or path[-1]).solid):
        top = next(block for block in path if block.solid >= _MOST * whole)
    if top is None:
        return Article(set(), surroundings)
    by_element, is_in_main = {block.element: block for block in blocks}, True
    for inner in (top.element, *top.element.iterancestors()):
        is_in_main = is_in_main and not _is_main(inner)
        parent = by_element.get(inner.getparent())
        may_lead = inner is top.element and is_in_main
        for other in () if inner is root else inner.getparent():
            if other is inner:
                may_lead, belongs = False, True
            elif beside := by_element.get(other):
                belongs = (may_lead and beside.solid > 0) or _belongs(beside, inner, is_in_main)
            else:  # It is inline, so it goes with the text around it.
                belongs = other.tag != "a" or (parent is not None and parent.own_prose > 0)
            if not belongs:
                surroundings.add(other)
    return Article({path[0].element, *path[0].element.iterancestors()}, surroundings)


def _survey(root: Element, hidden: Collection[str]) -> tuple[list[_PageBlock], int]:
    """A page's visible blocks in order, and the number of its links to other pages."""
    blocks, links = [_PageBlock(root)], 0
    stack = [(blocks[0], False)]
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, (block, is_link) = element.tag, stack[-1]
        if event == "end":
            stack.pop()
        elif tag in _UNREAD or _is_apparatus(element) or is_hidden(element, hidden):
            stack.append(stack[-1])
            walk.skip_subtree()
            continue
        else:
            if tag == "a" and (target := element.get("href")):
                links, is_link = links + (not target.startswith("#")), True
            elif (tag in BLOCKS or "-" in tag) and element is not root:
                blocks.append(block := _block(element, block))
            stack.append((block, is_link))
        block, is_link = stack[-1]
        length = len(((element.tail if event == "end" else element.text) or "").strip())
        block.linked += length * is_link
        block.plain += length * (not is_link)
    return blocks, links


def _block(element: Element, parent: _PageBlock) -> _PageBlock:
    """The block for an element, with what its names and its ancestors' say of it."""
    is_main = _is_main(element)
    names = frozenset(() if is_main or element.tag == "body" else _site_names(element, parent))
    weight = min(map(_weight, names), default=1)
    in_article = parent.in_article or is_main or element.tag in ("article", "section", "blockquote")
    return _PageBlock(
        element, parent, names, min(weight, parent.weight), in_article, parent.in_main or is_main
    )


def _core(blocks: Sequence[_PageBlock]) -> _PageBlock:
    """The block with the longest passage, allowing for where each stands."""
    has_main, scores = any(block.in_main for block in blocks), dict.fromkeys(blocks, 0.0)
    for block in blocks:
        length = block.own_prose or block.plain * _DISCOUNT
        is_named = block.weight <= _DISCOUNT and not block.in_article
        is_outside = not block.in_main if has_main else is_named
        block.holder.passage += length
        scores[block.holder] += length * block.weight * (_DISCOUNT if is_outside else 1)
    return max(scores, key=scores.__getitem__)


def _belongs(other: _PageBlock, inner: Element, is_in_main: bool) -> bool:
    """Whether a block beside the article is more of it: a heading, or a like or long part."""
    tag = other.element.tag
    if other.solid >= _SUBSTANTIAL or not is_in_main:
        return other.solid >= _SUBSTANTIAL
    is_like = (tag, other.element.get("class")) == (inner.tag, inner.get("class"))
    is_text = tag in _HEADINGS or (tag == "p" and other.plain > other.linked)
    return is_text or (other.prose > 0 and (is_like or tag in _TEXT_PARTS))


def _site_names(element: Element, parent: _PageBlock) -> Iterator[str]:
    """Those of a block's tag, role, id and classes that say it is the site's."""
    tag, classes, name = element.tag, element.get("class", ""), element.get("id", "")
    yield from (name for name in classes.split() if _weight(name) < 1)
    # A section's id is often made from its title, such as "related-work".
    is_titled = tag == "section" or tag in _HEADINGS or _TITLED.search(classes)
    if name in ("comments", "sidebar", "footer", "header") or (_weight(name) < 1 and not is_titled):
        yield f"#{name}"
    if tag in ("nav", "aside") or (tag == "footer" and not parent.in_article):
        yield f"<{tag}>"
    elif element.get("role") in _SITE_ROLES:
        yield f"<{element.get('role')}>"
    elif tag == "header" and not parent.in_article:
        has_title = any(inner.tag in _HEADINGS for inner in islice(element.iter(), 12))
        yield "<titled header>" if has_title else "<header>"


@lru_cache(maxsize=4096)
def _weight(name: str) -> float:
    """How much text counts under a name: less if the name is that of a part of a site."""
    words = _WORD_BREAK.sub(" ", name).lower().strip()
    if _NOT_A_NAME.search(words):
        return 1
    if _COMMENTS.search(words):
        return _COMMENT_DISCOUNT
    if not name.startswith(("<", "#")) and not _SITE_NAMES.search(words):
        return 1
    return _WRAPPER_DISCOUNT if _WRAPPER.search(words) else _DISCOUNT


def _is_main(element: Element) -> bool:
    """Whether an element says that it holds the page's main content."""
    return element.tag == "main" or element.get("role") == "main"


def _is_apparatus(element: Element) -> bool:
    """Whether a block holds references or notes, which may be longer than the article."""
    if element.tag not in ("div", "section", "ol", "ul"):
        return False
    names = f"{element.get('class', '')} {element.get('role', '')}".split()
    return any(_APPARATUS.match(name.removeprefix("doc-").removeprefix("ltx_")) for name in names)
