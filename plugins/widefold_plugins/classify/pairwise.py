"""A linear rule for each pair of classes, fitted on the samples' Gram matrix."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from widefold import Classifier, Data, Fold, Labels, Matrix, PathScorer, PathScores, Signatures, State, Vector
from widefold.numerics import centred_gram, column_means
from widefold_plugins.solvers.dwd.pairs import PairFits, class_pairs, class_scores
from widefold_plugins.solvers.signature_grams import Grams, signature_grams


class PairwiseLinear(Classifier):
    stacks = True

    intercept: Literal["corrected", "plain"] = "corrected"
    """With many features, "plain" sends new samples to the larger class; "corrected" removes that drift."""

    @abstractmethod
    def fit_grams(self, grams: Matrix, labels: Labels) -> PairFits:
        """One problem for each label vector, with Gram matrices as `fit_pairs` takes them."""

    def fit(self, data: Data) -> State:
        centre = column_means(data.x)
        fits = self.fit_grams(centred_gram(data.x, centre), data.response)
        return {
            "centre": centre,
            "weights": np.hstack(
                [fits.coefficients[0] @ (block - centre[run]) for run, block in data.blocks()]
            ),
            "class_count": np.array(len(data.classes)),
            **fits.state(),
        }

    def apply(self, state: State, data: Data) -> Matrix:
        margins = (data.x - state["centre"]) @ state["weights"].T + state["intercepts"]
        return class_scores(margins, int(state["class_count"]))

    def linear(self, state: State) -> tuple[Matrix, Vector] | None:
        """Only for two classes: with more, a class's score is its worst margin."""
        if "weights" not in state or state["class_count"] > 2:
            return None
        signs = np.array([-1.0, 1.0])
        return np.outer(signs, state["weights"]), signs * (
            state["intercepts"] - state["weights"] @ state["centre"]
        )

    def prepare(self, fold: Fold) -> PathScorer:
        training, held_out = len(fold.train.samples), len(fold.held_out.samples)

        def score(labels: Labels, signatures: Signatures, settings: Sequence[Self]) -> PathScores:
            pairs = len(class_pairs(len(labels.classes)))
            margins = np.zeros((*signatures.sizes.shape, len(settings), held_out, pairs))
            for vectors, which, grams in self.grams(fold, signatures):
                for at, setting in enumerate(settings):
                    margins[vectors, which, at] = setting.fit_grams(grams, labels[vectors]).margins(
                        grams[..., training:, :]
                    )
            return PathScores(class_scores(margins, len(labels.classes)))

        return score

    def grams(self, fold: Fold, signatures: Signatures) -> Grams:
        return signature_grams(fold, signatures)

    def notes(self, state: State) -> list[str]:
        return [] if state["converged"].all() else ["the solver did not converge. Try a smaller penalty."]
