"""What DWD and the mean difference share: a linear rule for each pair of classes."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from widefold import Data, Fold, Labels, Matrix, Signatures, StackedClassifier, State
from widefold_plugins.classify.grams import signature_grams
from widefold_plugins.dwd.pairs import Settings, class_pairs, class_scores, fit_pairs
from widefold_plugins.moments import column_means


class PairwiseLinear(StackedClassifier):
    intercept: Literal["corrected", "plain"] = "corrected"
    """With many features, "plain" sends new samples to the larger class; "corrected" removes that drift."""

    @abstractmethod
    def solver_settings(self) -> Settings: ...

    def fit(self, data: Data) -> State:
        centre = column_means(data.x)
        centred = data.x - centre
        fits = fit_pairs(centred @ centred.T, data.response.values, len(data.classes), self.solver_settings())
        return {
            "centre": centre,
            "weights": fits.coefficients[0] @ centred,
            "intercepts": fits.intercepts[0],
            "class_count": np.array(len(data.classes)),
            "converged": fits.converged,
        }

    def apply(self, state: State, data: Data) -> Matrix:
        margins = (data.x - state["centre"]) @ state["weights"].T + state["intercepts"]
        return class_scores(margins, int(state["class_count"]))

    def score_all_features(self, fold: Fold, labels: Labels) -> Matrix:
        fits = fit_pairs(fold.gram, labels.values, len(labels.classes), self.solver_settings())
        return class_scores(fits.margins(fold.gram[len(fold.train.x) :]), len(labels.classes))

    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        class_count, settings = len(labels.classes), self.solver_settings()
        margins = np.zeros((*signatures.sizes.shape, len(fold.held_out.x), len(class_pairs(class_count))))
        for vectors, columns, grams in signature_grams(fold, signatures):
            fits = fit_pairs(grams, labels.values[vectors], class_count, settings)
            margins[vectors, columns] = fits.margins(grams[:, len(fold.train.x) :])
        return class_scores(margins, class_count)

    def notes(self, state: State) -> list[str]:
        return [] if state["converged"].all() else ["the solver did not converge. Try a smaller penalty."]
