"""The usual tools, on the engine's folds: glmnet in R, and scikit-learn's SVM and forest.

Each gives a held-out class, number or risk for every sample. The other outer folds are its inner folds.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from signature.studies import Study

ALPHAS = {"lasso": 1, "elastic net": 0.2, "ridge": 0}
GLMNET = """
suppressMessages({{library(glmnet); library(survival)}}); options(warn = -1)
table <- read.csv("sheet.csv"); x <- matrix(readBin("x", "double", 1e9), nrow(table), byrow = TRUE)
kind <- "{kind}"; found <- matrix(0, nrow(x), 3)
y <- switch(kind, classes = factor(table$y), numeric = table$y, survival = Surv(table$y + 1e-6, table$event))
logistic <- if (nlevels(y) > 2) "multinomial" else "binomial"
family <- switch(kind, classes = logistic, numeric = "gaussian", survival = "cox")
for (fold in unique(table$fold)) {{
    train <- table$fold != fold; spread <- apply(x[train, ], 2, sd)
    z <- scale(x, colMeans(x[train, ]), spread)[, spread > 0]
    weights <- if (kind == "classes") as.numeric(1 / table(y[train])[y[train]]) else rep(1, sum(train))
    for (at in 1:3) {{
        alpha <- c({alphas})[at]
        # A rotation leaves ridge's answer as it is, in a fraction of the time.
        values <- if (alpha == 0) z %*% svd(z[train, ], nu = 0)$v else z
        least <- if (alpha == 0) 1e-5 else if (kind == "survival") 0.15 else 0.01
        fit <- cv.glmnet(values[train, ], y[train], family = family, alpha = alpha, weights = weights,
            nlambda = 25, lambda.min.ratio = least, standardize = FALSE,
            foldid = as.integer(factor(table$fold[train])))
        type <- if (kind == "classes") "class" else "link"
        found[!train, at] <- as.numeric(predict(fit, values[!train, ], s = "lambda.min", type = type))
    }}
}}
write.table(found, "found", row.names = FALSE, col.names = FALSE)
"""


def predictions(study: Study, fold: np.ndarray) -> dict[str, np.ndarray]:
    found = dict(zip(ALPHAS, _glmnet(study, fold).T, strict=True))
    if study.kind == "classes":
        models = {
            "SVM": make_pipeline(StandardScaler(), SVC(kernel="linear", class_weight="balanced")),
            "forest": RandomForestClassifier(300, random_state=0, class_weight="balanced"),
        }
        found |= {
            name: cross_val_predict(model, study.x, study.sheet["y"], cv=PredefinedSplit(fold))
            for name, model in models.items()
        }
    return found


def _glmnet(study: Study, fold: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        columns = study.sheet | {"fold": fold}
        np.ascontiguousarray(study.x).tofile(Path(folder, "x"))
        np.savetxt(
            Path(folder, "sheet.csv"),
            np.column_stack([*columns.values()]),
            "%.10g",
            ",",
            header=",".join(columns),
            comments="",
        )
        Path(folder, "job.R").write_text(
            GLMNET.format(kind=study.kind, alphas=", ".join(map(str, ALPHAS.values())))
        )
        subprocess.run(["Rscript", "job.R"], cwd=folder, check=True)
        return np.loadtxt(Path(folder, "found"))
