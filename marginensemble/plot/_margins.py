"""Displays of the margins of an ensemble, and of the error that they predict."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._extras import import_extra
from .._fitted import read
from .._formulas.domain import as_integer, as_sample
from ..margins import margin_distribution
from ..theory import expected_error_curve
from ._canvas import add_legend, get_axes, shorten, show_percentages


class MarginDistributionDisplay:
    """The cumulative distribution of margins, whose height at zero is the error.

    Parameters
    ----------
    margins : array-like of shape (n_rows,)
        Margins of any kind. NaN is left out.
    labels : array-like of shape (n_rows,), default=None
        Each row's class, to draw a curve for each class too.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve of all rows.
    class_lines_ : list of matplotlib Line2D
        The curves of the classes, the one with the largest error first.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(self, margins: ArrayLike, labels: ArrayLike | None = None) -> None:
        self.margins = margins
        self.labels = labels

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        oob: bool = True,
        by_class: bool = False,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Plot the margins of a fitted ensemble's hard votes.

        Parameters
        ----------
        estimator : fitted ensemble
            One of this package's classifiers, or a ``RandomForestClassifier``,
            ``ExtraTreesClassifier`` or ``BaggingClassifier``.
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The training rows in their original order or, if `oob` is false, any rows.
        y : array-like of shape (n_rows,)
            Their labels.
        oob : bool, default=True
            Whether to count only the votes of members not fitted on a row.
        by_class : bool, default=False
            Whether to add a curve for each class.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        MarginDistributionDisplay
            The display.
        """
        margins, indices = read(estimator).margins(X, y, oob=oob)
        labels = estimator.classes_[indices] if by_class else None
        kwargs.setdefault("name", "Out of bag" if oob else "All rows")
        return cls(margins, labels).plot(ax, **kwargs)

    def plot(
        self,
        ax: Any = None,
        *,
        name: str = "All rows",
        max_classes: int = 8,
        **kwargs: Any,
    ) -> Self:
        """Draw the distribution.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        name : str, default="All rows"
            The curve's name in the legend.
        max_classes : int, default=8
            The most classes to draw, those with the largest errors.
        **kwargs : dict
            Passed to matplotlib's ``plot`` for the curve of all rows.

        Returns
        -------
        MarginDistributionDisplay
            This display.
        """
        sample, classes = as_sample(self.margins), self._margins_by_class()
        shown = classes[: as_integer(max_classes, "max_classes")]
        ax = get_axes(ax)
        span = min(-1, sample.min()), max(1, sample.max())
        style = ({"color": "black", "zorder": 3} if classes else {}) | kwargs
        self.line_ = _draw_distribution(ax, sample, span, name, style)
        self.class_lines_ = [
            _draw_distribution(ax, margins, span, f"Class {label}", {"linewidth": 1})
            for label, margins in shown
        ]
        ax.axvline(0, color="grey", linestyle=":", linewidth=1)
        ax.set(xlabel="Margin", ylabel="Share of rows with at most this margin")
        show_percentages(ax.yaxis)
        title = "Share at or below 0"
        if len(shown) < len(classes):
            title += f"\n(the {len(shown)} worst of {len(classes)} classes)"
        add_legend(ax, "best", title=title, title_fontsize="small", alignment="left")
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _margins_by_class(self) -> list[tuple[Any, np.ndarray]]:
        """Return each class with its margins, the largest error first."""
        if self.labels is None:
            return []
        margins, labels = np.asarray(self.margins, float), np.asarray(self.labels)
        if labels.shape != margins.shape:
            raise ValueError(
                f"labels must have shape {margins.shape}; got {labels.shape}."
            )
        known = ~np.isnan(margins)
        names, indices = np.unique(labels[known], return_inverse=True)
        ends = np.cumsum(np.bincount(indices))[:-1]
        groups = np.split(margins[known][np.argsort(indices)], ends)
        pairs = zip(names, groups, strict=True)
        return sorted(pairs, key=lambda pair: (-np.mean(pair[1] <= 0), pair[1].mean()))


def _draw_distribution(
    ax: Any, margins: np.ndarray, span: tuple[float, float], name: Any, style: dict
) -> Any:
    steps = np.concatenate([span[:1], np.unique(margins), span[1:]])
    label = f"{shorten(name, 28)}: {margin_distribution(margins, 0):.1%}"
    style = {"drawstyle": "steps-post", "label": label} | style
    return ax.plot(steps, margin_distribution(margins, steps), **style)[0]


class ExpectedErrorDisplay:
    """The expected error of the hard vote against the size of the committee.

    Parameters
    ----------
    k : array-like of shape (n_sizes,)
        Committee sizes.
    error : array-like of shape (n_sizes,)
        The expected error at each.
    standard_error : array-like of shape (n_sizes,), default=None
        Drawn as a band around the curve.
    effective_k : array-like of shape (n_sizes,), default=None
        The mean numbers of votes behind the estimates. Where they fall below 90% of
        `k`, the curve is dotted and labelled as an extrapolation.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve, as far as the votes support it.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self,
        k: ArrayLike,
        error: ArrayLike,
        standard_error: ArrayLike | None = None,
        effective_k: ArrayLike | None = None,
    ) -> None:
        self.k = k
        self.error = error
        self.standard_error = standard_error
        self.effective_k = effective_k

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        k: ArrayLike | None = None,
        *,
        oob: bool = True,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Plot :func:`~marginensemble.theory.expected_error_curve`.

        Parameters
        ----------
        estimator : fitted ensemble
            One of this package's classifiers, or a ``RandomForestClassifier``,
            ``ExtraTreesClassifier`` or ``BaggingClassifier``.
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The training rows in their original order or, without `oob`, unseen rows.
        y : array-like of shape (n_rows,)
            Their labels.
        k : array-like of int, default=None
            Committee sizes. By default, odd sizes up to that of the committee.
        oob : bool, default=True
            Whether to count only the votes of members not fitted on a row.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        ExpectedErrorDisplay
            The display.
        """
        sizes = None if k is None else np.unique(k)
        curve = expected_error_curve(estimator, X, y, sizes, oob=oob)
        kwargs.setdefault("name", "Out of bag" if oob else "Given rows")
        display = cls(curve.k, curve.error, curve.standard_error, curve.effective_k)
        return display.plot(ax, **kwargs)

    def plot(self, ax: Any = None, *, name: str = "Estimate", **kwargs: Any) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        name : str, default="Estimate"
            The curve's name in the legend.
        **kwargs : dict
            Passed to matplotlib's ``plot``.

        Returns
        -------
        ExpectedErrorDisplay
            This display.
        """
        k, error, ax = np.asarray(self.k), np.asarray(self.error), get_axes(ax)
        reached = k if self.effective_k is None else np.asarray(self.effective_k)
        end = np.count_nonzero(reached >= 0.9 * k)
        style = {"marker": ".", "label": shorten(name)} | kwargs
        (self.line_,) = ax.plot(k[:end], error[:end], **style)
        color, rest = self.line_.get_color(), slice(max(end - 1, 0), None)
        if end < len(k):
            label = f"Extrapolated from about {reached[-1]:.0f} votes a row"
            ax.plot(k[rest], error[rest], ":", color=color, label=label)
        if self.standard_error is not None:
            spread = np.asarray(self.standard_error)
            ends = np.clip([error - spread, error + spread], 0, 1)
            label = "\N{PLUS-MINUS SIGN} one standard error"
            ax.fill_between(k, *ends, color=color, alpha=0.15, linewidth=0, label=label)
        show_percentages(ax.yaxis)
        ticker = import_extra("matplotlib.ticker", "plot")
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        ax.set(xlabel="Members in the committee", ylabel="Expected error of its vote")
        add_legend(ax, "upper right")
        self.ax_, self.figure_ = ax, ax.figure
        return self
