"""The statistics by which the network judges a division of a text's blocks."""

from typing import Any

import numpy as np

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of, memberships
from sudmad_decomposers.shared.mixture import unit_rows
from sudmad_decomposers.style_hmm.background import WINDOW
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.network import Statistics
from sudmad_decomposers.style_hmm.samples import Samples
from sudmad_decomposers.style_hmm.search import separation
from sudmad_decomposers.style_hmm.similarity import cosines
from sudmad_decomposers.style_hmm.windows import REACH

_FAR = 1.5
"""Blocks are far apart if they are in different sections, or this many windows apart."""
_RIDGE = 0.3
_DENSE_GROUPS = 16


class Describer:
    """Describes the divisions of one text. A statistic that does not apply is left out.

    Most statistics are sums of some matrix over each two groups of blocks. A mean cosine is given
    for blocks of one window, since the cosine of two blocks grows with the root of each one's size.
    """

    def __init__(self, blocked: BlockedText, samples: Samples | None) -> None:
        self._blocked, self._samples, views = blocked, samples, blocked.views
        windows, sections = blocked.lengths / WINDOW, blocked.sections
        middles = windows.cumsum() - windows / 2
        far = (sections != sections[:, None]) | (abs(middles - middles[:, None]) > _FAR)
        self._windows = np.minimum(windows, _FAR)
        roots, absolute = np.sqrt(np.outer(self._windows, self._windows)), cosines(views.products)
        matrices = {
            "precision": views.style.precision(_RIDGE),
            "subject": views.subject * roots,
            "products": views.products / np.trace(views.products).clip(1e-9),
        }
        for name, matrix in {"pairs": roots, "habits": views.habits, "absolute": absolute}.items():
            matrices |= {name: matrix * roots, f"far {name}": matrix * roots * far}
        self._names, self._matrices = list(matrices), np.array([*matrices.values()], np.float32)
        self._subject_noise = np.median(np.abs(views.subject)) * np.sqrt(len(blocked)) * 3 + 1e-6
        points = unit_rows(views.style.points(len(blocked)))
        self._cosines = (points @ points.T * far).astype(np.float32), far.astype(np.float32)
        self._neighbours = np.where(far, views.style.matrix, -np.inf).argmax(axis=1)
        self._of_text: dict[str, Any] = {
            "is ordered": blocked.text.ordered,
            "has sections": sections[-1] > 0,
            "has samples": samples is not None,
            "log sections": np.log1p(sections[-1]),
            "log tokens": np.log(blocked.lengths.sum()),
            "style eigenvalue": views.style.lead,
            "style skewness": np.mean(
                (views.style.matrix / (views.style.matrix.std() + 1e-9)) ** 3
            ),
        } | blocked.describe_background()
        if blocked.background and far.any():
            nearest = np.where(far, absolute / roots, -np.inf).max(axis=1)[far.any(axis=1)]
            mean = matrices["far absolute"].sum() / matrices["far pairs"].sum()
            self._of_text |= {"mean cosine": mean, "nearest cosine": nearest.mean()}

    def describe(self, divisions: Labels) -> Statistics:
        """Return the statistics of these divisions, which all have the same number of groups."""
        members, sums = memberships(divisions), self._group_sums(divisions)
        found = self._of_text | self._shape(members) | self._within_groups(sums)
        found |= self._company(divisions, members)
        if members.shape[-1] > 1:
            found |= self._separation(members, sums) | self._between_groups(sums)
            found |= self._changes(divisions) if self._blocked.text.ordered else {}
            found |= self._samples.describe_divisions(members) if self._samples else {}
        return {name: np.broadcast_to(value, len(divisions)) for name, value in found.items()}

    def _group_sums(self, divisions: Labels) -> dict[str, Floats]:
        """Return each matrix as `[division, g, h]`: its sum over the blocks of groups g and h."""
        if divisions.max() >= _DENSE_GROUPS:
            groups = list(map(members_of, divisions))
            sums = np.array([[z @ (z @ matrix).T for z in groups] for matrix in self._matrices])
        else:
            members = memberships(divisions).astype(np.float32).swapaxes(1, 2)
            rows = members.reshape(-1, members.shape[-1]) @ self._matrices
            sums = rows.reshape(-1, *members.shape) @ members.swapaxes(1, 2)
        return dict(zip(self._names, sums.astype(float), strict=True))

    def _shape(self, members: Floats) -> Statistics:
        """Describe the number of groups and their sizes."""
        count, n_sections = members.shape[-1], self._blocked.sections[-1] + 1
        shares = self._blocked.lengths @ members / self._blocked.lengths.sum()
        return {
            "is whole": count == 1,
            "is in two": count == 2,
            "log groups": np.log(count),
            "groups a section": min(1.5, count / n_sections) * (n_sections > 1),
            "log smallest share": np.log(shares.min(axis=1)),
            "largest share": shares.max(axis=1),
            "smallness": 1 / (self._blocked.sizes @ members).min(axis=1).clip(0.2),
        }

    def _within_groups(self, sums: dict[str, Floats]) -> Statistics:
        """Describe how alike the blocks of a group are, by the background."""
        far_pairs = _traces(sums["far pairs"])
        found = {
            "log far pairs": np.log(far_pairs + 0.1),
            "far share": far_pairs / (sums["far pairs"].sum(axis=(1, 2)) + 0.01),
        }
        if self._blocked.background:
            found["far cosine within"] = _mean_within(sums, "absolute")
        return found

    def _company(self, divisions: Labels, members: Floats) -> Statistics:
        """Describe how well each block fits, in style, with the far blocks of its own group."""
        totals, numbers = (
            ((matrix @ members.astype(np.float32)) * members).sum(axis=2)
            for matrix in self._cosines
        )
        shortfall = self._cosines[0].max(axis=1) - totals / np.maximum(numbers, 1)
        found = {
            "alone": (numbers == 0).mean(axis=1),
            "looseness": (shortfall * (numbers > 0)).mean(axis=1),
        }
        if members.shape[-1] > 1:
            found["neighbours parted"] = (divisions != divisions[:, self._neighbours]).mean(axis=1)
        return found

    def _separation(self, members: Floats, sums: dict[str, Floats]) -> Statistics:
        """Describe how cleanly the groups stand apart in style, and how far in subject."""
        sizes, count = self._blocked.sizes @ members, members.shape[-1]
        left = np.linalg.slogdet(np.eye(count) + sums["precision"])[1]
        spread = (_diagonals(sums["subject"]) / (self._windows @ members)).sum(axis=1).clip(0)
        return {
            "style gain": (np.log1p(sizes).sum(axis=1) - left) / (count - 1),
            "style separation": separation(sums["precision"], sizes).min(axis=1),
            "subject variance": np.log1p(spread / self._subject_noise / (count - 1)),
        }

    def _between_groups(self, sums: dict[str, Floats]) -> Statistics:
        """Describe how alike the groups are, and how much more alike each is within."""
        one, other = np.triu_indices(sums["pairs"].shape[-1], 1)
        pairs, habits, absolute = (
            sums[name][:, one, other] for name in ("pairs", "habits", "absolute")
        )
        between, mean = habits / pairs, habits.sum(axis=1) / pairs.sum(axis=1)
        far_pairs = _diagonals(sums["far pairs"])
        pooled = np.where(far_pairs.max(axis=1) > 0.05, _mean_within(sums, "habits"), mean)
        within = (_diagonals(sums["far habits"]) + pooled[:, None] / 2) / (far_pairs + 1 / 2)
        found = {
            "closest habits": between.max(axis=1),
            "far contrast": pooled - mean,
            "least contrast": (np.minimum(within[:, one], within[:, other]) - between).min(axis=1),
        }
        if self._blocked.background:
            whole = cosines(sums["products"])[:, one, other]
            found["closest cosine between"] = (absolute / pairs).max(axis=1)
            found["closest group cosine"] = whole.max(axis=1)
            found["mean group cosine"] = whole.mean(axis=1)
        return found

    def _changes(self, divisions: Labels) -> Statistics:
        """Describe how often and where the author changes, and whether subjects then resume."""
        prior, size, count = self._blocked.prior, divisions.shape[1], divisions.max() + 1
        changed = np.diff(divisions) != 0
        changes, costs = changed.sum(axis=1), prior.costs(divisions, prior.table(count))
        inside = (changed & ~prior.opens_section[1:]).sum(axis=1) * prior.opens_section.any()
        found = {
            "log turns": np.log(changes / (count - 1)),
            "cost within sections": costs[0] / size,
            "cost at sections": costs[1] / size,
            "share within sections": inside / changes,
        }
        if self._blocked.text.settings.follow_subjects:
            resumed = _resumption(self._blocked.views.subject, divisions)
            found["resumption"] = resumed / np.sqrt(size)
            found["resumption a change"] = resumed.clip(0) / (changes + 1)
        return found


