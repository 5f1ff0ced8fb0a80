"""The method on scikit-learn's own estimators."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from .._members.block import Grower
from .._members.default_trees import RECIPES
from .._members.learner_grower import LearnerGrower
from .._members.rows import Rows
from .._method.bags import BOOTSTRAP, Bagging
from .._method.spaces import Learner, Space
from ..weights import Constraint
from .bagging import BaseMarginBagging
from .parameters import COMMON_RULES, NONE, Rule, list_of

_DEFAULT_BAGGING = Bagging(1.6, replace=True)  # puts 80% of the rows into a bag
_DEFAULT_PILOT_TREES = 50  # in all spaces together
_LEAST_PILOT_MEMBERS, _MOST_PILOT_MEMBERS = 2, 6  # in a space, by default
_MOST_UNDER_WEIGHTS = 12
_DEFAULT_GAMMAS = (0.5, 0.7)  # smaller ones fit the noise of so small a pilot
_PUBLISHED_GAMMAS = tuple(step / 20 for step in range(1, 21))


def _is_classifier(value: Any) -> bool:
    methods = ("fit", "get_params")
    if isinstance(value, type) or not all(hasattr(value, name) for name in methods):
        return False
    if not hasattr(value, "__sklearn_tags__"):
        return hasattr(value, "predict")
    # A StackingClassifier shows its predict only once it is fitted.
    return is_classifier(value) or (
        hasattr(value, "predict") and not is_regressor(value)
    )


CLASSIFIER = Rule(_is_classifier, "a scikit-learn classifier instance")


class MarginSubspaceClassifier(BaseMarginBagging):
    """Bagged classifiers, grown in the feature subspaces that give the best margins.

    A small pilot ensemble in each candidate subspace estimates its margins out of
    bag. A linear program weights the subspaces, and the committee is grown from
    them by those weights [1]_.

    Parameters
    ----------
    estimator : classifier or list of classifiers, default=None
        The learners, dealt over the subspaces in turn. None is three styles of
        ``DecisionTreeClassifier``: with random thresholds, greedy and coarse.
    n_estimators : int, default=101
        The size of the committee. An odd number avoids ties between two classes.
    n_subspaces : int, default=25
        The most candidate spaces. There are fewer if X has too few columns for
        that many distinct subspaces.
    subspace_size : float or int, default=2/3
        The columns in a drawn subspace, as a fraction or a number. A categorical
        column counts as one.
    subspaces : list of lists of int or str, default=None
        Your own subspaces, by column index or name. Nothing is added to them, and
        the learners are dealt over them in turn.
    include_full_space : bool, default=True
        Whether each learner is also tried on all columns. Every column then stays
        in three quarters of the weight, so that none is lost.
    voting : {"hard", "soft"}, default="hard"
        Whether the committee counts its members' votes, as the margin theory
        assumes, or averages their probabilities.
    calibrate : bool, default=True
        Whether ``predict_proba`` rescales those shares by ``temperature_``. It
        never changes ``predict``.
    n_pilot_estimators : int, default=None
        The members bagged in each space to estimate its margins. None is 6 with your
        own `estimator`. The default trees get about 50 in all, and 2 to 6 a space;
        under skewed sample weights, up to 12.
    max_pilot_samples : int, "auto" or None, default="auto"
        The most rows that the pilot and the linear programs use, drawn by their
        weights. Rare classes get more than their share. "auto" is a quarter of the
        rows, within 1,000 to 10,000, and None is all rows.
    gammas : list of float, default=None
        The target margins to solve the program for. None is 0.05, 0.10, ..., 1 with
        your own `estimator`, and 0.5 and 0.7 with the default trees.
    max_samples : int or float, default=None
        The rows drawn, with replacement, for each bag, as a number or a fraction.
        None is 1.0 with your own `estimator`, and 1.6 with the default trees.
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
    MarginForestClassifier : The same method on compiled trees; faster and better.

    References
    ----------
    .. [1] Q. Cai, C. Zhang and C. Peng, "Analysis of classification margin for
       classification accuracy with applications", Neurocomputing, 2008.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from marginensemble import MarginSubspaceClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MarginSubspaceClassifier(random_state=0).fit(X, y)
    >>> model.predict(X[:2])
    array([0, 0])
    """

    __module__ = "marginensemble"  # the name under which it is saved
    _rules: ClassVar = COMMON_RULES | {
        "estimator": CLASSIFIER | list_of(CLASSIFIER) | NONE,
        "n_pilot_estimators": COMMON_RULES["n_pilot_estimators"] | NONE,
    }

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 101,
        *,
        n_subspaces: int = 25,
        subspace_size: float = 2 / 3,
        subspaces: Any = None,
        include_full_space: bool = True,
        voting: str = "hard",
        calibrate: bool = True,
        n_pilot_estimators: int | None = None,
        max_pilot_samples: int | str | None = "auto",
        gammas: Any = None,
        max_samples: float | None = None,
        class_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.n_subspaces = n_subspaces
        self.subspace_size = subspace_size
        self.subspaces = subspaces
        self.include_full_space = include_full_space
        self.voting = voting
        self.calibrate = calibrate
        self.n_pilot_estimators = n_pilot_estimators
        self.max_pilot_samples = max_pilot_samples
        self.gammas = gammas
        self.max_samples = max_samples
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _estimators(self) -> list[Any]:
        if self.estimator is None:
            return []
        return (
            [self.estimator] if hasattr(self.estimator, "fit") else list(self.estimator)
        )

    def _learners(self) -> list[Learner]:
        # One kind of bag for all: oob_bound needs bags that ignore the space chosen.
        if self.estimator is None:
            return [Learner(name, _DEFAULT_BAGGING, RECIPES[name]) for name in RECIPES]
        return [
            Learner(classifier_name(each), BOOTSTRAP, clone(each))
            for each in self._estimators()
        ]

    @property
    def _default_gammas(self) -> tuple[float, ...]:
        return _DEFAULT_GAMMAS if self.estimator is None else _PUBLISHED_GAMMAS

    def _pilot_members(self, n_spaces: int, sample: Rows) -> int:
        if self.n_pilot_estimators is not None:
            return self.n_pilot_estimators
        if self.estimator is not None:
            return _MOST_PILOT_MEMBERS
        n_each = _DEFAULT_PILOT_TREES // n_spaces
        n_each = min(max(n_each, _LEAST_PILOT_MEMBERS), _MOST_PILOT_MEMBERS)
        # Where a few rows hold most of the weight, each of them needs more votes.
        return min(round(n_each * sample.skew()), _MOST_UNDER_WEIGHTS)

    def _coverage(self, holds: np.ndarray) -> Constraint:
        return Constraint(holds, 3 / 4)

    def _make_grower(
        self, rows: Rows, spaces: list[Space], rng: np.random.Generator
    ) -> Grower:
        subspaces = [space.columns for space in spaces]
        recipes = [space.learner.recipe for space in spaces]
        return LearnerGrower(rows, subspaces, recipes, rng)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._rules["estimator"].accepts(self.estimator):
            tags.input_tags.sparse = all(
                takes_sparse(each) for each in self._estimators()
            )
        return tags


def takes_sparse(estimator: Any) -> bool:
    return (
        hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
    )


def classifier_name(estimator: Any) -> str:
    return type(
        estimator[-1] if isinstance(estimator, Pipeline) else estimator
    ).__name__
