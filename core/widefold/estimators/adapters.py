"""One adapter for every method and workflow, with a subclass for each of scikit-learn's four roles."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from widefold.data.data import Data
from widefold.errors import InputError
from widefold.estimators.arguments import as_times, labelled, split_off, unlabelled, with_covariates
from widefold.estimators.fitting import fit_model
from widefold.estimators.workflows import TIMES, Use, workflow_for
from widefold.numerics.arrays import Mask, Matrix, Names, Vector
from widefold.outcomes.measure import Predictions
from widefold.workflow.schema import Workflow

_FOR_PREDICTING = {"batch": True, "covariates": True}


class Adapter(BaseEstimator):  # type: ignore[misc]
    """Made by `widefold.estimator`. After fitting, `model_` is the widefold model."""

    # With metadata routing on, these arrive without being asked for.
    __metadata_request__fit: ClassVar = {"batch": True, "group": True, "covariates": True}

    def __init__(self, use: Use, **parameters: Any) -> None:
        self._parameters = {"use": use, **parameters}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._parameters)

    def set_params(self, **parameters: Any) -> Self:
        """Names and values are checked on fitting."""
        self._parameters = self._parameters | parameters
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_parameters", ()):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self._parameters[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("_parameters", ()):
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def fit(
        self,
        X: Any,
        y: Any = None,
        batch: ArrayLike | None = None,
        group: ArrayLike | None = None,
        covariates: Any = None,
    ) -> Self:
        """A group's samples stay together in the folds that tune and calibrate."""
        workflow = self._workflow()
        X, batch, group, covariates = self._arguments(X, batch, group, covariates)
        rules = self._array_rules() | {
            "ensure_min_samples": 2,
            "ensure_min_features": 1 + workflow.has("pca"),
        }
        if workflow.needs_response:
            if (columns := as_times(y)) is None:
                X, y = validate_data(self, X, y, **rules)
                workflow = self._workflow(type_of_target(y))
            else:
                X, y = validate_data(self, X, columns, multi_output=True, **rules)
                workflow = self._workflow(TIMES)
            data = with_covariates(self._data(X, batch, workflow), covariates, workflow.data.covariates)
            names = tuple(coding.name for coding in data.covariates.codings) if data.covariates else ()
            workflow = workflow.model_copy(
                update={"data": workflow.data.model_copy(update={"covariates": names})}
            )
            data = self._with_response(data, y, group, workflow)
        else:
            data = self._data(validate_data(self, X, **rules), batch, workflow)
        fitted, self.model_ = fit_model(workflow, data)
        self.signature_ = fitted.signature
        if fitted.ranked and (scores := fitted.ranked.scores_by_column()) is not None:
            self.scores_ = scores
        return self

    def _workflow(self, target: str = "") -> Workflow:
        parameters = self.get_params()
        return workflow_for(parameters.pop("use"), parameters, target)

    def _arguments(self, X: Any, batch: Any, group: Any, covariates: Any) -> tuple[Any, Any, Any, Any]:
        """Those not given are taken from a data frame's columns, which are then no features.

        That is the only way into `predict` from `cross_val_predict`, a search or a named scorer.
        """
        roles = self._workflow().data
        X, columns = split_off(X, self._sheet_columns())
        if covariates is None:
            covariates = {name: columns[name] for name in roles.covariates if name in columns} or None
        batch = columns.get(roles.batch or "") if batch is None else batch
        group = columns.get(roles.group or "") if group is None else group
        return X, batch, group, covariates

    def _sheet_columns(self) -> list[str]:
        roles = self._workflow().data
        return [name for name in (roles.batch, roles.group, *roles.covariates) if name]

    def _names_in(self, given: ArrayLike | None = None) -> Names:
        if given is not None:
            others = {name.casefold() for name in self._sheet_columns()}
            given = [name for name in np.asarray(given, object) if str(name).casefold() not in others]
        return OneToOneFeatureMixin.get_feature_names_out(self, given)

    def _lacks_batch(self) -> InputError:
        return InputError(
            "it needs each sample's batch. Pass batch= to this call or, where scikit-learn does not pass "
            f"it on, give X as a data frame with a column {self._workflow().data.batch!r}."
        )

    def _array_rules(self) -> dict[str, Any]:
        accepts_missing = self.__sklearn_tags__().input_tags.allow_nan
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if accepts_missing else True}

    def _data(self, x: Matrix, batch: ArrayLike | None, workflow: Workflow) -> Data:
        if batch is None and (workflow.has("batch") or workflow.validation.folds == "batch"):
            raise self._lacks_batch()
        return unlabelled(x, self._names_in(), batch, workflow.seed)

    def _with_response(
        self, data: Data, y: NDArray[Any], group: ArrayLike | None, workflow: Workflow
    ) -> Data:
        if workflow.data.group and group is None:
            message = (
                f"The workflow groups samples by {workflow.data.group}. Pass group= so that tuning does."
            )
            warnings.warn(message, stacklevel=3)
        return labelled(data, y, workflow.data.response_type, group)

    def _new_data(self, X: Any, batch: ArrayLike | None, covariates: Any = None) -> Data:
        check_is_fitted(self, "model_")
        X, batch, _, covariates = self._arguments(X, batch, None, covariates)
        x = validate_data(self, X, reset=False, **self._array_rules())
        if batch is None and self.model_.batch_column:
            raise self._lacks_batch()
        codings = self.model_.codings
        return with_covariates(
            unlabelled(x, self.model_.features, batch), covariates, [c.name for c in codings], codings
        )

    def __sklearn_tags__(self) -> Any:
        tags, workflow = super().__sklearn_tags__(), self._workflow()
        tags.input_tags.allow_nan = all(method.accepts_missing for method in workflow.steps[0].options)
        tags.target_tags.required = workflow.needs_response
        return tags


