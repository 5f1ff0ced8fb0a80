"""How many trees are enough, how large can the error be, and how few trees will do?"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from marginensemble import MarginSubspaceClassifier, bounds, plot, prune, theory

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = MarginSubspaceClassifier(random_state=0).fit(X_train, y_train)
print(f"Test error: {1 - model.score(X_test, y_test):.1%}")

# The out-of-bag votes of one fit give the expected error of smaller committees.
curve = theory.expected_error_curve(model, X_train, y_train, k=[1, 5, 21])
for k, error in zip(curve.k, curve.error, strict=True):
    print(f"Expected error at size {k}: {error:.1%}")

# Each bound holds with 95% confidence. The first needs no test rows, and is looser.
print(f"Out-of-bag bound: {bounds.oob_bound(model, X_train, y_train):.1%}")
print(f"Holdout bound: {bounds.holdout_bound(model, X_test, y_test):.1%}")

small = prune(model, X_train, y_train, n_estimators=21)
print(f"Test error of 21 chosen members: {1 - small.score(X_test, y_test):.1%}")

_, axes = plt.subplots(2, 2, figsize=(12, 8), layout="constrained")
plot.MarginDistributionDisplay.from_estimator(
    model, X_train, y_train, by_class=True, ax=axes[0, 0]
)
plot.ExpectedErrorDisplay.from_estimator(model, X_train, y_train, ax=axes[0, 1])
plot.SubspaceWeightsDisplay.from_estimator(model, max_bars=12, ax=axes[1, 0])
plot.GammaSearchDisplay.from_estimator(model, ax=axes[1, 1])
plt.show()
