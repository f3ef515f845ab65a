"""The prior on where, and how often, the author changes from block to block."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from sudmad_bench.model import Indices, Labels
from sudmad_decomposers.shared.base import Floats, Mask
from sudmad_decomposers.style_hmm.text import Text

_BREAK_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class ChangePrior:
    """A prior with one unknown rate of changes at section starts, and another within sections.

    `opens_section` says which blocks start a section. A change before any other block has a
    `surcharge`, −log(p / mean p), where p is the chance of a new subject there, with a floor.
    """

    opens_section: Mask
    surcharge: Floats

    @classmethod
    def of(cls, text: Text, starts: Indices) -> "ChangePrior":
        """Return the prior for the blocks that begin at the sentences `starts`."""
        opens_section = text.opens_section[starts]
        proneness = text.breaks[starts] + _BREAK_FLOOR
        return cls(opens_section, np.where(opens_section, 0, -np.log(proneness / proneness.mean())))

    def table(self, n_groups: int) -> Floats:
        """Return the cost of m given changes: `[0, m]` within sections, `[1, m]` at their starts.

        With n places, a Beta(a, b) rate and k groups, any of which may follow another,

            cost = m log(k − 1) − log(B(m + a, n − m + b) / B(a, b)).
        """
        n_openings = int(self.opens_section.sum())
        n_others = len(self.opens_section) - 1 - n_openings
        # A book with sections seldom changes hands within one.
        away = (0.5, n_others / 2 + 1) if n_openings else (1, 4)
        rows = []
        for places, (changed, kept) in ((n_others, away), (n_openings, (1, 1))):
            made = np.minimum(np.arange(len(self.opens_section) + 3), places)
            chance = betaln(made + changed, places - made + kept) - betaln(changed, kept)
            rows.append(made * np.log(max(1, n_groups - 1)) - chance)
        return np.array(rows)

    def costs(self, divisions: Labels, table: Floats) -> tuple[Floats, Floats]:
        """Return the cost of each division's changes within sections, and at section starts."""
        changed, opens_section = np.diff(divisions) != 0, self.opens_section[1:]
        away = table[0, (changed & ~opens_section).sum(axis=-1)] + changed @ self.surcharge[1:]
        return away, table[1, (changed & opens_section).sum(axis=-1)]
