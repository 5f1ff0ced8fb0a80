"""A display of permutation importances, for which scikit-learn has none."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._formulas.domain import as_integer
from ..margins import oob_permutation_importance
from ._canvas import LITERAL, add_note, draw_bars, feature_names


class PermutationImportanceDisplay:
    """Bars of what is lost when a column is shuffled, with the spread over shuffles.

    Parameters
    ----------
    importances : array-like of shape (n_features, n_repeats)
        The attribute of that name in the result of
        :func:`~marginensemble.margins.oob_permutation_importance` or of
        :func:`sklearn.inspection.permutation_importance`.
    names : array-like of shape (n_features,)
        The columns' names.
    measure : str, default="score"
        The name of what falls.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The bars, the longest first.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self, importances: ArrayLike, names: ArrayLike, measure: str = "score"
    ) -> None:
        self.importances = importances
        self.names = names
        self.measure = measure

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        n_repeats: int = 5,
        random_state: int | np.random.RandomState | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Plot :func:`~marginensemble.margins.oob_permutation_importance`.

        Parameters
        ----------
        estimator : fitted ensemble
            One of this package's classifiers, or a ``RandomForestClassifier``,
            bootstrapped ``ExtraTreesClassifier`` or ``BaggingClassifier``.
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The training rows, in their original order.
        y : array-like of shape (n_rows,)
            Their labels.
        n_repeats : int, default=5
            Shuffles of each column.
        random_state : int, RandomState instance or None, default=None
            Seeds the shuffles.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        PermutationImportanceDisplay
            The display.
        """
        result = oob_permutation_importance(
            estimator, X, y, n_repeats=n_repeats, random_state=random_state
        )
        display = cls(result.importances, feature_names(estimator), "out-of-bag margin")
        return display.plot(ax, **kwargs)

    def plot(self, ax: Any = None, *, max_bars: int = 25, **kwargs: Any) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        max_bars : int, default=25
            The most bars to draw, the longest ones.
        **kwargs : dict
            Passed to matplotlib's ``barh``.

        Returns
        -------
        PermutationImportanceDisplay
            This display.
        """
        falls, names = np.asarray(self.importances), np.asarray(self.names, object)
        if falls.ndim != 2 or len(falls) != len(names):
            raise ValueError(
                "importances must have a row for each name and a column for each "
                f"shuffle; got shape {falls.shape} for {len(names)} names."
            )
        means = falls.mean(axis=1)
        shown = np.argsort(-means, kind="stable")[: as_integer(max_bars, "max_bars")]
        style = {"xerr": falls[shown].std(axis=1), "error_kw": {"linewidth": 1}}
        ax, self.bars_ = draw_bars(ax, means[shown], names[shown], **style | kwargs)
        if len(rest := np.delete(means, shown)):
            add_note(ax, f"Not shown: {len(rest):,} with at most {rest.max():.2g}")
        ax.set_xlabel(
            f"Fall in the {self.measure} when the feature is shuffled\n"
            "(mean \N{PLUS-MINUS SIGN} standard deviation over the shuffles)",
            **LITERAL,
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self
