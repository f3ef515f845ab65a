"""The catalogue and a loaded corpus, as tables."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from sudmad_bench.corpora.catalogue import CatalogueEntry
from sudmad_bench.corpora.downloads import location
from sudmad_bench.corpora.loading import LoadedCorpus


def catalogue_table(entries: Mapping[str, CatalogueEntry]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "name": name,
            "files": _files(entry),
            "language": entry.language,
            "authors": ", ".join(entry.authors),
            "description": entry.description,
            "licence": entry.licence,
            "citation": entry.citation,
        }
        for name, entry in entries.items()
    )


def corpus_table(corpus: LoadedCorpus) -> pd.DataFrame:
    """A row an author or, for ready-made problems, a row a dataset."""
    ready_made = bool(corpus.parts[0].part)
    members: Counter[str] = Counter()
    sentences: Counter[str] = Counter()
    for part in corpus.parts:
        if ready_made:
            groups = [(part.part.rpartition("/")[0] or corpus.name, part.sentences)]
        else:
            groups = [(document.author, document.sentences) for document in part.documents]
        for group, text in groups:
            members[group] += 1
            sentences[group] += len(text)
    columns = ["dataset", "problems"] if ready_made else ["author", "documents"]
    rows = [(group, members[group], sentences[group]) for group in sorted(members)]
    return pd.DataFrame(rows, columns=[*columns, "sentences"])


def _files(entry: CatalogueEntry) -> str:
    if entry.path:
        return "present" if entry.path.exists() else "missing"
    return "present" if all(location(file).exists() for file in entry.downloads) else "to fetch"
