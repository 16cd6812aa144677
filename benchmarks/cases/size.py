import numpy as np
from sklearn.feature_selection import SelectKBest, f_classif

from harness import Case, best_seconds, correlated, data_of, r_seconds
from widefold import Data, Indices, Ranking, SizeRule
from widefold_plugins.screen.f import AnovaF


def select(rule: SizeRule, data: Data) -> Indices:
    """The F screen, the rule and the cut."""
    scorer = AnovaF().prepare(data.showing())
    ranking = Ranking(scorer(data.response), data.varying, data.response, scorer)
    return ranking.top(int(np.max(rule.sizes(ranking))))


def k_best(data: Data) -> float:
    return best_seconds(lambda: SelectKBest(f_classif, k=50).fit(data.x, data.y).get_support())


def max_t(data: Data) -> float:
    job = "capture.output(mt.maxT(x, y, test = 't.equalvar', B = 200))"
    return r_seconds("library(multtest); x <- t(x)", job, x=data.x, y=data.y)


CASES = [
    Case(step, lambda n, p: data_of(*correlated(n, p)), [(60, 2_000), (200, 20_000)], select, peers, label)
    for step, peers, label in [
        ({"use": "size.top"}, {"sklearn": k_best}, "after screen.f"),
        ({"use": "size.hard"}, {"sklearn": k_best}, "after screen.f"),
        ({"use": "size.bic"}, {}, "after screen.f"),
        ({"use": "size.permutation"}, {}, "(fdr) after screen.f"),
        ({"use": "size.permutation", "control": "fwer"}, {"multtest": max_t}, "(fwer) after screen.f"),
    ]
]
