"""The method on families of different learners."""

import warnings
from collections import Counter
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import Tags

from .._method.families.boosting import boosting_is_useful, fit_boosted
from .._method.families.cross_fitting import cross_fit
from .._method.families.folds import SMALL_TABLE, TINY_TABLE, Scored, usable_rows
from .._method.families.kernel import fit_kernel, kernel_is_useful
from .._method.families.model import FamilyModel, mix_families
from .._method.training import TrainingData
from .._method.workers import Workers
from .base import BaseClassifier
from .forest import MarginForestClassifier
from .parameters import COMMON_RULES, list_of, make_generator, one_of
from .subspace import CLASSIFIER, classifier_name, takes_sparse

_FAMILIES = ("forest", "boosted", "kernel")
# Beside boosted trees on a long table, a forest gets too little weight to repay more.
_MINOR_FOREST: dict[str, Any] = {
    "n_estimators": 50,
    "n_subspaces": 5,
    "max_pilot_samples": 2000,
}


class MarginEnsembleClassifier(BaseClassifier):
    """A forest, boosted trees and a kernel machine, weighted by their margins.

    Each family scores the training rows with members that were not fitted on them.
    Those scores calibrate it, and the linear program of [1]_ weights the families by
    their margins. Their sizes and rates follow the table, so nothing needs tuning.

    Parameters
    ----------
    families : list of str or classifiers, default=("forest", "boosted", "kernel")
        What to mix. A scikit-learn classifier is fitted five times, each time without
        a fifth of the rows, and steps aside if the data make it raise a ValueError.
        So does the kernel machine on a dense table of over 5,000 rows.
    calibrate : bool, default=True
        Whether one last temperature sharpens or softens ``predict_proba``. The
        families' own temperatures always apply.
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
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all were strings.
    family_weights_ : dict of str to float
        Each family's part of ``predict_shares``. One of weight zero is not kept. A
        classifier is named after its class, with a number if several share that.
    family_errors_ : dict of str to float
        Each family's own error out of sample, on the rows that all of them scored;
        NaN for one that stepped aside.
    temperature_ : float
        The last temperature, or 1 without calibration.
    oob_score_ : float
        The accuracy of the mixed out-of-sample scores, under the sample and class
        weights. The same rows stopped the boosting and chose the weights.
    oob_margins_ : ndarray of shape (n_rows,)
        The share of those scores for the row's class, less its strongest rival's;
        NaN for a row that a kept family did not score.

    See Also
    --------
    MarginForestClassifier : The forest alone, which is quicker and can be pruned.

    References
    ----------
    .. [1] Q. Cai, C. Zhang and C. Peng, "Analysis of classification margin for
       classification accuracy with applications", Neurocomputing, 2008.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from marginensemble import MarginEnsembleClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MarginEnsembleClassifier(random_state=0).fit(X, y)
    >>> model.predict(X[:2])
    array([0, 0])
    >>> list(model.family_weights_)
    ['forest', 'boosted', 'kernel']
    """

    __module__ = "marginensemble"  # the name under which it is saved
    _rules: ClassVar = {"families": list_of(one_of(*_FAMILIES) | CLASSIFIER)} | {
        name: COMMON_RULES[name]
        for name in ("calibrate", "n_jobs", "random_state", "verbose")
    }
    _load_model = staticmethod(FamilyModel.from_state)

    def __init__(
        self,
        families: Any = _FAMILIES,
        *,
        calibrate: bool = True,
        class_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.families = families
        self.calibrate = calibrate
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _learn(self, data: TrainingData) -> FamilyModel:
        rng = make_generator(self.random_state)
        results = self._fit_families(_by_name(self.families), data, rng)
        return mix_families(results, data, self.calibrate, rng)

    def _fit_families(
        self, families: dict[str, Any], data: TrainingData, rng: np.random.Generator
    ) -> dict[str, Scored | None]:
        """Fit at least one family, and give None for those that step aside."""
        results: dict[str, Scored | None] = dict.fromkeys(families)
        streams = dict(zip(families, rng.spawn(len(families)), strict=True))
        chosen, workers, failures = _worth_fitting(families, data), self._workers, {}
        for name in chosen:
            family, stream = families[name], streams[name]
            if not isinstance(family, str):
                try:
                    results[name] = cross_fit(family, name, data, stream, workers)
                except ValueError as error:
                    if isinstance(error, TypeError):  # as for a wrong parameter
                        raise
                    failures[name] = error
            elif family == "forest":
                is_minor = "boosted" in chosen and len(data.rows) > SMALL_TABLE
                results[name] = _fit_forest(data, stream, workers, is_minor)
            else:
                fit = fit_boosted if family == "boosted" else fit_kernel
                results[name] = fit(usable_rows(data), stream, workers)

        if not any(results.values()):
            if failures:
                raise next(iter(failures.values()))
            results["forest"] = _fit_forest(data, rng, workers, is_minor=False)
        for name, failure in failures.items():
            message = f"The family {name!r} could not be fitted, and gets no weight"
            warnings.warn(f"{message}: {failure}", FitFailedWarning, stacklevel=4)
        return results

    def _public_attributes(self, model: Any) -> dict[str, Any]:
        return super()._public_attributes(model) | {
            "family_weights_": {each.name: each.weight for each in model.outcomes},
            "family_errors_": {each.name: each.error for each in model.outcomes},
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._rules["families"].accepts(self.families):
            tags.input_tags.sparse = all(
                isinstance(each, str) or takes_sparse(each) for each in self.families
            )
        return tags


def _fit_forest(
    data: TrainingData, rng: np.random.Generator, workers: Workers, is_minor: bool
) -> Scored:
    forest = MarginForestClassifier(
        calibrate=False,
        random_state=int(rng.integers(2**32)),
        **workers._asdict(),
        **_MINOR_FOREST if is_minor else {},
    )
    if len(data.rows) <= TINY_TABLE:
        forest.set_params(n_estimators=301)
    model = forest._learn(data)
    assert model.oob is not None
    shares = model.oob.shares
    is_right = np.where(np.isnan(shares[:, 0]), np.nan, shares.argmax(axis=1) == data.y)
    shortfall = model.oob.score - data.mean(is_right)
    (trees,) = model.committee.blocks
    return Scored(trees, data.of_rows(shares), shortfall)


def _by_name(families: Any) -> dict[str, Any]:
    """Name the families. Classifiers of one class are numbered, as in a pipeline."""
    names = [str(f) if isinstance(f, str) else classifier_name(f) for f in families]
    totals, named = Counter(names), {}
    for index, (name, family) in enumerate(zip(names, families, strict=True)):
        if totals[name] > 1:
            if isinstance(family, str):
                raise ValueError(f"families lists {name!r} twice. List it once.")
            name = f"{name}-{names[: index + 1].count(name)}"
        named[name] = family
    return named


def _worth_fitting(families: dict[str, Any], data: TrainingData) -> list[str]:
    """Name the families that suit the table or, if none does, all of them."""
    if np.ptp(data.rows.y) == 0:  # Only the forest can do with a single class.
        return []
    suits = {
        "boosted": boosting_is_useful(data.rows),
        "kernel": kernel_is_useful(data.rows),
    }
    return [name for name in families if suits.get(name, True)] or list(families)
