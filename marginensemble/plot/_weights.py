"""Displays of how this package's classifiers weighted their subspaces."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._fitted import read_own
from .._formulas.domain import as_integer
from .._method.model import BaggedModel
from ._canvas import (
    add_legend,
    add_note,
    draw_bars,
    feature_names,
    get_axes,
    show_percentages,
)

_AXIS_LABELS = {
    "subspace": "Weight of the subspace",
    "feature": "Share of the members that may use the feature\n(not its importance)",
    "style": "Weight of the style's subspaces",
}


class SubspaceWeightsDisplay:
    """Bars of the learnt weights, by subspace, by feature or by style.

    Parameters
    ----------
    weights : array-like of shape (n_bars,)
        The length of each bar.
    names : array-like of shape (n_bars,)
        Their names.
    uniform : array-like of shape (n_bars,), default=None
        The lengths that equal weights would give, marked for comparison.
    by : {"subspace", "feature", "style"}, default="subspace"
        What a bar stands for.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The bars, the longest first. Subspaces of weight zero are only counted.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self,
        weights: ArrayLike,
        names: ArrayLike,
        uniform: ArrayLike | None = None,
        by: str = "subspace",
    ) -> None:
        self.weights = weights
        self.names = names
        self.uniform = uniform
        self.by = by

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, by: str = "subspace", ax: Any = None, **kwargs: Any
    ) -> Self:
        """Plot the `subspace_weights_` of a fitted classifier.

        Parameters
        ----------
        estimator : MarginForestClassifier or MarginSubspaceClassifier
            The fitted classifier.
        by : {"subspace", "feature", "style"}, default="subspace"
            What a bar stands for. A feature's bar is the chance that a member may
            use it. For its importance, see :class:`PermutationImportanceDisplay`.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        SubspaceWeightsDisplay
            The display.
        """
        _check_has_spaces(estimator)
        names, holds = _membership(estimator, _checked(by))
        weights, uniform = holds @ estimator.subspace_weights_, holds.mean(axis=1)
        return cls(weights, names, uniform, by).plot(ax, **kwargs)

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
        SubspaceWeightsDisplay
            This display.
        """
        weights, label = np.asarray(self.weights), _AXIS_LABELS[_checked(self.by)]
        ranking = np.argsort(-weights.round(12), kind="stable")
        if self.by == "subspace":
            ranking = ranking[weights[ranking].round(12) > 0]
        shown = ranking[: as_integer(max_bars, "max_bars")]
        if self.by == "feature":  # solid bars by name would look like importances
            kwargs = {"alpha": 0.3} | kwargs
        names = np.asarray(self.names, dtype=object)[shown]
        ax, self.bars_ = draw_bars(ax, weights[shown], names, **kwargs)
        if self.uniform is not None:
            marks = np.asarray(self.uniform)[shown]
            ax.plot(marks, np.arange(len(shown)), "k|", label="With equal weights")
            place = {"bbox_to_anchor": (1, 1), "borderaxespad": 0, "handletextpad": 0}
            add_legend(ax, "lower right", frameon=False, **place)
        if len(rest := np.delete(weights, shown)):
            low, high = (f"{share:.0%}" for share in (rest.min(), rest.max()))
            span = f"{low} to {high}" if rest.max() > 1e-12 else "no weight"
            add_note(ax, f"Not shown: {len(rest):,} with {span}")
        show_percentages(ax.xaxis)
        ax.set_xlabel(label)
        self.ax_, self.figure_ = ax, ax.figure
        return self


class GammaSearchDisplay:
    """The score of the weights that the linear program gives at each target margin.

    The score is what fitting minimised on the pilot's votes. It ranks the candidates,
    and is no estimate of the error: for that, see :class:`ExpectedErrorDisplay`.

    Parameters
    ----------
    gammas : array-like of shape (n_gammas,)
        The target margins tried.
    objectives : array-like of shape (n_gammas,)
        The training score at each.
    uniform_objective : float
        That of equal weights.
    gamma : float
        The margin chosen, or NaN if equal weights were.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self,
        gammas: ArrayLike,
        objectives: ArrayLike,
        uniform_objective: float,
        gamma: float,
    ) -> None:
        self.gammas = gammas
        self.objectives = objectives
        self.uniform_objective = uniform_objective
        self.gamma = gamma

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None, **kwargs: Any) -> Self:
        """Plot the `gamma_search_` of a fitted classifier.

        Parameters
        ----------
        estimator : MarginForestClassifier or MarginSubspaceClassifier
            The fitted classifier.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        GammaSearchDisplay
            The display.
        """
        _check_has_spaces(estimator)
        search = estimator.gamma_search_
        display = cls(
            search.gammas, search.objectives, search.uniform_objective, estimator.gamma_
        )
        return display.plot(ax, **kwargs)

    def plot(self, ax: Any = None, **kwargs: Any) -> Self:
        """Draw the search.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to matplotlib's ``plot``.

        Returns
        -------
        GammaSearchDisplay
            This display.
        """
        order, ax = np.argsort(self.gammas), get_axes(ax)
        gammas, scores = np.take(self.gammas, order), np.take(self.objectives, order)
        style = {"marker": ".", "label": "Weights from the program"} | kwargs
        (self.line_,) = ax.plot(gammas, scores, **style)
        uniform = "Equal weights" + (" (chosen)" if np.isnan(self.gamma) else "")
        ax.axhline(self.uniform_objective, color="grey", linestyle="--", label=uniform)
        chosen = gammas == self.gamma
        if chosen.any():
            ring = {"fillstyle": "none", "markersize": 10, "label": "Chosen"}
            ax.plot(gammas[chosen], scores[chosen], "ko", **ring)
        ax.set_xlabel("Target margin \N{GREEK SMALL LETTER GAMMA}")
        ax.set_ylabel("Training objective (not an error estimate)")
        add_legend(ax, "best")
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _checked(by: str) -> str:
    if by not in _AXIS_LABELS:
        raise ValueError(f"by must be 'subspace', 'feature' or 'style'; got {by!r}.")
    return by


def _check_has_spaces(estimator: Any) -> None:
    if not isinstance(read_own(estimator, "learns no subspace weights"), BaggedModel):
        raise TypeError(
            f"{type(estimator).__name__} weights families, not subspaces. Use "
            "FamilyWeightsDisplay."
        )


def _membership(estimator: Any, by: str) -> tuple[Any, np.ndarray]:
    """Return the names of the bars, and which subspaces count towards each."""
    subspaces, styles = estimator.subspaces_, estimator.subspace_styles_
    if by == "style":
        names = np.unique(styles)
        return names, names[:, None] == np.asarray(styles)
    if by == "subspace":
        of_all = f"of {estimator.n_features_in_:,} features"
        titles = [
            f"#{index}: {styles[index]}, {len(columns):,} {of_all}"
            for index, columns in enumerate(subspaces)
        ]
        return titles, np.eye(len(subspaces))
    holds = np.zeros((estimator.n_features_in_, len(subspaces)), dtype=bool)
    for index, columns in enumerate(subspaces):
        holds[columns, index] = True
    return feature_names(estimator), holds
