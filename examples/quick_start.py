"""Fit both classifiers on data that comes with scikit-learn."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from marginensemble import MarginForestClassifier, MarginSubspaceClassifier

data = load_breast_cancer()
X_train, X_test, y_train, y_test = train_test_split(
    data.data, data.target, stratify=data.target, random_state=0
)

print("The first run compiles the trees' code, and later runs reuse it.", flush=True)
for model in (MarginSubspaceClassifier(), MarginForestClassifier()):
    model.set_params(random_state=0).fit(X_train, y_train)
    weights = model.subspace_weights_
    print(f"\n{type(model).__name__}")
    print(f"  Test accuracy: {model.score(X_test, y_test):.1%}")
    print(f"  Out-of-bag accuracy: {model.oob_score_:.1%}")
    print(f"  Spaces with any weight: {(weights > 0).sum()} of {len(weights)}")
    print(f"  Style of the heaviest: {model.subspace_styles_[weights.argmax()]}")
    print(f"  Top column: {data.feature_names[model.feature_importances_.argmax()]}")
