"""A linear rule for each pair of classes, fitted on the samples' Gram matrix."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from widefold import Data, Fold, Labels, Matrix, Signatures, StackedClassifier, State
from widefold.numerics import column_means
from widefold_plugins.solvers.dwd.pairs import PairFits, class_pairs, class_scores
from widefold_plugins.solvers.signature_grams import signature_grams


class PairwiseLinear(StackedClassifier):
    intercept: Literal["corrected", "plain"] = "corrected"
    """With many features, "plain" sends new samples to the larger class; "corrected" removes that drift."""

    @abstractmethod
    def fit_grams(self, grams: Matrix, labels: Labels) -> PairFits:
        """One problem for each label vector, with Gram matrices as `fit_pairs` takes them."""

    def fit(self, data: Data) -> State:
        centre = column_means(data.x)
        centred = data.x - centre
        fits = self.fit_grams(centred @ centred.T, data.response)
        return {
            "centre": centre,
            "weights": fits.coefficients[0] @ centred,
            "class_count": np.array(len(data.classes)),
            **fits.state(),
        }

    def apply(self, state: State, data: Data) -> Matrix:
        margins = (data.x - state["centre"]) @ state["weights"].T + state["intercepts"]
        return class_scores(margins, int(state["class_count"]))

    def score_all_features(self, fold: Fold, labels: Labels) -> Matrix:
        gram = self.gram(fold)
        fits = self.fit_grams(gram, labels)
        return class_scores(fits.margins(gram[len(fold.train.x) :]), len(labels.classes))

    def gram(self, fold: Fold) -> Matrix:
        return fold.gram

    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        class_count = len(labels.classes)
        margins = np.zeros((*signatures.sizes.shape, len(fold.held_out.x), len(class_pairs(class_count))))
        for vectors, columns, grams in signature_grams(fold, signatures):
            fits = self.fit_grams(grams, labels[vectors])
            margins[vectors, columns] = fits.margins(grams[:, len(fold.train.x) :])
        return class_scores(margins, class_count)

    def notes(self, state: State) -> list[str]:
        return [] if state["converged"].all() else ["the solver did not converge. Try a smaller penalty."]