def _resumption(subjects: Floats, divisions: Labels) -> Floats:
    """Return how much better the subjects run on when each group's blocks are read on their own."""
    order = divisions.argsort(axis=1, kind="stable")
    grouped, total = np.sort(divisions, axis=1), np.zeros(len(divisions))
    for lag in range(1, min(REACH + 1, len(subjects))):
        earlier, later = order[:, :-lag], order[:, lag:]
        joined = (grouped[:, :-lag] == grouped[:, lag:]) & (later - earlier > lag)
        parted = divisions[:, :-lag] != divisions[:, lag:]
        gained = (subjects[earlier, later] * joined).sum(axis=1)
        total += (gained - parted @ np.diag(subjects, lag)) / lag
    return total / (np.diag(subjects, 1).std() + np.abs(subjects).mean() / 10 + 1e-9)


def _mean_within(sums: dict[str, Floats], name: str) -> Floats:
    """Return a cosine's mean over the far pairs of blocks that share a group."""
    return _traces(sums[f"far {name}"]) / (_traces(sums["far pairs"]) + 0.01)


def _diagonals(matrices: Floats) -> Floats:
    """Return the diagonal of each matrix."""
    return np.einsum("dgg->dg", matrices)


def _traces(matrices: Floats) -> Floats:
    """Return the trace of each matrix."""
    return np.einsum("dgg->d", matrices)
