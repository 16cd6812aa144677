"""Numbers and survival, against values from R's survival 3.8 and glmnet 5.0, and from scikit-survival."""

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet
from sklearn.linear_model import Ridge as PeerRidge

from support import data_of
from widefold import Predictions, Survival
from widefold.numerics import RiskSets, concordance, kaplan_meier
from widefold.outcomes.small_model import SmallModel
from widefold_plugins.regress.lasso import Lasso
from widefold_plugins.regress.ridge import Ridge
from widefold_plugins.screen.cox import CoxScore

ROWS, COLUMNS = np.ogrid[1:41, 1:7]
X = np.sin(ROWS * COLUMNS + COLUMNS**2)
NUMBER = X[:, 0] - X[:, 1] + np.cos(ROWS[:, 0] ** 2)
# Rounding up makes many ties.
TIMES, EVENTS = np.ceil(4 * np.exp(NUMBER)), ROWS[:, 0] % 4 != 0
SURVIVAL = np.column_stack([TIMES, EVENTS])
ONE_FOLD = np.zeros(40, np.int64)


def rule(method, y, x=X):
    state = method.fit(data_of(x, y))
    (own,), (intercept,) = method.linear(state)
    weights = np.zeros(x.shape[1])
    weights[state.get("columns", slice(None))] = own
    assert method.apply(state, data_of(x))[:, 0] == pytest.approx(x @ weights + intercept)
    return weights, intercept


def test_the_cox_model_its_hazard_and_its_concordance_are_those_of_survival():
    slopes = SmallModel.of(Survival(), SURVIVAL[None], X[None, :, :3], ridge=0).slopes[0, :, 0]
    assert slopes == pytest.approx([-1.645889, 1.954267, -0.057759], abs=1e-5)
    sets, scores, at = RiskSets(TIMES[None], EVENTS[None]), X[:, :3] @ slopes, np.array([2, 5, 9])
    assert sets.baseline_hazard(scores, at) == pytest.approx([0.053387, 0.18536, 1.276449], abs=1e-5)
    residuals = EVENTS - sets.expected_events(scores[None])[0]
    assert residuals[:4] == pytest.approx([-0.144947, 0.930699, 0.949019, -0.086393], abs=1e-5)
    assert concordance(TIMES, EVENTS, scores, ONE_FOLD).share == pytest.approx(0.842505, abs=1e-6)
    assert kaplan_meier(TIMES, EVENTS, at) == pytest.approx([0.870833, 0.702285, 0.407006], abs=1e-6)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (Ridge(penalty=0.2), [-0.868804, 1.057275, 0.029669, -0.051554, 0.019987, -0.388989]),
        (Lasso(penalty=0.08), [-1.125487, 1.382141, 0, 0, 0, -0.341911]),
        (Lasso(penalty=0.1, l1_ratio=0.5), [-1.071614, 1.30665, 0, 0, 0, -0.373613]),
    ],
)
def test_penalized_cox_models_are_rs(method, expected):
    assert rule(method, SURVIVAL)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("unit", [1, 1e6])
def test_the_lasso_and_the_elastic_net_are_glmnets_in_any_units(unit):
    weights, intercept = rule(Lasso(penalty=0.1 * unit), NUMBER * unit)
    assert np.append(intercept, weights) / unit == pytest.approx(
        [0.178453, 0.767008, -0.895601, 0, 0, 0, 0.303324], abs=1e-4
    )
    weights, _ = rule(Lasso(penalty=0.1 * unit, l1_ratio=0.5), NUMBER * unit)
    assert weights / unit == pytest.approx([0.805648, -0.925632, 0, 0, 0, 0.362243], abs=1e-4)


@pytest.mark.parametrize("width", [10, 300])
def test_least_squares_is_scikit_learns_for_tall_and_wide_data(width):
    x = np.random.default_rng(0).normal(size=(40, width))
    y = (NUMBER + x[:, 0]) / (NUMBER + x[:, 0]).std()
    peers = {
        Ridge(penalty=0.3): PeerRidge(40 * 0.3),
        Lasso(penalty=0.2, l1_ratio=0.3): ElasticNet(alpha=0.2, l1_ratio=0.3, tol=1e-10),
    }
    for method, peer in peers.items():
        assert rule(method, y, x)[0] == pytest.approx(
            peer.fit(x / x.std(axis=0), y).coef_ / x.std(axis=0), abs=1e-4
        )


def test_the_measures_are_scikit_survivals():
    risks = (X[:, 1] - X[:, 0]).round(1)
    forecast = Predictions(SURVIVAL[None], np.column_stack([risks, 1 / (1 + np.exp(risks))])[None], ONE_FOLD)
    found = {measure.name: measure.of_study(forecast) for measure in Survival(horizons=(5,)).measures}
    assert found == pytest.approx({"c_index": 0.83586338, "auc_at_5": 0.95158103, "brier_at_5": 0.15428888})


def test_concordance_within_blocks_has_the_variance_that_shuffling_gives():
    blocks, random = np.arange(40) % 3, np.random.default_rng(0)
    found = [concordance(TIMES, EVENTS, random.random(40), blocks) for _ in range(3000)]
    earlier = (TIMES[:, None] < TIMES) | ((TIMES[:, None] == TIMES) & ~EVENTS)
    assert found[0].pairs == (earlier & EVENTS[:, None] & (blocks[:, None] == blocks)).sum()
    assert np.var([one.agreeing for one in found]) == pytest.approx(found[0].null_variance, rel=0.08)


def test_the_cox_screen_is_the_correlation_with_log_rank_scores():
    times = np.exp(NUMBER)
    hazard = (times[:, None] >= times) @ (EVENTS / (times[:, None] <= times).sum(axis=1))
    expected = 39 * np.corrcoef(EVENTS - hazard, X.T)[0, 1:] ** 2
    assert CoxScore().score(data_of(X, np.column_stack([times, EVENTS]))) == pytest.approx(expected)
