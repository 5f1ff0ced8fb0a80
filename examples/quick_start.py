"""Fit two of the classifiers beside a random forest, on data from scikit-learn."""

from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from marginensemble import MarginEnsembleClassifier, MarginForestClassifier

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

print("The first run compiles the trees' code, and later runs reuse it.", flush=True)
print(f"{'':26}{'Test error':>12}{'Its own estimate':>18}")
for model in (
    RandomForestClassifier(oob_score=True, random_state=0),
    MarginForestClassifier(random_state=0),
    MarginEnsembleClassifier(random_state=0),
):
    error = 1 - model.fit(X_train, y_train).score(X_test, y_test)
    print(f"{type(model).__name__:26}{error:12.1%}{1 - model.oob_score_:18.1%}")
