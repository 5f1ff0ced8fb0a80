"""The experiment of Cai, Zhang and Peng, on one data set that comes with scikit-learn.

``python -m benchmarks table3`` runs it in full, on the paper's 19 sets.
"""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.tree import DecisionTreeClassifier

from marginensemble import MarginSubspaceClassifier

X, y = load_wine(return_X_y=True)
X, y = X[y < 2], y[y < 2]  # The paper keeps two classes of each set.
folds = StratifiedKFold(3, shuffle=True, random_state=0)

models = {
    "Bagging": BaggingClassifier(n_estimators=100),
    "Random forest": RandomForestClassifier(),
    "Random subspaces": BaggingClassifier(
        n_estimators=100, bootstrap=False, max_features=0.5
    ),
    "Published method": MarginSubspaceClassifier(
        DecisionTreeClassifier(),
        n_estimators=100,
        include_full_space=False,
        n_pilot_estimators=100,
        max_pilot_samples=None,
    ),
}
for name, model in models.items():
    model.set_params(random_state=0)
    results = cross_validate(model, X, y, cv=folds, return_estimator=True)
    print(f"{name:18}test error {1 - results['test_score'].mean():.1%}")

# The paper reports this too. The weights were chosen to make it small.
objectives = [model.gamma_search_.objective for model in results["estimator"]]
print(f"Its training score, which is no test error: {np.mean(objectives):.1%}")
