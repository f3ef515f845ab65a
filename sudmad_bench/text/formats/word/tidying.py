"""Rearranging a Word document's tree, so that each element's role shows in the element itself."""

from collections.abc import Sequence
from itertools import takewhile

from lxml import etree

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.office import kind_of_field
from sudmad_bench.text.trees import Element, attribute, local_name

FIELD_KIND = "field-kind"
"""The attribute that says what a text is, where a field shows that it is not prose."""


def attach_notes(document: Element, notes: Sequence[Element]) -> None:
    """Put each note and comment where the text refers to it, or else at the end."""
    waiting = {(f"{local_name(note.tag)}Reference", attribute(note, "id")): note for note in notes}
    marks = document.iter("{*}footnoteReference", "{*}endnoteReference", "{*}commentReference")
    for mark in list(marks):
        if (note := waiting.pop((local_name(mark.tag), attribute(mark, "id")), None)) is not None:
            mark.append(note)
    document.extend(waiting.values())


def mark_fields(document: Element) -> None:
    """Mark the text that citation, bibliography and contents fields show.

    A field runs between two marks, which may be in different paragraphs. One with no end is prose.
    """
    texts: list[Element] = []
    opened: list[tuple[int, list[str]]] = []
    for element in document.iter("{*}fldChar", "{*}instrText", "{*}t"):
        name = local_name(element.tag)
        if name == "fldChar" and attribute(element, "fldCharType") == "begin":
            opened.append((len(texts), []))
        elif not opened:
            continue
        elif name == "t":
            texts.append(element)
        elif name == "instrText":
            opened[-1][1].append(element.text or "")
        elif attribute(element, "fldCharType") == "end":
            first, code = opened.pop()
            if kind := kind_of_field("".join(code)):
                shown = texts[first:]
                whole = "".join(text.text or "" for text in shown)
                for text in shown:
                    text.set(FIELD_KIND, kind)
                    if kind is NonProse.CITATIONS:  # It is judged whole.
                        text.text = whole if text is shown[0] else None
                del texts[first:]


def join_paragraphs(document: Element) -> None:
    """Make each drop capital, and each paragraph whose mark is deleted, the start of the next."""
    ending = []
    for mark in document.iter("{*}del", "{*}moveFrom", "{*}framePr"):
        is_frame = local_name(mark.tag) == "framePr"
        if is_frame and attribute(mark, "dropCap") not in ("drop", "margin"):
            continue
        ancestors = mark.iterancestors()
        for name in ("pPr", "p") if is_frame else ("rPr", "pPr", "p"):
            if (holder := next(ancestors, None)) is None or local_name(holder.tag) != name:
                break
        else:
            ending.append(holder)
    for paragraph in dict.fromkeys(reversed(ending)):
        following = next(paragraph.itersiblings("{*}p", "{*}tbl"), None)
        if following is not None and local_name(following.tag) == "p":
            paragraph.tag = "joined"
            following.insert(0, paragraph)


def move_frames_aside(document: Element) -> None:
    """Rejoin a paragraph that framed ones interrupt in mid-sentence, with those as text boxes."""
    holders = (frame.getparent().getparent() for frame in document.iterfind(".//{*}pPr/{*}framePr"))
    framed = dict.fromkeys(holder for holder in holders if holder is not None)
    for first in framed:
        before = first.getprevious()
        if before is None or before in framed or local_name(before.tag) != "p":
            continue
        frames = [first, *takewhile(framed.__contains__, first.itersiblings())]
        after = frames[-1].getnext()
        if after is None or local_name(after.tag) != "p":
            continue
        last = next(before.iterchildren("{*}r", reversed=True), None)
        ending = "" if last is None else last.findtext("{*}t", "").rstrip()
        opening = next(after.itertext("{*}t", with_tail=False), "").lstrip()
        if (ending[-1:].isalpha() or ending.endswith(",")) and opening[:1].islower():
            etree.SubElement(before, "t").text = " "
            etree.SubElement(before, "txbxContent").extend(frames)
            before.extend([child for child in after if local_name(child.tag) != "pPr"])
            after.getparent().remove(after)
