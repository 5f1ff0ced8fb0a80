"""What all of the package's classifiers do, apart from learning their model."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._method.calibration import calibrate
from .._method.model import Model
from .._method.training import TrainingData, read_training_data
from .._method.workers import Workers
from .._saving import SavedEstimator
from .._table import check_rows
from .parameters import Rule, check_parameters


class BaseClassifier(ClassifierMixin, SavedEstimator, ABC):
    """Reads the arguments of ``fit``, and predicts with the `Model` learnt of them."""

    # With routing on, the groups meant for a search's splitter are not an error here.
    __metadata_request__fit: ClassVar = {"groups": False}
    _rules: ClassVar[dict[str, Rule]]

    calibrate: bool
    class_weight: Any
    categorical_features: Any
    n_jobs: int | None
    random_state: Any
    verbose: int

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Weight the candidates by their margins out of sample, and make a committee.

        If fitting fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            The table. Text, categories, dates and missing values need no encoding.
        y : array-like of shape (n_rows,)
            The labels.
        sample_weight : array-like of shape (n_rows,), default=None
            What each row counts in the members, the program and ``oob_score_``.
            Only ratios matter, and a row of weight zero has no effect.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same group label are in or out of a bag or a fold together.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        old = self._earlier_model()
        known = old and (old.schema, old.classes)
        settings = (self.class_weight, self.categorical_features, known)
        data = read_training_data(X, y, sample_weight, groups, *settings)
        self._set_model(self._learn(data))
        return self

    def _check_parameters(self) -> None:
        check_parameters(self, self._rules)

    def _earlier_model(self) -> Any:
        """Return the model that the next fit builds on, if there is one."""
        return None

    @abstractmethod
    def _learn(self, data: TrainingData) -> Model:
        """Return the fitted model, without changing the estimator."""

    @property
    def _workers(self) -> Workers:
        return Workers(self.n_jobs, self.verbose)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each class: the shares, calibrated by default.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Probabilities, in the order of ``classes_``.
        """
        model = self._fitted_model()
        return calibrate(self._shares(model, X), model.temperature)

    def predict_shares(self, X: Any) -> np.ndarray:
        """Return the members' mean vote, before calibration.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The mean of the members' probabilities or, under hard voting, each class's
            share of the votes, in the order of ``classes_``.
        """
        return self._shares(self._fitted_model(), X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithm of :meth:`predict_proba`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Log probabilities. Without calibration they can be minus infinity.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class, the first of ``classes_`` in a tie.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels.
        """
        model = self._fitted_model()
        return model.classes[self._shares(model, X).argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of :meth:`predict`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.
        y : array-like of shape (n_rows,)
            Their labels.
        sample_weight : array-like of shape (n_rows,), default=None
            What each row counts.

        Returns
        -------
        float
            The weighted share of the rows that are predicted right.
        """
        check_rows(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the members' importances, by their weights."""
        return self._fitted_model().committee.importances()

    @property
    def feature_kinds_(self) -> np.ndarray:
        """How each column was read, such as ``"number"``, or ``"unused"``."""
        return self._fitted_model().schema.kinds

    @property
    def oob_decision_function_(self) -> np.ndarray:
        """``predict_proba`` from out-of-bag votes; NaN for a row that has none."""
        model = self._fitted_model()
        if model.oob is None:
            raise AttributeError("This model has no out-of-bag results.")
        return calibrate(model.oob.shares, model.temperature)

    def _fitted_model(self) -> Model:
        if not self.__sklearn_is_fitted__():  # quicker than the check, for single rows
            check_is_fitted(self)
        return self._model

    def _shares(self, model: Model, X: Any) -> np.ndarray:
        return model.shares(model.encode(X, type(self).__name__), self.n_jobs)

    def _public_attributes(self, model: Model) -> dict[str, Any]:
        attributes: dict[str, Any] = {
            "classes_": model.classes,
            "n_classes_": len(model.classes),
            "n_features_in_": model.schema.n_features,
            "temperature_": model.temperature or 1.0,
        }
        if model.schema.names is not None:
            attributes["feature_names_in_"] = model.schema.names
        if model.oob is not None:
            attributes["oob_margins_"] = model.oob.margins
            attributes["oob_score_"] = model.oob.score
        return attributes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
