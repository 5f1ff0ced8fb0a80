"""Permutation importance measured on out-of-bag margins."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Bunch, check_random_state

from .._fitted import read
from .._formulas.domain import Floats, Integers, Mask, as_integer
from .._formulas.margins import vote_margins
from .._method.committee import Committee


def oob_permutation_importance(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    n_repeats: int = 5,
    max_samples: int | None = 10_000,
    random_state: int | np.random.RandomState | None = None,
) -> Bunch:
    """Measure how far the mean out-of-bag margin falls when a column is shuffled.

    No test set is needed, because each member votes only on rows that it was not
    fitted on. A column that the members merely memorised, such as noise with many
    distinct values, therefore scores about zero, unlike in ``feature_importances_``.
    Columns that can stand in for one another share their importance.

    Parameters
    ----------
    estimator : fitted ensemble
        One of this package's classifiers, or a ``RandomForestClassifier``,
        bootstrapped ``ExtraTreesClassifier`` or ``BaggingClassifier``.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
        The training rows, in their original order.
    y : array-like of shape (n_rows,)
        Their labels. Rows count equally, whatever weights they had in fitting.
    n_repeats : int, default=5
        Shuffles of each column.
    max_samples : int or None, default=10_000
        The most rows to measure on, drawn at random. None uses all.
    random_state : int, RandomState instance or None, default=None
        Seeds the shuffles and the choice of rows.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        As from :func:`sklearn.inspection.permutation_importance`, with one entry
        for each column of `X`, a categorical one included.

        importances_mean : ndarray of shape (n_features,)
            The mean fall of the margin, which itself lies in [-1, 1].
        importances_std : ndarray of shape (n_features,)
            Its standard deviation over the shuffles.
        importances : ndarray of shape (n_features, n_repeats)
            The fall in each shuffle.
    """
    n_repeats = as_integer(n_repeats, "n_repeats")
    rng, ensemble = check_random_state(random_state), read(estimator)
    matrix, labels = ensemble.encode_labelled(X, y)
    mask = ensemble.out_of_bag(matrix, labels)
    rows = np.flatnonzero(mask.any(axis=0))
    if max_samples is not None and as_integer(max_samples, "max_samples") < len(rows):
        rows = np.sort(rng.choice(rows, int(max_samples), replace=False))
    # Indexing copies, so the user's array is never the one that is shuffled.
    shuffler = _Shuffler(ensemble.committee, matrix[rows], labels[rows], mask[:, rows])
    orders = np.array([rng.permutation(len(rows)) for _ in range(n_repeats)])

    used = ensemble.committee.used_columns()
    importances = np.zeros((matrix.shape[1], n_repeats))
    for columns in _unshared_groups(used):
        importances[columns] = shuffler.falls(columns, used[:, columns], orders)
    return Bunch(
        importances_mean=importances.mean(axis=1),
        importances_std=importances.std(axis=1),
        importances=importances,
    )


def _unshared_groups(used: Mask) -> Iterator[Integers]:
    """Group the used columns so that no member reads two columns of a group.

    A group can be shuffled at once, since a changed vote points to one column. A
    wide table then needs about as many passes as one member has columns.
    """
    n_readers = used.sum(axis=0)
    columns = np.argsort(-n_readers, kind="stable")[: np.count_nonzero(n_readers)]
    busy = [0] * len(used)  # for each member, a bit for each group that it reads
    groups: dict[int, list[int]] = {}
    for column, is_reader in zip(columns, used.T[columns], strict=True):
        readers = np.flatnonzero(is_reader).tolist()
        taken = 0
        for member in readers:
            taken |= busy[member]
        first_free = ~taken & (taken + 1)
        for member in readers:
            busy[member] |= first_free
        groups.setdefault(first_free.bit_length(), []).append(column)
    return (np.sort(group) for group in groups.values())


class _Shuffler:
    """Out-of-bag votes on fixed rows, and what shuffling columns does to them."""

    def __init__(
        self, committee: Committee, matrix: Any, labels: Integers, mask: Mask
    ) -> None:
        self.committee, self.matrix = committee, matrix
        self.labels, self.mask = labels, mask
        self.by_column = matrix.tocsc() if sparse.issparse(matrix) else matrix
        self.votes = committee.votes(matrix, mask)
        self.counts = committee.tally(matrix, {"hard"}, mask).hard
        self.margins = vote_margins(self.counts, labels)

    def falls(self, columns: Integers, used: Mask, orders: Integers) -> Floats:
        """Return the fall of the mean margin for each column and order of rows."""
        values = self.by_column[:, columns]
        revote, step = self._revote_dense, 1
        if sparse.issparse(values):
            # Few rows of a sparse column change, so several orders share a pass.
            values, revote, step = values.tocsr(), self._revote_sparse, 5
        falls = []
        for start in range(0, len(orders), step):
            batch = orders[start : start + step]
            cases, votes = revote(columns, values, batch.ravel(), used)
            falls.append(self._fall(cases, votes, used, len(batch)))
        return np.hstack(falls)

    # A case is one row under one order, numbered as order * n_rows + row. Both ways
    # of voting again return the cases, and the votes on them or -1 where not asked.

    def _revote_dense(
        self, columns: Integers, values: Any, donors: Integers, used: Mask
    ) -> tuple[Integers, Integers]:
        shuffled = values[donors]
        asked = self.mask & _affected(values != shuffled, used)
        self.matrix[:, columns] = shuffled
        votes = self.committee.votes(self.matrix, asked)
        self.matrix[:, columns] = values
        return np.arange(len(donors)), votes

    def _revote_sparse(
        self, columns: Integers, values: Any, donors: Integers, used: Mask
    ) -> tuple[Integers, Integers]:
        rows = np.arange(len(donors)) % len(self.labels)
        filled = np.diff(values.indptr) > 0
        cases = np.flatnonzero(filled[rows] | filled[donors])
        rows, moved = rows[cases], values[donors[cases]]
        changed = values[rows].toarray() != moved.toarray()
        part = self.matrix[rows]
        in_group = np.zeros(part.shape[1], dtype=bool)
        in_group[columns] = True
        part.data[in_group[part.indices]] = 0
        indices = columns.astype(moved.indices.dtype)[moved.indices]
        part = part + type(part)((moved.data, indices, moved.indptr), part.shape)
        asked = self.mask[:, rows] & _affected(changed, used)
        return cases, self.committee.votes(part, asked)

    def _fall(
        self, cases: Integers, votes: Integers, used: Mask, n_orders: int
    ) -> Floats:
        """Recount each pair of column and case in which some vote changed."""
        n_rows, n_classes = self.counts.shape
        before = self.votes.take(cases % n_rows, axis=1)
        member, at = np.nonzero((votes >= 0) & (votes != before))
        keys = used.argmax(axis=1)[member] * n_orders * n_rows + cases[at]
        pairs, pair = np.unique(keys, return_inverse=True)
        cell, row = np.divmod(pairs, n_rows)
        size = len(pairs) * n_classes
        gained = np.bincount(pair * n_classes + votes[member, at], minlength=size)
        lost = np.bincount(pair * n_classes + before[member, at], minlength=size)
        counts = self.counts[row] + (gained - lost).reshape(-1, n_classes)
        fall = self.margins[row] - vote_margins(counts, self.labels[row])
        totals = np.bincount(cell, fall, minlength=used.shape[1] * n_orders)
        return totals.reshape(-1, n_orders) / n_rows


def _affected(changed: Mask, used: Mask) -> Mask:
    """Return where the one column that each member reads has changed."""
    return changed.T[used.argmax(axis=1)] & used.any(axis=1, keepdims=True)
