from dataclasses import replace

import numpy as np

from widefold import Data, Matrix, Projection, State
from widefold_plugins.pca.vl1 import VisualL1
from widefold_plugins.solvers.pca.deviations import least_deviations


class L1(VisualL1):
    """L1-PCA*: the directions of pca.vl1, with scores of least absolute error.

    A few wild values in a sample hardly move its scores, so it suits `output = "scores"` on data with
    bad cells. It takes a regression for each sample, and pca.vl1 makes the better plots.
    """

    name = "pca.l1"
    title = "L1 PCA"
    citation = "Brooks, Dula and Boone (2013), Computational Statistics and Data Analysis 61:83"

    def scores(self, state: State, data: Data) -> Matrix:
        # A writable copy in C order, so that the solver is compiled only once.
        loadings = np.array(state["loadings"], order="C")
        return np.array([least_deviations(loadings, row - state["centre"], np.inf)[0] for row in data.x])

    def project(self, state: State, data: Data, trained_on: bool) -> Projection:
        return replace(super().project(state, data, trained_on), scores=self.scores(state, data))
