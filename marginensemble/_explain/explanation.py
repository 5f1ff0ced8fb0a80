"""The public function, which hands Shapley values to shap in the user's own terms."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._extras import import_extra
from .._fitted import read_own
from .._table import Matrix, Schema
from .._table.names import shown_names
from .shapley import shapley_values


def explain(
    estimator: Any,
    X: Any,
    background: Any,
    random_state: int | np.random.RandomState | None = 0,
) -> Any:
    """Share out each row's probabilities among its columns. Needs the ``shap`` extra.

    The values are Shapley values, in which a column that is left out takes its value
    from the background rows. With the base values they add up to ``predict_proba``.
    A categorical column is one feature, and one that the model does not use gets zero.

    Parameters
    ----------
    estimator : fitted classifier of this package
        The model, with members of any kind.
    X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The rows to explain.
    background : array-like, data frame or sparse matrix
        The rows to compare with, such as a sample of 100 training rows. All of them
        are used, so beyond 200 the time grows in proportion.
    random_state : int, RandomState instance or None, default=0
        Seeds the orders in which columns are tried. With up to 8 columns the values
        are exact, and it has no effect.

    Returns
    -------
    shap.Explanation
        Its ``values`` have the shape (n_rows, n_features, n_classes), and its
        ``base_values`` are the background's mean probabilities. Choose a class before
        plotting, as in ``shap.plots.waterfall(explanation[0, :, 1])``.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> from marginensemble import MarginForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MarginForestClassifier(random_state=0).fit(X, y)
    >>> explanation = explain(model, X[:5], background=X[::3])
    >>> totals = explanation.base_values + explanation.values.sum(axis=1)
    >>> np.allclose(totals, model.predict_proba(X[:5]))
    True
    """
    model, owner = read_own(estimator, "cannot be explained"), type(estimator).__name__
    shap, schema = import_extra("shap", "shap"), model.schema
    seed = check_random_state(random_state).randint(2**31 - 1)
    matrix = model.encode(X, owner)
    try:
        others = model.encode(background, owner)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(
            f"background must be a table like X. Read as one: {error}"
        ) from error
    values, base = shapley_values(
        partial(model.probabilities, n_jobs=estimator.n_jobs),
        matrix,
        others,
        model.committee.used_columns().max(axis=0),
        seed,
    )
    data = _users_values(schema, X, matrix, owner)
    names = shown_names(schema.names, schema.n_features)
    is_mixed = data.dtype == object
    return shap.Explanation(
        values,
        base_values=np.tile(base, (len(values), 1)),
        data=data,
        display_data=np.frompyfunc(_as_text, 1, 1)(data) if is_mixed else None,
        feature_names=[_as_text(name) for name in names],
        output_names=[_as_text(str(label)) for label in model.classes],
    )


def _users_values(schema: Schema, X: Any, matrix: Matrix, owner: str) -> np.ndarray:
    """Return the cells of X. Numbers are floats, by which shap colours its plots."""
    numbers = matrix.copy() if isinstance(matrix, np.ndarray) else matrix.toarray()
    if not (recoded := schema.recoded):
        return numbers
    cells = numbers.astype(object)
    for own, row in zip(cells, schema.open(X, owner).rows(), strict=True):
        own[recoded] = [row[j] for j in recoded]
    return cells


class _Text(str):
    """Equals the user's text, but is drawn without "$" turning it into mathematics.

    shap's plots have no switch for that. They call ``str`` or ``split`` on a label.
    """

    __slots__ = ()

    def __str__(self) -> str:
        return self.replace("$", r"\$")

    def split(self, *args: Any, **kwargs: Any) -> list[str]:
        return [_Text(part) for part in super().split(*args, **kwargs)]


def _as_text(cell: Any) -> Any:
    return _Text(cell) if isinstance(cell, str) and "$" in cell else cell
