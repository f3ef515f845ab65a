"""Colours that colour-blind readers can tell apart, each with cues that need no colour at all."""

from dataclasses import dataclass

# Okabe and Ito's palette, with a yellow and a violet that show on both white and black.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#7a55c2")
# These lengths share no factor with the number of colours, so no pair repeats for a long time.
_MARKERS = ("o", "s", "^", "D", "v", "P", "X")
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "----", "||||")
_DASHES = ("-", "--", "-.")


@dataclass(frozen=True)
class Look:
    """How one author or method is drawn. All but the colour are in matplotlib's notation."""

    colour: str
    marker: str
    hatch: str
    dashes: str

    def tint(self, strength: float) -> str:
        """The colour mixed with white: 0 is white and 1 is the colour itself."""
        channels = bytes.fromhex(self.colour[1:])
        return "#" + bytes(round(255 - (255 - value) * strength) for value in channels).hex()

    def wash(self, strength: float) -> str:
        """The colour with some transparency, which suits a light page and a dark one."""
        return f"{self.colour}{round(255 * strength):02x}"


def look(index: int) -> Look:
    """The look of the series numbered `index` from 0. A negative index, for no author, is grey."""
    if index < 0:
        return Look("#8a8f98", "x", "", ":")
    colour, marker, hatch, dashes = (
        options[index % len(options)] for options in (_COLOURS, _MARKERS, _HATCHES, _DASHES)
    )
    return Look(colour, marker, hatch, dashes)
