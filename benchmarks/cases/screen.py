from sklearn.feature_selection import f_classif

from harness import Case, best_seconds, correlated, data_of

CASES = [
    Case(
        step={"use": "screen.f"},
        study=lambda n, p: data_of(*correlated(n, p)),
        shapes=[(200, 20_000), (1_000, 2_500)],
        ours=lambda screen, data: screen.score(data),
        peers={"scikit-learn": lambda data: best_seconds(lambda: f_classif(data.x, data.y))},
    )
]
