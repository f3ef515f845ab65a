"""The decomposers that ship with sudmad-bench."""

import sudmad_bench as sb


@sb.hookimpl
def sudmad_decomposers() -> list[type[sb.Decomposer]]:
    # Imported here: every method depends on what its package imports as it loads.
    from sudmad_decomposers import trivial
    from sudmad_decomposers.baselines import (
        akiva_koppel,
        aldebei,
        bayes_ad,
        change_point,
        cosine_delta,
        daks_clark,
        embedding_clusters,
        koppel,
    )
    from sudmad_decomposers.by_sections import BySections
    from sudmad_decomposers.rolling.method import RollingClassifier
    from sudmad_decomposers.sequential_ud import methods
    from sudmad_decomposers.style_hmm.method import StyleHmm
    from sudmad_decomposers.trained.methods import TrainedAuthors, TrainedChanges

    return [
        StyleHmm,
        methods.FirstStageHmm,
        methods.SequentialUD,
        methods.SequentialUDRefined,
        methods.HmmClustering,
        koppel.Koppel2011,
        akiva_koppel.AkivaKoppel2012,
        akiva_koppel.AkivaKoppel2013,
        akiva_koppel.AkivaKoppel2013Synonyms,
        aldebei.Aldebei2015,
        bayes_ad.BayesAD,
        daks_clark.DaksClark,
        cosine_delta.CosineDelta,
        change_point.ChangePoint,
        embedding_clusters.EmbeddingClusters,
        RollingClassifier,
        BySections,
        TrainedChanges,
        TrainedAuthors,
        trivial.OneAuthor,
        trivial.MiddleCut,
        trivial.EachAlone,
        trivial.Random,
    ]


def __getattr__(name: str) -> object:
    """Each method's class, as in `from sudmad_decomposers import StyleHmm`."""
    for method in sudmad_decomposers() if name[0].isupper() else ():
        if method.__name__ == name:
            return method
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
