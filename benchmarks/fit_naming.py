"""Fit the weights by which a group is given a candidate's name, and test them on unseen corpora.

    python benchmarks/fit_naming.py

It prints the constants of plugins/sudmad_decomposers/shared/naming.py. Then, with each corpus out
of the fit, how often a true group gets its author's name where that author has a sample, and how
often it gets a name where they have none. Besides `books` it needs the folders of `CORPORA`.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from common import ELTEC, REGISTRY
from sklearn.linear_model import LogisticRegression

import sudmad_bench as sb
from sudmad_bench.corpora import load_corpus
from sudmad_bench.experiment.problems import Sampler
from sudmad_bench.text.tokens import random_stretch
from sudmad_decomposers.shared.naming import Candidates, best_pairs, log_odds, pair_features

CORPORA = [
    "books",
    *ELTEC,
    *(f"novels_{language}" for language in ("en", "de", "ja")),
    *("background_en", "historians_la", "gerdracor", "opensource_com", "us_presidents"),
]
CASES = {"corpus": 50, "collaboration": 8, "single book": 2}
MOST_SENTENCES = 1500


@dataclass(frozen=True)
class Case:
    """One naming problem. `features` and `same` have a row a group and a column a candidate."""

    corpus: str
    features: np.ndarray
    same: np.ndarray

    @property
    def kind(self):
        """Whether there is another group, and whether there is another candidate."""
        return tuple(size > 1 for size in self.same.shape)


def stretch(sentences, words, rng):
    """Return the positions of a random run of sentences with about so many words."""
    # Spaces are a quick measure, and in Japanese a letter is a word.
    lengths = [s.count(" ") + 1 if " " in s else len(s) for s in sentences]
    return random_stretch(np.array(lengths), words, rng)


def text_and_sample(part, author, words, rng):
    """Return an author's text and a sample, from other works if any, or else the same book."""
    works = [document.sentences for document in part.documents if document.author == author]
    if part.part or len(works) < 2:
        own = [sentence for work in works for sentence in work]
        taken = stretch(own, min(words, sum(s.count(" ") + 1 for s in own) // 2), rng)
        return own[: taken[0]] + own[taken[-1] + 1 :], own[taken[0] : taken[-1] + 1]
    works = [works[at][:MOST_SENTENCES] for at in rng.permutation(len(works))]
    half = len(works) // 2
    text, spare = ([s for work in side for s in work] for side in (works[:half], works[half:]))
    return text, [spare[at] for at in stretch(spare, words, rng)]


def draw(parts, number, strangers, rng):
    """Draw each author's text and each candidate's sample. Some of each have no counterpart."""
    part, words = parts[number], rng.choice([500, 1000, 2500, 2500, 2500, 6000])
    authors = rng.permutation(part.authors).tolist()
    count = rng.choice([1, 2, 2, 2, 2, 3, 3, 5])
    outsiders = [(part, author) for author in authors[count : count + 6]]
    elsewhere = rng.permutation(sorted(strangers))[:3]
    outsiders += [(parts[strangers[author]], author) for author in elsewhere]
    texts, samples, share_sampled = {}, {}, rng.choice([1, 0.5])
    for author in authors[:count]:
        text, sample = text_and_sample(part, author, words, rng)
        texts[author] = [
            text[at] for at in stretch(text, rng.choice([500, 2000, *[40000] * 5]), rng)
        ]
        if rng.random() < share_sampled:
            samples[author] = (sample,)
    for at in rng.permutation(len(outsiders))[: max(rng.choice([0, 1, 1, 1, 3, 6]), not samples)]:
        samples[outsiders[at][1]] = (text_and_sample(*outsiders[at], words, rng)[1],)
    return texts, samples


def cases_of(corpus, texts, samples, rng):
    """Yield the case, and its forms with one group or one candidate, where half can be named."""
    problem = sb.Problem(tuple(s for text in texts.values() for s in text), samples=samples)
    labels = np.repeat(np.arange(len(texts)), list(map(len, texts.values())))
    net, gross = Candidates.of(problem).distances(labels)
    same = np.equal.outer(np.array(list(texts), object), np.array(list(samples), object))
    pool = np.argwhere(same == (rng.random() < 0.5))
    pair = rng.choice(pool) if len(pool) else (0, 0)
    choices = ({tuple(range(size)), (one,)} for size, one in zip(same.shape, pair, strict=True))
    for groups, writers in product(*map(sorted, choices)):
        kept = np.ix_(*[[*groups, *(len(texts) + writer for writer in writers)]] * 2)
        found = pair_features(net[kept], gross[kept], len(groups), len(writers))
        yield Case(corpus, found, same[np.ix_(groups, writers)].astype(bool))


def all_cases():
    """Yield the cases drawn from every corpus."""
    rng = np.random.default_rng(1000)
    for corpus in CORPORA:
        parts = load_corpus(corpus, REGISTRY).parts
        sampler = Sampler(parts)
        for number, part in enumerate(parts):
            kind = "collaboration" if part.authors[1:] else "single book"
            strangers = sampler.strangers(number, part.authors)
            for _ in range(CASES[kind if part.part else "corpus"]):
                yield from cases_of(corpus, *draw(parts, number, strangers, rng), rng)


def fit(cases):
    """Return the logistic weights for each kind of case, and the greatest distance to accept."""
    weights = {}
    for kind in product((False, True), repeat=2):
        own = [case for case in cases if case.kind == kind]
        model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(
            np.vstack([case.features.reshape(case.same.size, -1) for case in own]),
            np.concatenate([case.same.ravel() for case in own]),
        )
        weights[kind] = tuple(model.coef_[0].round(2).tolist())
    distances = np.concatenate([case.features[case.same][:, 1] for case in cases])
    return weights, round(float(np.quantile(distances, 0.99)), 2)


def outcomes(case, weights, farthest):
    """Yield a row for each group, which says whether it was named and how well."""
    given = dict(best_pairs(log_odds(case.features, weights[case.kind], farthest)))
    for group, same in enumerate(case.same):
        right = group in given and same[given[group]]
        yield {
            "corpus": case.corpus,
            "other groups, other candidates": case.kind,
            "named rightly": float(right) if same.any() else np.nan,
            "misnamed": float(group in given and not right) if same.any() else np.nan,
            "named with no sample": np.nan if same.any() else float(group in given),
        }


def main():
    """Print the constants, and the results with each corpus left out."""
    cases, rows = list(all_cases()), []
    print("WEIGHTS = {}\nFARTHEST = {}".format(*fit(cases)))
    for corpus in CORPORA:
        fitted = fit([case for case in cases if case.corpus != corpus])
        rows += [row for case in cases if case.corpus == corpus for row in outcomes(case, *fitted)]
    table = pd.DataFrame(rows)
    for key in table.columns[:2]:
        print(table.groupby(key).mean(numeric_only=True).round(2).to_string())
    print(table.mean(numeric_only=True).round(2).to_string())


if __name__ == "__main__":
    main()
