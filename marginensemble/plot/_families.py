"""A display of how an ensemble weighted its families."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._estimators.ensemble import MarginEnsembleClassifier
from ._canvas import add_legend, draw_bars, get_axes, show_percentages


class FamilyWeightsDisplay:
    """Bars of the families' weights, beside their own errors out of sample.

    Parameters
    ----------
    weights : array-like of shape (n_families,)
        The weight of each family.
    errors : array-like of shape (n_families,)
        Its error alone, or NaN if it was not fitted.
    names : array-like of shape (n_families,)
        Its name.
    mixed_error : float, default=None
        The error of the mixture, marked for comparison.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
        The weights, in the order of `names`.
    error_bars_ : matplotlib BarContainer
        The errors.
    ax_ : matplotlib Axes
        The axes that hold both halves.
    axes_ : ndarray of two matplotlib Axes
        The halves: the weights, then the errors.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self,
        weights: ArrayLike,
        errors: ArrayLike,
        names: ArrayLike,
        mixed_error: float | None = None,
    ) -> None:
        self.weights = weights
        self.errors = errors
        self.names = names
        self.mixed_error = mixed_error

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None, **kwargs: Any) -> Self:
        """Plot the `family_weights_` and `family_errors_` of a fitted ensemble.

        Parameters
        ----------
        estimator : MarginEnsembleClassifier
            The fitted ensemble.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        FamilyWeightsDisplay
            The display.
        """
        if not isinstance(estimator, MarginEnsembleClassifier):
            raise TypeError(
                f"{type(estimator).__name__} has no families. Pass a fitted "
                "MarginEnsembleClassifier, or the last step of its pipeline."
            )
        check_is_fitted(estimator)
        fitted = vars(estimator)
        names, weights = zip(*fitted["family_weights_"].items(), strict=True)
        errors = list(fitted["family_errors_"].values())
        return cls(weights, errors, names, 1 - fitted["oob_score_"]).plot(ax, **kwargs)

    def plot(self, ax: Any = None, **kwargs: Any) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to matplotlib's ``barh``.

        Returns
        -------
        FamilyWeightsDisplay
            This display.
        """
        weights, errors = np.asarray(self.weights), np.asarray(self.errors, float)
        ax, rows = get_axes(ax, 1.4 + 0.35 * len(weights)), np.arange(len(weights))
        ax.set_axis_off()
        left = ax.inset_axes((0, 0, 0.47, 1))
        right = ax.inset_axes((0.53, 0, 0.47, 1), sharey=left)

        self.bars_ = draw_bars(left, weights, self.names, **kwargs)[1]
        left.bar_label(self.bars_, fmt="{:.2f}", padding=3)
        left.set(xlabel="Weight", xlim=(0, 1.2), xticks=np.linspace(0, 1, 5))

        lengths = np.nan_to_num(errors)
        self.error_bars_ = right.barh(rows, lengths, **{"color": "0.75"} | kwargs)
        labels = ["not fitted" if np.isnan(e) else f"{e:.1%}" for e in errors]
        right.bar_label(self.error_bars_, labels, padding=3)
        longest = np.nanmax([*lengths, self.mixed_error or 0, 0.01])
        right.set(xlabel="Error alone, out of sample", xlim=(0, 1.4 * longest))
        show_percentages(right.xaxis)
        right.locator_params(axis="x", nbins=4)
        right.tick_params(labelleft=False)
        if self.mixed_error is not None and not np.isnan(self.mixed_error):
            label = f"Mixed: {self.mixed_error:.1%}"
            right.axvline(self.mixed_error, color="k", linestyle=":", label=label)
            add_legend(right, "lower right", bbox_to_anchor=(1, 1), frameon=False)
        self.ax_, self.axes_, self.figure_ = ax, np.array([left, right]), ax.figure
        return self
