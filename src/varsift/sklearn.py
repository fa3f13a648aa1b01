"""scikit-learn estimators. Each is also a feature selector, and keeps its fit in `model_`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from scipy import special
lazy import pandas as pd

import varsift as vs
from varsift.arrays import Array, Flags, Floats
from varsift.checks import check_choice, check_count, check_names
from varsift.data.names import Names, NumberedNames
from varsift.errors import InputError, import_extra, unknown_name
from varsift.stats.criteria import Criterion

import_extra("sklearn", "sklearn")

from joblib import effective_n_jobs  # noqa: E402
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, type_of_target  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["BestSubsetRegressor", "GaussianClassifier", "GaussianRegressor", "StepwiseRegressor"]

# Large arrays pass through unchanged, and varsift's own first pass finds any missing value.
ACCEPTED = {"accept_sparse": ["csc", "csr"], "dtype": "numeric"}


def _as_numbers(X: Any) -> Any:
    """scikit-learn's own check lets a categorical column of text through."""
    try:
        return X.astype(float) if X.dtype == object else X
    except ValueError as error:
        raise InputError(f"X must hold only numbers ({error}); encode its text first") from None


def _place(term: str | int, names: Names) -> int:
    if isinstance(term, int):
        return check_count("a column's number", term, 0, len(names) - 1)
    if (place := names.find(term)) is None:
        raise unknown_name("column", term, names)
    return place


@dataclass(kw_only=True, eq=False, repr=False)
class _Selector(SelectorMixin, BaseEstimator, ABC):
    include: Any = None
    fit_intercept: bool = True
    n_jobs: int | None = None

    @abstractmethod
    def _choose(self, X: Any, y: Array, **options: Any) -> vs.Model: ...

    def _validated(self, X: Any, y: Any, **checks: Any) -> tuple[Any, Array]:
        checks |= {"ensure_all_finite": False, "ensure_min_samples": self.fit_intercept + 2}
        X, y = validate_data(self, X, y, **ACCEPTED, **checks)
        return _as_numbers(X), y

    def _fit(self, X: Any, y: Array) -> Self:
        data, names = X, cast(Names, NumberedNames(X.shape[1]))
        features = Names(self.feature_names_in_) if hasattr(self, "feature_names_in_") else names
        if features is not names and isinstance(X, np.ndarray):
            data, names = pd.DataFrame(X, columns=self.feature_names_in_, copy=False), features
        model = self._choose(
            data,
            y,
            include=[
                names[_place(term, features)] for term in check_names("include", self.include)
            ],
            intercept=self.fit_intercept,
            threads=None if self.n_jobs is None else effective_n_jobs(self.n_jobs),
            progress=False,
        )
        if model.reading.missing or model.reading.set_aside:
            raise InputError(
                "X contains NaN; impute it first, or use varsift's own functions, "
                "which drop such rows"
            )
        self.model_ = model
        columns = [_place(term, names) for term in model.terms]
        values = np.nan_to_num(model.coefficient_arrays.values)
        self.support_, self.coef_ = np.zeros(X.shape[1], dtype=bool), np.zeros(X.shape[1])
        self.support_[columns], self.coef_[columns] = True, values[int(self.fit_intercept) :]
        self.intercept_ = float(values[0]) if self.fit_intercept else 0.0
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def _predictor(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = _as_numbers(validate_data(self, X, reset=False, **ACCEPTED))
        return X[:, self.support_] @ np.ravel(self.coef_)[self.support_] + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _Regressor(RegressorMixin, _Selector):
    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(*self._validated(X, y, y_numeric=True))

    def predict(self, X: Any) -> Floats:
        return self._predictor(X)


@dataclass(kw_only=True, eq=False, repr=False)
class _Gaussian(_Selector):
    alpha: float = 0.01
    false_positives: float | None = None
    guard: bool = True
    prune: bool = True
    min_steps: int = 0
    max_steps: int | None = None

    def _choose(self, X: Any, y: Array, **options: Any) -> vs.Model:
        names = ("alpha", "false_positives", "guard", "prune", "min_steps", "max_steps", "loss")
        return vs.select(X, y, **{name: getattr(self, name) for name in names}, **options)


@dataclass(kw_only=True, eq=False, repr=False)
class GaussianRegressor(_Regressor, _Gaussian):
    """Regression on the columns that `varsift.select` finds better than noise."""

    loss: str = "squared"

    def fit(self, X: Any, y: Any) -> Self:
        check_choice("loss", self.loss, ("squared", "huber"))
        return super().fit(X, y)


class GaussianClassifier(ClassifierMixin, _Gaussian):
    """Logistic regression of two classes on the columns that do better than noise."""

    loss = "logistic"

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._validated(X, y)
        check_classification_targets(y)
        if (kind := type_of_target(y, input_name="y")) != "binary":
            raise InputError(
                f"Only binary classification is supported. The type of the target is {kind}."
            )
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class")
        self._fit(X, codes)
        self.coef_, self.intercept_ = self.coef_[None], np.array([self.intercept_])  # type: ignore[assignment]
        return self

    def decision_function(self, X: Any) -> Floats:
        return self._predictor(X)

    def predict_proba(self, X: Any) -> Floats:
        predictor = self._predictor(X)
        return special.expit(np.column_stack([-predictor, predictor]))

    def predict(self, X: Any) -> Array:
        is_second = self._predictor(X) > 0
        return self.classes_[is_second.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class BestSubsetRegressor(_Regressor):
    """Regression on the exact best subset: by `criterion`, or else of exactly `size` columns."""

    criterion: Criterion = "bic"
    size: int | None = None
    max_size: int | None = None
    time_limit: float | None = None

    def _choose(self, X: Any, y: Array, **options: Any) -> vs.Model:
        if self.size is None:
            options |= {"criterion": self.criterion, "max_size": self.max_size}
        else:
            options["max_size"] = self.size
        subsets = vs.best_subsets(X, y, time_limit=self.time_limit, **options)
        if subsets.interrupted:
            raise KeyboardInterrupt
        self.proved_ = subsets.proved
        return subsets.best(size=self.size)


@dataclass(kw_only=True, eq=False, repr=False)
class StepwiseRegressor(_Regressor):
    """Regression on the columns that `varsift.stepwise` chooses."""

    criterion: Any = "bic"
    direction: Any = "both"
    enter: float = 0.05
    remove: float = 0.1

    def _choose(self, X: Any, y: Array, **options: Any) -> vs.Model:
        return vs.stepwise(
            X,
            y,
            criterion=self.criterion,
            direction=self.direction,
            enter=self.enter,
            remove=self.remove,
            **options,
        )
