"""Choosing a small subcommittee that votes nearly as well as the whole."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags

from ._votes import Indices, Mask, NativeVoters, read, tally
from .theory._domain import Floats, as_integer
from .theory._error import log_binomial


def prune(estimator: Any, X: Any, y: ArrayLike, n_estimators: int) -> Any:
    """Return a fitted classifier made of `n_estimators` of an ensemble's members.

    Members are added one at a time, each time the one that minimises the expected
    share of rows on which at least half of the subcommittee is wrong, were the rest
    drawn at random. On the given rows the result therefore errs no more often than
    the mean of :func:`~marginensemble.theory.hypergeometric_error`, the bound of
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

    Returns
    -------
    fitted classifier
        It votes hard, takes the same input as `estimator`, and has no out-of-bag
        figures. This package's classifiers give one of their own class, whose clone
        grows that many fresh members. Those of scikit-learn give a
        ``PrunedClassifier``, whose clone fits the whole ensemble and prunes it.
    """
    voters, size = read(estimator), as_integer(n_estimators, "n_estimators")
    if size > voters.n_members:
        raise ValueError(
            f"n_estimators must be at most the {voters.n_members} members of the "
            f"estimator; got {size}."
        )
    matrix, labels = voters.encode_labelled(X, y)
    kept = select_members(voters.votes(matrix) != labels, size)
    native = isinstance(voters, NativeVoters)
    pruned = (_keep_native if native else _keep_scikit)(estimator, kept)
    pruned.pruning_digests_ = (*voters.pruning_digests, voters.digest(matrix, labels))
    return pruned


def select_members(wrong: Mask, size: int) -> Indices:
    """Choose `size` members, in ascending order, by conditional expectations.

    A candidate's vote on a row changes the expected error only if it is pivotal:
    the other members of the finished subcommittee are one wrong vote short of half.
    So the best candidate is the one whose wrong votes are least likely to be pivotal.
    """
    n_members, fatal = len(wrong), (size + 1) // 2
    n_errors = wrong.sum(axis=1)
    wrong = wrong[:, wrong.sum(axis=0) >= fatal]  # other rows cannot be lost
    mistakes = sparse.csr_array(wrong).astype(np.float64)
    wrong_left, short = wrong.sum(axis=0), np.full(wrong.shape[1], fatal - 1)
    free = np.ones(n_members, dtype=bool)
    for step in range(size):
        risk = mistakes @ _pivotality(wrong_left, short, n_members - step, size - step)
        best = np.lexsort((n_errors, np.where(free, risk, np.inf)))[0]
        free[best] = False
        wrong_left, short = wrong_left - wrong[best], short - wrong[best]
    return np.flatnonzero(~free)


def _pivotality(wrong_left: Indices, short: Indices, n_left: int, seats: int) -> Floats:
    """Return, up to a factor, the chance that the other seats take `short` mistakes.

    They are filled from the members left, less one that is wrong on the row and one
    that is right: the candidate, and the member that it is compared with.
    """
    in_pool = wrong_left - 1
    log_ways = log_binomial(in_pool, short)
    log_ways += log_binomial(n_left - 2 - in_pool, seats - 1 - short)
    largest = log_ways.max(initial=-np.inf)
    return np.exp(log_ways - (largest if np.isfinite(largest) else 0))


def _copy_without_oob(estimator: Any, size: int) -> Any:
    smaller = copy(estimator)
    for name in [name for name in vars(smaller) if name.startswith("oob_")]:
        if name.endswith("_"):
            delattr(smaller, name)
    smaller.n_estimators = size
    return smaller


def _keep_native(estimator: Any, kept: Indices) -> Any:
    pruned = _copy_without_oob(estimator, len(kept))
    pruned.committee_ = estimator.committee_.take(kept)
    pruned.bags_ = estimator.bags_.take(kept)
    pruned.estimators_spaces_ = estimator.estimators_spaces_[kept]
    pruned.voting = pruned.voting_ = "hard"
    return pruned


def _keep_scikit(estimator: Any, kept: Indices) -> "PrunedClassifier":
    again = isinstance(estimator, PrunedClassifier)
    pruned = PrunedClassifier(
        clone(estimator.estimator if again else estimator), n_estimators=len(kept)
    )
    pruned.selected_ = estimator.selected_[kept] if again else kept
    for name in ("classes_", "n_features_in_", "feature_names_in_"):
        if hasattr(estimator, name):
            setattr(pruned, name, getattr(estimator, name))
    # What is left of the source holds the seeds from which the bags are redrawn.
    source = _copy_without_oob(estimator._source if again else estimator, len(kept))
    for name in ("estimators_", "estimators_features_"):
        if hasattr(estimator, name):
            members = getattr(estimator, name)
            setattr(pruned, name, [members[index] for index in kept])
            setattr(source, name, getattr(pruned, name))
    pruned._source = source
    return pruned


class PrunedClassifier(ClassifierMixin, BaseEstimator):
    """The hard vote of some members of a scikit-learn ensemble.

    :func:`prune` returns one that is fitted already.

    Parameters
    ----------
    estimator : RandomForestClassifier, ExtraTreesClassifier or BaggingClassifier
        The ensemble that :meth:`fit` clones, fits and prunes.
    n_estimators : int, default=11
        Members to keep.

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
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.
    pruning_digests_ : tuple of str
        Fingerprints of the rows that the members were chosen on.
    """

    selected_: Indices
    classes_: np.ndarray
    estimators_: list[Any]
    _source: Any

    def __init__(self, estimator: Any, n_estimators: int = 11) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators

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
        pruned = prune(clone(self.estimator).fit(X, y), X, y, self.n_estimators)
        if not isinstance(pruned, PrunedClassifier):
            raise TypeError(f"Call prune on a fitted {type(pruned).__name__} instead.")
        for name in ("feature_names_in_", "estimators_features_"):
            self.__dict__.pop(name, None)
        self.__dict__.update(vars(pruned), **self.get_params(deep=False))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the votes.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Shares, in the order of `classes_`.
        """
        voters = read(self)
        votes = voters.votes(voters.encode(X))
        return tally(votes, len(self.classes_)) / len(votes)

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
        return self.classes_[winners]

    @property
    def estimators_samples_(self) -> list[Indices]:
        """The rows that each member was fitted on; empty if they are not known."""
        bags = self._source.estimators_samples_
        if not hasattr(self, "estimators_features_"):  # a forest's trees hold the seeds
            return bags
        complete = len(bags) == self.estimator.n_estimators
        return [bags[index] for index in self.selected_] if complete else []

    def __sklearn_tags__(self) -> Tags:
        tags, source = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        tags.input_tags.sparse = source.sparse
        tags.input_tags.allow_nan = source.allow_nan
        return tags
