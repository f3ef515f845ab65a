"""A text's divisions and the measurements that they are judged by. No fitted weight enters here."""

import numpy as np

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import memberships
from sudmad_decomposers.style_hmm.background import Background
from sudmad_decomposers.style_hmm.blocks import choose_blocks
from sudmad_decomposers.style_hmm.changes import ChangePrior
from sudmad_decomposers.style_hmm.climbing import gain, group_sums
from sudmad_decomposers.style_hmm.likeness import Likeness, compare_blocks
from sudmad_decomposers.style_hmm.search import Search, pair_distances, separation
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text
from sudmad_decomposers.style_hmm.windows import REACH

Measures = dict[str, Floats]
"""A name, and its value for each of several things that are compared."""

_WORTH_WEIGHING = 0.1
_FAINT_LEAD = 0.7  # Below this, a text varies little more than shuffled sentences do.


class Study:
    def __init__(
        self, text: Text, n_authors: int, background: Background | None, settings: Settings
    ) -> None:
        self.text, self.settings, self.ordered = text, settings, text.documents is None
        self.blocks = choose_blocks(text, n_authors, settings)
        self.views = compare_blocks(text, self.blocks, background, settings)
        self.sizes = self.views.style.sizes
        self.prior = ChangePrior.of(text, self.blocks)
        self.search = Search(self.views, self.prior, self.ordered, settings)
        self.has_sections = self.ordered and bool(text.opens_section.any())
        self._precisions: dict[Likeness, Floats] = {}

    def precision(self, view: Likeness) -> Floats:
        if view not in self._precisions:
            self._precisions[view] = view.precision(self.settings.judging_ridge)
        return self._precisions[view]

    def divisions(self, count: int) -> Labels:
        """Those that the search found, less any that explain next to nothing beside the best."""
        found = self.search.divisions(count)
        gains = self._gain(self.views.style, memberships(found))
        return found[gains >= min(gains.max(), _WORTH_WEIGHING * gains.max())]

    def of_divisions(self, divisions: Labels) -> Measures:
        """What tells authors from subjects, voices and periods, among divisions of one count."""
        views, members = self.views, memberships(divisions)
        style, common = self._gain(views.style, members), self._gain(views.common, members)
        measures = {
            "common gain": common,
            "relative common gain": relative(common),
            "relative background gain": relative(self._gain(views.background, members)),
            "subject contrast": self._contrast(views.subject, members),
            "subject gap": self._least_gap(views.subject, divisions),
            "smallness": 1 / (self.sizes @ members).min(axis=1).clip(0.2),
        }
        if not self.ordered:
            widths = [silhouette(views.style.wide, labels) for labels in divisions]
            return measures | {"silhouette": np.array(widths)}
        cost = self.prior.costs(divisions, self.prior.table(members.shape[-1]))[0] / len(self.sizes)
        resumed = self._resumption(divisions) * self.settings.follow_subjects
        return measures | {
            "change cost": cost,
            "relative change cost": cost / (max(style.max(), 0) + 0.05),
            "resumption": resumed / np.sqrt(len(self.sizes)),
            "resumption a change": resumed.clip(0) / (np.count_nonzero(np.diff(divisions), 1) + 1),
        }

    def of_pairs(self, labels: Labels) -> Measures:
        """Whether each two groups are two authors, in the order of `np.triu_indices`."""
        views, members = self.views, memberships(labels)
        one, other = np.triu_indices(members.shape[1], 1)
        apart = separation(self.precision(views.common), self.sizes, labels)
        shared = {"constant": 1.0}
        measures = {"common separation": apart}
        if self.ordered:
            low, high = np.sort([labels[:-1], labels[1:]], axis=0)
            changed = (low == one[:, None]) & (high == other[:, None])
            within = (changed & ~self.prior.joints[1:]).sum(axis=1) * self.has_sections
            finer = [
                separation(self.precision(views.habits), self.sizes, division).mean()
                for division in self.search.finer()
            ]
            # A strong leading direction is mostly a change of voice, and many authors show as a
            # text that divides cleanly in several ways.
            shared |= {
                "has sections": self.has_sections,
                "leading direction": max(views.habits.lead, _FAINT_LEAD),
                "any direction": min(views.style.lead, _FAINT_LEAD),
                "finer separation": float(np.mean(finer)),
                "silhouette": silhouette(views.common.narrow, labels),
            }
            measures |= {
                "subject distance": self._standard_distances(views.subject, members),
                "background distance": self._standard_distances(views.background, members),
                "turns": np.log1p(changed.sum(axis=1)),
                "within sections": within / (changed.sum(axis=1) + 1),
            }
        else:
            # Many authors have no one clean split, but each document has a few that are like it.
            shared |= {
                "common gain": self._gain(views.common, members[None])[0] / labels.max(),
                "habit gain": self._gain(views.habits, members[None])[0] / labels.max(),
                "nearest neighbour": np.log(views.common.matrix.max(axis=1).mean().clip(1e-3)),
                "skewness": views.style.skewness,
            }
        return measures | {name: np.full(len(one), float(value)) for name, value in shared.items()}

    def of_groups(self, labels: Labels) -> dict[str, float]:
        """How well documents sit in their groups."""
        views = self.views
        return {
            "silhouette": silhouette(views.style.wide, labels),
            "habit silhouette": silhouette(views.habits.wide, labels),
            "narrow habit silhouette": silhouette(views.habits.narrow, labels),
            "narrow common silhouette": silhouette(views.common.narrow, labels),
        }

    def _gain(self, view: Likeness | None, members: Floats) -> Floats:
        if view is None:
            return np.zeros(len(members))
        return gain(self.precision(view), self.sizes, members)

    def _least_gap(self, view: Likeness, divisions: Labels) -> Floats:
        """The log of the squared Mahalanobis distance between each division's closest groups."""
        gaps = []
        for labels in divisions:
            apart = np.expm1(separation(self.precision(view), self.sizes, labels)).clip(0)
            scale = pair_distances(np.diag(len(labels) / np.bincount(labels, self.sizes)))
            gaps.append(np.log1p(apart * scale).min())
        return np.array(gaps)

    def _weighted(self, members: Floats) -> Floats:
        return members * np.sqrt(self.sizes)[:, None]

    def _distances(self, matrix: Floats, members: Floats) -> Floats:
        """Between the groups' means, squared."""
        means = self._weighted(members) / (self.sizes @ members)[..., None, :]
        return pair_distances(group_sums(matrix, means))

    def _standard_distances(self, view: Likeness | None, members: Floats) -> Floats:
        """The log of each distance, over the spread of the likeness that is left within groups."""
        if view is None:
            return np.zeros(len(pair_distances(members.T @ members)))
        weighted = self._weighted(members)
        means = weighted / (self.sizes @ members)
        left = view.matrix - weighted @ (means.T @ view.matrix)
        left -= (left @ means) @ weighted.T
        np.fill_diagonal(left, 0)
        distances = np.maximum(self._distances(view.matrix, members), 0)
        return np.log(np.minimum(distances / (left.std() + 1e-9), 1e3) + 0.1)

    def _contrast(self, view: Likeness, members: Floats) -> Floats:
        """The variance between groups, clean or not."""
        within = np.einsum("dgg->dg", group_sums(view.matrix, self._weighted(members)))
        between = np.maximum((within / (self.sizes @ members)).sum(axis=1), 0)
        return np.log1p(between / view.noise / (members.shape[-1] - 1))

    def _resumption(self, divisions: Labels) -> Floats:
        """How much better the subjects run on when each group's blocks are read on their own."""
        subjects = self.views.subject.matrix
        order = divisions.argsort(axis=1, kind="stable")
        grouped, total = np.sort(divisions, axis=1), np.zeros(len(divisions))
        for lag in range(1, min(REACH + 1, len(subjects))):
            earlier, later = order[:, :-lag], order[:, lag:]
            joined = (grouped[:, :-lag] == grouped[:, lag:]) & (later - earlier > lag)
            parted = divisions[:, :-lag] != divisions[:, lag:]
            gained = (subjects[earlier, later] * joined).sum(axis=1)
            total += (gained - parted @ np.diag(subjects, lag)) / lag
        return total / (np.diag(subjects, 1).std() + np.abs(subjects).mean() / 10 + 1e-9)


def silhouette(points: Floats, labels: Labels) -> float:
    """Rousseeuw's, by the cosines of unit `points`. A block that is alone scores 0."""
    members, blocks = memberships(labels), np.arange(len(labels))
    counts = members.sum(axis=0)
    distances = counts - points @ (points.T @ members)
    own = distances[blocks, labels] / np.maximum(counts[labels] - 1, 1)
    nearest = np.where(members, np.inf, distances / counts).min(axis=1)
    widths = (nearest - own) / (np.maximum(own, nearest) + 1e-9)
    return float(np.mean(widths * (counts[labels] > 1)))


def relative(values: Floats) -> Floats:
    return values / (max(values.max(), 0) + 0.05)
