"""The prior on where, and how often, the author changes from block to block."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.blocks import Blocks
from sudmad_decomposers.style_hmm.text import Flags, Text

_BREAK_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class ChangePrior:
    """Changes come at one unknown rate at `joints`, and at another elsewhere.

    A joint is the start of a section, or of a sampled run of blocks. A change before any other
    block has a `surcharge`, which is low where the subject changes too.
    """

    joints: Flags
    surcharge: Floats

    @classmethod
    def of(cls, text: Text, blocks: Blocks) -> "ChangePrior":
        joints = text.opens_section[blocks.starts] | blocks.after_gap
        proneness = text.breaks[blocks.starts] + _BREAK_FLOOR
        return cls(joints, np.where(joints, 0, -np.log(proneness / proneness.mean())))

    def table(self, n_groups: int) -> Floats:
        """`[joint, m]`: minus the log probability of m given changes, off joints or at them."""
        n_joints = int(self.joints.sum())
        n_others = len(self.joints) - 1 - n_joints
        # A book with sections seldom changes hands within one.
        away = (0.5, n_others / 2 + 1) if n_joints else (1, 4)
        rows = []
        for places, (changed, kept) in ((n_others, away), (n_joints, (1, 1))):
            made = np.minimum(np.arange(len(self.joints) + 3), places)
            chance = betaln(made + changed, places - made + kept) - betaln(changed, kept)
            rows.append(made * np.log(max(1, n_groups - 1)) - chance)
        return np.array(rows)

    def costs(self, divisions: Labels, table: Floats) -> tuple[Floats, Floats]:
        """For each row of labels, the cost of its changes off joints, and of those at them."""
        changed, joints = np.diff(divisions) != 0, self.joints[1:]
        away = table[0, (changed & ~joints).sum(axis=-1)] + changed @ self.surcharge[1:]
        return away, table[1, (changed & joints).sum(axis=-1)]
