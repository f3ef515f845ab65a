"""The built-in corpus loaders."""

import sudmad_bench as sb
from sudmad_corpora.aldebei import Aldebei, AldebeiThreads
from sudmad_corpora.bibles import Osis, PythonBible
from sudmad_corpora.books import Books, CataloguedBooks
from sudmad_corpora.folders import Folders, Lines
from sudmad_corpora.labelled import LabelledTexts
from sudmad_corpora.pan_clustering import PanClustering
from sudmad_corpora.pan_style_change import PanStyleChange
from sudmad_corpora.tables import Table


@sb.hookimpl
def sudmad_corpus_loaders() -> list[type[sb.CorpusLoader]]:
    return [
        Folders,
        Lines,
        Table,
        LabelledTexts,
        Books,
        CataloguedBooks,
        PanStyleChange,
        PanClustering,
        PythonBible,
        Osis,
        Aldebei,
        AldebeiThreads,
    ]
