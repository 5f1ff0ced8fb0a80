"""Cross-validate both classifiers and a random forest on the same folds."""

from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

from marginensemble import MarginForestClassifier, MarginSubspaceClassifier

CLASSIFIERS = (RandomForestClassifier, MarginSubspaceClassifier, MarginForestClassifier)
folds = StratifiedKFold(3, shuffle=True, random_state=0)

print("Test error: the mean of three folds, and their standard deviation.")
for load in (load_wine, load_breast_cancer, load_digits):
    X, y = load(return_X_y=True)
    print(f"\n{load.__name__.removeprefix('load_')}, {len(y)} rows")
    for classifier in CLASSIFIERS:
        errors = 1 - cross_val_score(classifier(random_state=0), X, y, cv=folds)
        print(f"  {classifier.__name__:26}{errors.mean():5.1%} ({errors.std():.1%})")
