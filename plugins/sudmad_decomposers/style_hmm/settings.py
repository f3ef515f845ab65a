"""The method's parameters: its limits, and a switch for each part that can be left out."""

from typing import Annotated

from annotated_types import Ge

from sudmad_decomposers.shared.base import WarmedUpDecomposer


class Settings(WarmedUpDecomposer):
    """The parameters of `style-hmm`. Its weights are fitted with every switch on."""

    max_authors: Annotated[int, Ge(1)] | None = None
    """The largest count considered when none is given. By default the text sets the limit."""
    most_blocks: Annotated[int, Ge(20)] = 400
    """The most blocks that a text is cut into. A longer text has longer blocks."""
    most_documents: Annotated[int, Ge(20)] = 800
    """The most documents that are compared one by one. Beyond that, the most alike are pooled."""

    word_pairs: bool = True
    """Whether pairs of adjacent tokens are features, as well as single tokens."""
    discount_bursts: bool = True
    """Whether features that come in bursts, as topic words and names do, count for less."""
    follow_subjects: bool = True
    """Whether the author is likelier to change where the vocabulary does, and to resume it."""
    soften_outliers: bool = True
    """Whether the pull of a few blocks that are unusually alike is limited."""
    quick_turns: bool = True
    """Whether the HMM has a second start, for authors who alternate every few sentences."""
    bundled_backgrounds: bool = True
    """Whether a text that comes with no background is given the nearest of the method's own."""