class TransformerAdapter(TransformerMixin, Adapter):  # type: ignore[misc]
    __metadata_request__transform: ClassVar = {"batch": True}

    def transform(self, X: Any, batch: ArrayLike | None = None) -> Matrix:
        data = self._new_data(X, batch)
        return self.model_.transformed(data).x.copy()

    def fit_transform(
        self, X: Any, y: Any = None, batch: ArrayLike | None = None, group: ArrayLike | None = None
    ) -> Matrix:
        return self.fit(X, y, batch, group).transform(X, batch)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Names:
        check_is_fitted(self, "model_")
        names = self._names_in(input_features)
        for step in self.model_.steps:
            names = step.features(names)
        return names


class SelectorAdapter(SelectorMixin, Adapter):  # type: ignore[misc]
    """`scores_` has each feature's score, and `signature_` the selected features, best first."""

    def _sheet_columns(self) -> list[str]:
        """None, since scikit-learn's own `transform` takes every column for a feature."""
        return []

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "model_")
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.model_.steps[-1].columns] = True
        return mask


class ClassifierAdapter(ClassifierMixin, Adapter):  # type: ignore[misc]
    __metadata_request__predict: ClassVar = _FOR_PREDICTING
    __metadata_request__predict_proba: ClassVar = _FOR_PREDICTING
    __metadata_request__score: ClassVar = _FOR_PREDICTING

    def _with_response(
        self, data: Data, y: NDArray[Any], group: ArrayLike | None, workflow: Workflow
    ) -> Data:
        labelled = super()._with_response(data, y, group, workflow)
        self.classes_ = np.unique(y)
        return labelled

    def predict_proba(self, X: Any, batch: ArrayLike | None = None, covariates: Any = None) -> Matrix:
        """Calibrated on held-out training samples, for classes that are equally likely beforehand."""
        data = self._new_data(X, batch, covariates)
        table = self.model_.apply(data)
        return np.column_stack([table[f"p_{name}"] for name in self.model_.classes])

    def predict(self, X: Any, batch: ArrayLike | None = None, covariates: Any = None) -> NDArray[Any]:
        best = self.predict_proba(X, batch, covariates).argmax(axis=1)
        return self.classes_[best]

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        batch: ArrayLike | None = None,
        covariates: Any = None,
    ) -> float:
        """Accuracy."""
        return float(accuracy_score(y, self.predict(X, batch, covariates), sample_weight=sample_weight))


class RegressorAdapter(RegressorMixin, Adapter):  # type: ignore[misc]
    """For survival, `y` has each sample's time and event, and a prediction is a log hazard."""

    __metadata_request__predict: ClassVar = _FOR_PREDICTING
    __metadata_request__score: ClassVar = _FOR_PREDICTING

    def predict(self, X: Any, batch: ArrayLike | None = None, covariates: Any = None) -> Vector:
        data = self._new_data(X, batch, covariates)
        return self.model_.forecast(data)[:, 0]

    def score(self, X: Any, y: Any, batch: ArrayLike | None = None, covariates: Any = None) -> float:
        """R squared, or the concordance."""
        scores, outcome = self.predict(X, batch, covariates), self.model_.outcome
        assert outcome
        truth = np.ravel(y) if (columns := as_times(y)) is None else columns
        return outcome.lead.of_study(
            Predictions(truth[None], scores[None, :, None], np.zeros(len(scores), np.int64))
        )
