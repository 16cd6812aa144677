"""scikit-learn's usual recipes, with balanced class weights and tuning on the engine's inner folds."""

import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

BALANCED = {"class_weight": "balanced"}


def recipes(feature_count: int) -> dict[str, tuple[object, dict[str, list[float]]]]:
    svm = SVC(kernel="linear", **BALANCED)
    lasso = LogisticRegression(
        l1_ratio=1, solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0, **BALANCED
    )
    sizes = [k for k in (10, 20, 50, 100, 200) if k < feature_count]
    return {
        "F + SVM": (
            make_pipeline(SelectKBest(), StandardScaler(), svm),
            {"selectkbest__k": sizes, "svc__C": [0.01, 1]},
        ),
        "SVM": (make_pipeline(StandardScaler(), svm), {}),
        "ridge": (
            # A rotation into the samples' span leaves ridge's answer as it is, in a fraction of the time.
            make_pipeline(StandardScaler(), KernelPCA(), LogisticRegression(**BALANCED)),
            {"logisticregression__C": [0.001, 0.03, 1]},
        ),
        "lasso": (
            make_pipeline(StandardScaler(), OneVsRestClassifier(lasso)),
            {"onevsrestclassifier__estimator__C": [0.1, 0.5, 5]},
        ),
        "forest": (RandomForestClassifier(300, random_state=0, **BALANCED), {}),
    }


def predicted(
    model: object, grid: dict[str, list[float]], x: np.ndarray, y: np.ndarray, fold: np.ndarray
) -> np.ndarray:
    classes = np.empty_like(y)
    for outer in np.unique(fold):
        train = fold != outer
        tuned = (
            GridSearchCV(model, grid, scoring="balanced_accuracy", cv=PredefinedSplit(fold[train]))
            if grid
            else model
        )
        classes[~train] = tuned.fit(x[train], y[train]).predict(x[~train])
    return classes
