"""The method on compiled trees of five styles."""

from typing import Any, ClassVar

import numpy as np

from .._members.block import Grower
from .._members.forest import ForestGrower
from .._members.rows import Rows
from .._method.bags import SUBSAMPLE, Bagging
from .._method.spaces import Learner, Space
from .._trees.styles import STYLES, Settings
from ..weights import Constraint
from .parameters import (
    BOOLEAN,
    COMMON_RULES,
    NONE,
    Rule,
    fraction,
    integer,
    is_real,
    list_of,
    one_of,
    real,
)
from .random_forest import BaseForest

_TREND = Rule(lambda value: is_real(value) and value in (-1, 0, 1), "-1, 0 or 1")


class MarginForestClassifier(BaseForest):
    """A forest that chooses its styles of tree and its subspaces by their margins.

    A small pilot forest in each candidate space, a style of tree on a subset of the
    columns, estimates its margins out of bag. A linear program weights the spaces,
    and the committee is grown from them by those weights [1]_.

    Parameters
    ----------
    n_estimators : int, default=101
        The size of the committee. An odd number avoids ties between two classes.
    styles : list of str, default=None
        The styles to choose among; None is all five. ``"coarse"``, ``"greedy"`` and
        ``"random"`` split on one column at a time. ``"oblique"`` and
        ``"wide_oblique"`` also split along discriminant directions.
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that a split reduces. The last two are the same.
    max_depth : int, default=None
        The greatest depth of a tree. None is no limit.
    min_samples_split : int or float, default=2
        The fewest distinct rows, or fraction of all rows, in a node that is split.
    min_samples_leaf : int or float, default=None
        The same for a leaf. None is 1, and lets the coarse style leave nodes of under
        30 rows unsplit.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the weight of a tree's bag in each of its leaves.
    max_features : {"sqrt", "log2"}, int, float or None, default="style"
        The columns of its subspace that a split considers; at most 16 of them
        enter an oblique direction. None is all, and "style" leaves each style its
        own number.
    max_leaf_nodes : int, default=None
        The most leaves of a tree, whose splits are then made best first.
    min_impurity_decrease : float, default=0.0
        The least fall in impurity, times the node's share of the weight of the bag,
        for which a node is split.
    ccp_alpha : float, default=0.0
        The cost of a leaf in minimal cost-complexity pruning. 0 prunes nothing.
    monotonic_cst : array-like of int of shape (n_features,), default=None
        For two classes: 1 if the second one's probability may only rise with a
        column, -1 if it may only fall, and 0 if it is free. Constrained columns
        cannot be categories, and stay out of oblique directions.
    n_subspaces : int, default=15
        The most candidate spaces. There are fewer if X has too few columns for
        that many distinct subspaces.
    subspace_size : float or int, default=2/3
        The columns in a drawn subspace, as a fraction or a number. A categorical
        column counts as one.
    subspaces : list of lists of int or str, default=None
        Your own subspaces, by column index or name. Nothing is added to them, and
        the styles are dealt over them in turn.
    include_full_space : bool, default=True
        Whether each style is also tried on all columns. Those spaces then keep at
        least two thirds of the weight, so that no column is lost.
    voting : {"hard", "soft"}, default="soft"
        Whether the committee counts its members' votes, as the margin theory
        assumes, or averages their probabilities.
    calibrate : bool, default=True
        Whether ``predict_proba`` rescales those shares by ``temperature_``. It
        never changes ``predict``.
    n_pilot_estimators : int, default=6
        The members bagged in each space to estimate its margins. Unless
        `max_samples` is set, each gets half of the pilot's rows.
    max_pilot_samples : int, "auto" or None, default="auto"
        The most rows that the pilot and the linear programs use, drawn by their
        weights. Rare classes get more than their share. "auto" is a quarter of the
        rows, within 1,000 to 10,000, and None is all rows.
    gammas : list of float, default=None
        The target margins to solve the program for. None is 0.6 alone.
    bootstrap : bool, default=True
        Whether each tree gets a bag of the rows. If not, only the pilot uses bags,
        there are no out-of-bag results, and the temperature is 1.
    max_samples : int or float, default=None
        The rows drawn, with replacement, for each bag, as a number or a fraction.
        None is 80% of the rows, without replacement.
    oob_score : "auto", bool or callable, default="auto"
        Whether to keep the out-of-bag attributes; "auto" does whenever there are
        bags. A callable ``metric(y_true, y_pred)`` is given the class indices of the
        rows that have out-of-bag votes, and its result is ``oob_score_``.
    class_weight : dict, "balanced" or "balanced_subsample", default=None
        Weights by label, which multiply the sample weights. Both strings give
        every class the same total weight.
    categorical_features : list of int, str or bool, default=None
        Columns of numbers to treat as categories, by index, name or mask. Text and
        category columns need not be listed.
    n_jobs : int, default=None
        The threads, or joblib workers, to use. None is one and -1 is all.
    random_state : int or RandomState, default=None
        A seed gives the same model for any `n_jobs` and joblib backend.
    verbose : int, default=0
        If positive, show progress bars. Needs the ``progress`` extra.
    warm_start : bool, default=False
        Whether ``fit`` adds members to those of the last fit, up to `n_estimators`.
        It keeps that fit's reading of the columns, its classes, spaces and weights.
        On other rows it drops the out-of-bag attributes and blends the temperatures.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_classes_ : int
        Their number.
    n_features_in_ : int
        The number of columns seen in ``fit``.
    feature_kinds_ : ndarray of shape (n_features,)
        How each column was read: ``"number"``, ``"category"``, ``"ordinal"``,
        ``"datetime"``, ``"duration"``, or ``"unused"`` if it tells no rows apart.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all were strings.
    subspaces_ : list of ndarray
        The columns of each candidate space.
    subspace_styles_ : list of str
        The learner of each.
    subspace_weights_ : ndarray of shape (n_spaces,)
        The chance that a member is grown in each.
    gamma_ : float
        The margin whose program gave those weights; NaN if equal weights won.
    gamma_search_ : GammaSearch
        The training score of every candidate weighting.
    estimators_spaces_ : ndarray of shape (n_estimators,)
        The space of each member, as an index into ``subspaces_``.
    temperature_ : float
        The power to which calibration raises the shares; 1 without calibration.
    voting_ : {"hard", "soft"}
        The voting that the model was fitted with.
    bag_dependence_ : tuple of str
        The reasons, if any, why a member depends on more than a uniform bag.
    oob_score_ : float
        The accuracy of the whole committee, estimated from out-of-bag votes under
        the sample and class weights.
    oob_decision_function_ : ndarray of shape (n_rows, n_classes)
        ``predict_proba`` from those votes; NaN for a row that is in every bag.
    oob_margins_ : ndarray of shape (n_rows,)
        The share of those votes for the row's class, less its strongest rival's.

    See Also
    --------
    MarginSubspaceClassifier : The same method on any scikit-learn classifier.

    References
    ----------
    .. [1] Q. Cai, C. Zhang and C. Peng, "Analysis of classification margin for
       classification accuracy with applications", Neurocomputing, 2008.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from marginensemble import MarginForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MarginForestClassifier(random_state=0).fit(X, y)
    >>> model.predict(X[:2])
    array([0, 0])
    """

    __module__ = "marginensemble"  # the name under which it is saved
    _rules: ClassVar = COMMON_RULES | {
        "styles": one_of(*STYLES) | list_of(one_of(*STYLES)) | NONE,
        "criterion": one_of("gini", "entropy", "log_loss"),
        "max_depth": integer(1) | NONE,
        "min_samples_split": integer(2) | fraction(),
        "min_samples_leaf": integer(1) | fraction() | NONE,
        "max_features": one_of("style", "sqrt", "log2")
        | integer(1)
        | fraction()
        | NONE,
        "min_weight_fraction_leaf": real(0, 0.5),
        "max_leaf_nodes": integer(2) | NONE,
        "min_impurity_decrease": real(0),
        "ccp_alpha": real(0),
        "monotonic_cst": list_of(_TREND) | NONE,
        "bootstrap": BOOLEAN,
        "oob_score": one_of("auto") | BOOLEAN | Rule(callable, "a callable"),
        "warm_start": BOOLEAN,
    }
    _default_gammas = (0.6,)
    _shared_learning = ("its trees search columns ranked and scaled on all rows",)

    def __init__(
        self,
        n_estimators: int = 101,
        *,
        styles: Any = None,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float | None = None,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "style",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        n_subspaces: int = 15,
        subspace_size: float = 2 / 3,
        subspaces: Any = None,
        include_full_space: bool = True,
        voting: str = "soft",
        calibrate: bool = True,
        n_pilot_estimators: int = 6,
        max_pilot_samples: int | str | None = "auto",
        gammas: Any = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: Any = "auto",
        class_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.styles = styles
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.ccp_alpha = ccp_alpha
        self.monotonic_cst = monotonic_cst
        self.n_subspaces = n_subspaces
        self.subspace_size = subspace_size
        self.subspaces = subspaces
        self.include_full_space = include_full_space
        self.voting = voting
        self.calibrate = calibrate
        self.n_pilot_estimators = n_pilot_estimators
        self.max_pilot_samples = max_pilot_samples
        self.gammas = gammas
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.oob_score = oob_score
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start

    def _learners(self) -> list[Learner]:
        names = STYLES if self.styles is None else np.atleast_1d(self.styles).tolist()
        return [self._learner(name) for name in dict.fromkeys(names)]

    def _learner(self, style: str) -> Learner:
        return Learner(style, SUBSAMPLE, STYLES[style])

    def _pilot_baggings(
        self, spaces: list[Space], n_rows: int, n_used: int
    ) -> list[Bagging]:
        if self.max_samples is not None:
            return self._baggings(spaces, n_rows, n_used)
        # Trees on half of the rows grow sooner, and leave more rows to vote on.
        return [Bagging(0.5, replace=False)] * len(spaces)

    def _coverage(self, holds: np.ndarray) -> Constraint:
        return Constraint(holds.all(axis=0, keepdims=True), 2 / 3)

    def _make_grower(
        self, rows: Rows, spaces: list[Space], rng: np.random.Generator
    ) -> Grower:
        settings = Settings(*(getattr(self, name) for name in Settings._fields))
        if self.monotonic_cst is not None:
            trends = rows.check_trends(self.monotonic_cst).astype(np.int8)
            settings = settings._replace(monotonic_cst=trends if trends.any() else None)
        subspaces = [space.columns for space in spaces]
        styles = [space.learner.recipe for space in spaces]
        return ForestGrower(rows, subspaces, styles, settings, rng, self.n_jobs)
