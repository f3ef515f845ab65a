"""Holding the divisions of a text to the passages whose writers are known."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import in_order, members_of, memberships
from sudmad_decomposers.shared.mixture import unit_rows
from sudmad_decomposers.style_hmm.blocked import BlockedText


@dataclass(frozen=True, eq=False)
class KnownPassages:
    """Whose each sentence is known to be, what share of each block, and how near each block is.

    Each has a column a writer.
    """

    sentences: Floats
    blocks: Floats
    nearness: Floats

    @classmethod
    def of(cls, known: tuple[str | None, ...], blocked: BlockedText) -> "KnownPassages":
        """Count a problem's known sentences by block."""
        names = np.array([*dict.fromkeys(filter(None, known))], dtype=object)
        whose = (np.array(known, dtype=object)[:, None] == names).astype(float)
        shares = members_of(blocked.blocks) @ whose / np.bincount(blocked.blocks)[:, None]
        return cls(whose, shares, blocked.views.habits @ unit_rows(shares.T).T)

    @property
    def n_writers(self) -> int:
        """The number of writers who have a known passage."""
        return self.blocks.shape[1]

    def groups(self, labels: Labels) -> Floats:
        """Return a row a writer, with 1 for the group of a division that is paired with them."""
        held = self.blocks.T @ memberships(labels)
        paired = np.zeros_like(held)
        paired[linear_sum_assignment(held, maximize=True)] = 1
        return paired

    def corrected(self, labels: Labels) -> Labels:
        """Return a division with each block that is mostly known in its writer's group."""
        votes = self.blocks @ self.groups(labels)
        return in_order(np.where(votes.max(axis=1) > 0.5, votes.argmax(axis=1), labels))
