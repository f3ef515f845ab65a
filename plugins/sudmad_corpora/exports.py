"""The exports of Label Studio and doccano, read as the spans that each annotator marked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import sudmad_bench as sb
from sudmad_corpora.labelled import set_option
from sudmad_corpora.records import Record, folded_cells


class MarkedSpan(NamedTuple):
    """A labelled stretch of a text. `quote` is its text, if the export has that."""

    start: int
    end: int
    label: str
    quote: str | None = None


class Annotation(NamedTuple):
    """The spans that one person marked in one text. A cancelled annotation has none."""

    record: Record
    annotator: str
    text: str
    spans: list[MarkedSpan]
    is_ground_truth: bool
    is_doccanos: bool


def is_export(records: Sequence[Record], has_authors: bool) -> bool:
    """Return whether a table's labels are spans.

    One that `has_authors` beside its texts must also have a column that one of the two tools adds.
    """
    first = records[0].cells
    if has_authors:
        return bool(first.keys() & {"annotation id", "comments"}) and any(map(_span_cells, records))
    return first.get("label") == [] or any(_task(each) or _span_cells(each) for each in records)


def annotations(
    records: Iterable[Record], span_column: str, text_column: str
) -> Iterator[Annotation]:
    """Yield an export's annotations. The columns are used where the export has them."""
    for record in chain.from_iterable(map(_flattened, records)):
        cells = _span_cells(record)
        if len(cells) > 1 and span_column not in cells:
            raise sb.InputError(
                f"{record} has several kinds of span: {', '.join(cells)}. To choose the one that"
                f" marks the authors, {set_option('author_column')}."
            )
        items = cells.get(span_column) or next(iter(cells.values()), [])
        if _is_set(record, "was cancelled", "skipped"):
            items = []
        strings = [v for k, v in record.cells.items() if isinstance(v, str) and k not in cells]
        yield Annotation(
            record,
            # doccano writes a file for each annotator.
            record.text("annotator") or record.file.stem,
            record.text(text_column) or max(strings, key=len, default=""),
            [span for item in items for span in _spans(item, record)],
            _is_set(record, "ground truth"),
            is_doccanos=not any("start" in item for item in items if isinstance(item, dict)),
        )


def _task(record: Record) -> tuple[dict[str, Any], list[Any]] | None:
    """Return the data, with its id, and the annotations of a task in Label Studio's full JSON."""
    match record.cells:
        case {"data": dict(data), "annotations": list(own)}:
            return data | {"id": record.cells.get("id")}, own
        case {"data": dict(data), "completions": list(own)}:  # Before version 1.0.
            return data | {"id": record.cells.get("id")}, own
        case {"task": {"data": dict(data)} as task, "result": list()}:  # From cloud storage.
            return data | {"id": task.get("id")}, [record.cells]
    return None


def _flattened(record: Record) -> Iterator[Record]:
    """Yield a task in the form of JSON-MIN, with a record an annotation, and others as they are."""
    if not (task := _task(record)):
        yield record
        return
    data = folded_cells({key: cell for key, cell in task[0].items() if not isinstance(cell, list)})
    for annotation in [folded_cells(own) for own in task[1] if isinstance(own, dict)] or [{}]:
        spans = defaultdict(list)
        for result in annotation.get("result", ()):
            match result:
                case {"value": {"start": start} as value} if start is not None:
                    spans[result.get("from_name", "label")].append(value)
        who = annotation.get("completed by")
        facts = {key: annotation.get(key) for key in ("was cancelled", "skipped", "ground truth")}
        facts["annotator"] = who.get("email", who.get("id")) if isinstance(who, dict) else who
        yield record._replace(cells=data | folded_cells(facts | spans))


def _span_cells(record: Record) -> dict[str, list[Any]]:
    """Return the cells that are lists of spans."""
    found = {}
    for column in record.cells:
        match items := record.items(column):
            case [[int(), int(), _] | {"start_offset": _} | {"start": _, "end": _}, *_]:
                found[column] = items
    return found


def _spans(item: Any, record: Record) -> list[MarkedSpan]:
    """Return a span for each label of an exported item."""
    match item:
        case {"start": int(start), "end": int(end), "labels": list(labels)}:
            quote = item["text"] if isinstance(item.get("text"), str) else None
            return [MarkedSpan(start, end, str(label), quote) for label in labels]
        case (
            [int(start), int(end), str(label) | int(label)]
            | {"start_offset": int(start), "end_offset": int(end), "label": str(label) | int(label)}
            | {"start": int(start), "end": int(end), "label": str(label) | int(label)}
        ):
            return [MarkedSpan(start, end, str(label))]
    raise sb.InputError(
        f"{record} has a span that is not two offsets and a label. In Label Studio, use the tags"
        " Text and Labels, and not HyperText or Paragraphs."
    )


def _is_set(record: Record, *columns: str) -> bool:
    """Return whether one of these cells is true."""
    return any(str(record.cells.get(column)).casefold() == "true" for column in columns)
