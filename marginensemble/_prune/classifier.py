"""`prune`, and the classifier that it makes of a scikit-learn ensemble."""

from copy import copy
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from .._fitted import read
from .._fitted.scikit import ScikitEnsemble
from .._formulas.domain import Floats, Integers, as_integer
from .._method.calibration import fit_temperature, soften
from .._method.model import BaggedModel
from .._saving import SavedEstimator
from .._table import Matrix
from .scikit import PrunedEnsemble
from .selection import select_members


def prune(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    n_estimators: int,
    *,
    voting: str | None = None,
) -> Any:
    """Return a fitted classifier made of `n_estimators` of an ensemble's members.

    Members are added one at a time, each time the one that minimises the expected
    share of rows on which at least half of the subcommittee is wrong, were the rest
    drawn at random. On the given rows their hard vote therefore errs no more often
    than the mean of :func:`~marginensemble.theory.hypergeometric_error`, the bound of
    Proposition 2 of Cai, Zhang and Peng. Nothing is promised about other rows.

    Parameters
    ----------
    estimator : fitted ensemble
        One of this package's classifiers, or a ``RandomForestClassifier``,
        ``ExtraTreesClassifier`` or ``BaggingClassifier``. It is left unchanged.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
        The rows to choose on. Afterwards they are no longer test rows.
    y : array-like of shape (n_rows,)
        Their labels.
    n_estimators : int
        Members to keep. An odd number avoids ties between two classes.
    voting : {"hard", "soft"}, default=None
        How they vote. By default, this package's classifiers keep their voting, and
        the members of scikit-learn's vote hard.

    Returns
    -------
    fitted classifier
        It takes the same input as `estimator`, and has no out-of-bag figures. This
        package's classifiers give one of their own class, calibrated again on `X`,
        whose clone grows that many fresh members. Those of scikit-learn give a
        ``PrunedClassifier``, whose clone fits the whole ensemble and prunes it.
    """
    ensemble, size = read(estimator), as_integer(n_estimators, "n_estimators")
    ensemble.committee.check_divisible()
    if voting is not None:
        _check_voting(voting)
    if size > len(ensemble.committee):
        raise ValueError(
            f"n_estimators must be at most the {len(ensemble.committee)} members of "
            f"the estimator; got {size}."
        )
    matrix, labels = ensemble.encode_labelled(X, y)
    kept = select_members(ensemble.committee.votes(matrix) != labels, size)
    digest = ensemble.fingerprint(matrix, labels)
    if isinstance(ensemble, ScikitEnsemble):
        if isinstance(estimator, PrunedClassifier):
            estimator, voting = estimator.estimator, voting or estimator.voting
        pruned = PrunedClassifier(clone(estimator), size, voting=voting or "hard")
        pruned._set_model(PrunedEnsemble.of(ensemble, kept, digest))
        return pruned
    whole = cast(BaggedModel, ensemble)
    digests, voting = (*whole.pruning_digests, digest), voting or whole.voting
    model = replace(whole.take(kept), voting=voting, pruning_digests=digests)
    if whole.temperature is not None:
        temperature = _temperature(model, whole, matrix, labels)
        model = replace(model, temperature=temperature)
    pruned = copy(estimator).set_params(n_estimators=size, voting=voting)
    pruned._set_model(model)
    return pruned


def _check_voting(voting: Any) -> None:
    if voting not in ("hard", "soft"):
        raise ValueError(f"voting must be 'hard' or 'soft'; got {voting!r}.")


def _temperature(
    model: BaggedModel, whole: BaggedModel, matrix: Matrix, labels: Integers
) -> float:
    """Calibrate the kept members, but never by their votes on rows that they saw."""
    is_training_data = whole.is_training_data(matrix, labels)
    if is_training_data and model.bags is not None:
        mask = model.bags.out_of_bag()
        shares = model.committee.shares(matrix, model.voting, mask)
        shares = soften(shares, mask.sum(axis=0), len(mask))
        # A row that had no weight in fitting has none here.
        rows = slice(None) if model.bags.eligible is None else model.bags.eligible
        return fit_temperature(shares[rows], labels[rows])
    if is_training_data or whole.has_memorised(matrix, labels):
        return 1.0
    return fit_temperature(model.shares(matrix), labels)


class PrunedClassifier(ClassifierMixin, SavedEstimator):
    """The vote of some members of a scikit-learn ensemble.

    :func:`prune` returns one that is fitted already.

    Parameters
    ----------
    estimator : RandomForestClassifier, ExtraTreesClassifier or BaggingClassifier
        The ensemble that :meth:`fit` clones, fits and prunes.
    n_estimators : int, default=11
        Members to keep.
    voting : {"hard", "soft"}, default="hard"
        Whether their votes are counted or their probabilities averaged.

    Attributes
    ----------
    estimators_ : list of classifiers
        The members kept. They predict indices into `classes_`.
    estimators_features_ : list of ndarray
        The columns that each reads, if the source was a ``BaggingClassifier``.
    selected_ : ndarray of shape (n_estimators,)
        Their positions in the whole ensemble.
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_features_in_ : int
        The number of columns seen in fitting.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.
    """

    __module__ = "marginensemble"  # the name under which it is saved
    _model: PrunedEnsemble

    def __init__(
        self, estimator: Any, n_estimators: int = 11, *, voting: str = "hard"
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.voting = voting

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit the whole ensemble, and prune it on the same rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,)
            Their labels.

        Returns
        -------
        PrunedClassifier
            This classifier.
        """
        _check_voting(self.voting)
        pruned = prune(
            clone(self.estimator).fit(X, y), X, y, self.n_estimators, voting=self.voting
        )
        if not isinstance(pruned, PrunedClassifier):
            raise TypeError(f"Call prune on a fitted {type(pruned).__name__} instead.")
        self._set_model(pruned._model)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the hard or soft votes.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Shares, in the order of `classes_`.
        """
        ensemble = read(self)
        return ensemble.committee.shares(ensemble.encode(X), self.voting)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the most votes, the first of them in a tie.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels.
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self._model.classes[winners]

    @property
    def estimators_samples_(self) -> list[Integers]:
        """The rows that each member was fitted on; empty if they are not known."""
        check_is_fitted(self)
        return self._model.samples

    @staticmethod
    def _load_model(state: dict[str, Any]) -> PrunedEnsemble:
        return PrunedEnsemble(**state)

    def _public_attributes(self, model: PrunedEnsemble) -> dict[str, Any]:
        source = vars(model.estimator)
        names = (
            "classes_",
            "estimators_",
            "estimators_features_",
            "n_features_in_",
            "feature_names_in_",
        )
        shared = {name: source[name] for name in names if name in source}
        return shared | {"selected_": model.selected}

    def __sklearn_tags__(self) -> Tags:
        tags, source = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        tags.input_tags.sparse = source.sparse
        tags.input_tags.allow_nan = source.allow_nan
        return tags
