"""The built-in corpus loaders."""

import sudmad_bench as sb
from sudmad_corpora.books import Books, CataloguedBooks
from sudmad_corpora.editions import Aozora, ParlaMint, Prose
from sudmad_corpora.folders import Folders, Lines
from sudmad_corpora.pan import PanClustering, PanStyleChange
from sudmad_corpora.published import Aldebei, AldebeiThreads, Osis, PythonBible
from sudmad_corpora.tables import LabelledTexts, Table


@sb.hookimpl
def sudmad_corpus_loaders() -> list[type[sb.CorpusLoader]]:
    """Return the built-in corpus loaders."""
    return [
        Folders,
        Lines,
        Table,
        LabelledTexts,
        Books,
        CataloguedBooks,
        Prose,
        Aozora,
        ParlaMint,
        PanStyleChange,
        PanClustering,
        PythonBible,
        Osis,
        Aldebei,
        AldebeiThreads,
    ]
