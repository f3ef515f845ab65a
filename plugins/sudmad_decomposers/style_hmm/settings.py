"""The method's parameters: its limits, a switch for each part, and the constants chosen by hand.

A grid can sweep any of them. The fitted weights belong to the defaults, and
benchmarks/style_hmm_fit.py fits them for other values.
"""

from typing import Annotated

from annotated_types import Ge, Gt, Interval

from sudmad_decomposers.shared.base import WarmedUpDecomposer

Positive = Annotated[float, Gt(0)]
Power = Annotated[float, Interval(ge=0, le=20)]


class Settings(WarmedUpDecomposer):
    """The parameters of `style-hmm`."""

    max_authors: Annotated[int, Ge(1)] | None = None
    """The largest count considered when none is given. By default the text sets the limit."""
    starts: Annotated[int, Ge(1)] = 48
    """The search's effort. Every 12 add a direction along which it tries to split a group."""
    neighbourhood: Annotated[int, Ge(0)] = 10
    """Sentences on each side that are left out of a sentence's own score; fewer in short texts."""

    word_pairs: bool = True
    """Whether pairs of adjacent tokens are features, as well as single tokens."""
    discount_bursts: bool = True
    """Whether features that come in bursts, as topic words and names do, count for less."""
    follow_subjects: bool = True
    """Whether the author is likelier to change where the vocabulary does, and to resume it."""
    discount_repeats: bool = True
    """Whether the search counts a sentence that is said many times about once."""
    soften_outliers: bool = True
    """Whether the search limits the pull of pairs of blocks that are unusually alike."""
    prefer_clean: bool = True
    """Whether a division with a clear gap is preferred to one that explains more variance."""
    quick_turns: bool = True
    """Whether a second search, on small blocks, looks for authors who alternate quickly."""
    average_splits: bool = True
    """Whether a sentence's confidence falls where the good divisions disagree about it."""
    learn_temper: bool = True
    """Whether the weight of a sentence's evidence is measured on the text, and not fixed."""
    english_background: bool = True
    """Whether English text that comes with no background is given the bundled one."""

    block_scale: Positive = 1.3
    """A block has at least this many marks, times the square root of the text's."""
    block_limit: Positive = 900.0
    """The marks beyond which blocks grow no longer."""
    most_blocks: Annotated[int, Ge(20)] = 480
    """The blocks that are searched. A text with more is sampled."""
    most_documents: Annotated[int, Ge(20)] = 800
    """The documents that are searched. A collection with more is sampled."""
    inside_paragraph: Annotated[float, Interval(gt=0, le=1)] = 0.1
    """How likely a change of author is inside a paragraph, against one at its start."""
    subject_rate: Annotated[float, Interval(gt=0, le=1)] = 0.03
    """The prior odds that a sentence begins a new subject."""
    burst_span: Annotated[int, Ge(2)] = 30
    """The sentences within which a mark's uses make one burst; fewer in short texts."""
    burst_power: Power = 4.0
    """How hard the search discounts a mark that comes in bursts."""
    common_marks: Annotated[int, Ge(1)] = 300
    """The rank of the mark that has half weight in the view of common marks."""
    knee: Positive = 2.0
    """The multiple of the typical likeness beyond which likeness is softened."""
    search_ridge: Positive = 1.0
    """Noise added to the blocks for the search. More favours large differences over clean ones."""
    judging_ridge: Positive = 0.3
    """The same, for weighing the divisions that the search finds."""
    label_power: Power = 1.5
    """How hard the labelling discounts a mark that comes in bursts."""
    label_smoothing: Annotated[float, Ge(0.01)] = 0.7
    """Added to each author's count of each mark in the labelling."""
    usual_temper: Annotated[float, Interval(gt=0, le=1)] = 0.16
    """The weight of a sentence's evidence, so far as it is not measured on the text."""
    label_rounds: Annotated[int, Ge(1)] = 3
    """The most rounds of EM over the sentences."""
    anchor: Annotated[float, Ge(0)] = 3.0
    """The log odds by which a block holds its sentences to the division's label."""
    clear_separation: float = 1.6
    """Quick turns are sought only if some two groups are less far apart than this."""
    quick_turn_gain: Positive = 3.0
    """They must gain this many times as much likelihood as the labelling that they replace."""
    document_temper: Positive = 4.0
    """A document's log odds are its margin times this, times the root of their number."""
    sample_weight: Annotated[float, Ge(0)] = 1.4
    """The weight of the names' log odds in choosing a division and a count."""
    sample_verdict_weight: Annotated[float, Ge(0)] = 0.5
    """Their weight in the verdict, which is less since the division was chosen to suit them."""
    deciding_odds: Annotated[float, Gt(1)] = 3.0
    """The odds, either way, that a verdict needs."""
    short_text: Annotated[float, Ge(0)] = 1000.0
    """The number of tokens at which the evidence on the verdict has half its weight."""
