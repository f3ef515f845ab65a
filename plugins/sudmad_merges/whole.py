"""Merges that keep every document in one piece."""

import numpy as np

import sudmad_bench as sb


class Documents(sb.MergeStrategy):
    """Whole documents in random order, with their boundaries known: the clustering task."""

    name = "documents"

    def merge(self, corpus: sb.Corpus, rng: np.random.Generator) -> sb.Layout:
        if len(corpus.documents) == len(corpus.authors) and corpus.unit == "sentences":
            raise sb.InputError(
                "The merge 'documents' needs an author with at least two documents, but each has "
                "one. Divide the texts into documents, or choose a merge of sentences."
            )
        place = rng.permutation(len(corpus.documents))
        order = np.argsort(place[corpus.document_of_sentence], kind="stable")
        return sb.Layout(order, unit="documents")


class Natural(sb.MergeStrategy):
    """The text in its own order, for real collaborations and ready-made problems."""

    name = "natural"
    sections: bool = True
    """Whether methods are shown the sections and paragraphs, where the corpus has them."""

    def merge(self, corpus: sb.Corpus, rng: np.random.Generator) -> sb.Layout:
        return sb.Layout(np.arange(len(corpus.sentences)), corpus.unit, self.sections)
