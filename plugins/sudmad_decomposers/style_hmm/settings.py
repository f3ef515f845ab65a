"""The method's parameters, which its steps read."""

from typing import Annotated

from annotated_types import Ge

from sudmad_decomposers.shared.rehearsal import Rehearsed


class Settings(Rehearsed):
    """The parameters of `style-hmm`."""

    max_authors: Annotated[int, Ge(1)] = 8
    """The largest count considered when none is given."""
    starts: Annotated[int, Ge(1)] = 48
    """Random starts of each search over blocks."""
    neighbourhood: Annotated[int, Ge(0)] = 10
    """Sentences on each side that are left out of a sentence's own score; fewer in short texts."""
    word_pairs: bool = True
    """Whether pairs of adjacent tokens are features, as well as single tokens."""
    discount_bursts: bool = True
    """Whether features that come in bursts, as topic words and names do, count for less."""
    follow_subjects: bool = True
    """Whether the author is likelier to change where the vocabulary does."""
    discount_drift: bool = True
    """Whether the search discounts the likeness that blocks owe to being near each other."""
    discount_repeats: bool = True
    """Whether the search counts a sentence that is said many times about once."""
    soften_outliers: bool = True
    """Whether the search limits the pull of pairs of blocks that are unusually alike."""
    prefer_clean: bool = True
    """Whether the search prefers a split with a clear gap to one that explains more variance."""
    quick_turns: bool = True
    """Whether a second search, on small blocks, looks for authors who alternate quickly."""

    average_splits: bool = True
    """Whether a short text's labelling starts from an average of the good splits, not the best."""
    learn_temper: bool = True
    """Whether the weight of a sentence's evidence is measured on the text, and not fixed."""
