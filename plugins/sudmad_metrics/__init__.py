"""The built-in metrics. Leaving a unit unassigned never scores better than labelling it."""

import sudmad_bench as sb
from sudmad_metrics.agreement import (
    AdjustedRand,
    AuthorCountError,
    BCubedF,
    Coverage,
    MatchingAccuracy,
    Nmi,
    Purity,
)
from sudmad_metrics.changes import ChangeF1, WindowDiff
from sudmad_metrics.guests import GuestF1, GuestScore, WronglyDivided
from sudmad_metrics.names import CohenKappa, NamingAccuracy, OutsiderShare, WronglyNamed
from sudmad_metrics.verdicts import CollaborationsFound, FalseAlarms, SeveralAuc, SeveralBrier


@sb.hookimpl
def sudmad_metrics() -> list[type[sb.Metric]]:
    """Return the built-in metrics."""
    return [
        Purity,
        MatchingAccuracy,
        AdjustedRand,
        Nmi,
        BCubedF,
        WindowDiff,
        ChangeF1,
        AuthorCountError,
        Coverage,
        GuestF1,
        GuestScore,
        WronglyDivided,
        CollaborationsFound,
        FalseAlarms,
        SeveralBrier,
        SeveralAuc,
        NamingAccuracy,
        WronglyNamed,
        OutsiderShare,
        CohenKappa,
    ]
