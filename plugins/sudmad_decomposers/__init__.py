"""The decomposers that ship with sudmad-bench."""

import sudmad_bench as sb


@sb.hookimpl
def sudmad_decomposers() -> list[type[sb.Decomposer]]:
    """Return the class of every bundled method."""
    # Imported here: every method depends on what its package imports as it loads.
    from sudmad_decomposers import trivial
    from sudmad_decomposers.baselines import (
        akiva_koppel,
        aldebei,
        bayes_ad,
        change_point,
        cosine_delta,
        daks_clark,
        koppel,
        rolling,
    )
    from sudmad_decomposers.by_sections import BySections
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
        bayes_ad.ContentWords,
        daks_clark.DaksClark,
        cosine_delta.CosineDelta,
        change_point.ChangePoint,
        change_point.EmbeddingClusters,
        rolling.RollingClassifier,
        BySections,
        TrainedChanges,
        TrainedAuthors,
        trivial.OneAuthor,
        trivial.MiddleCut,
        trivial.EachAlone,
        trivial.Random,
    ]
