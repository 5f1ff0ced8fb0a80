"""Explain a forest, and run it in onnxruntime. Needs pandas, shap and onnx."""

import numpy as np
from onnxruntime import InferenceSession
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from marginensemble import MarginForestClassifier, explain, export

data = load_wine(as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(
    data.data, data.target_names[data.target], random_state=0
)
model = MarginForestClassifier(random_state=0).fit(X_train, y_train)
probabilities = model.predict_proba(X_test)

winner = probabilities[0].argmax()
why = explain(model, X_test[:1], background=X_train[:100])[0, :, winner]
print(f"Why the first test row is {model.classes_[winner]}:")
print(f"  {why.base_values:+.3f}  any row")
for j in np.argsort(-np.abs(why.values)):
    print(f"  {why.values[j]:+.3f}  {why.feature_names[j]} = {why.data[j]:g}")
print(f"  {probabilities[0, winner]:6.3f}  predict_proba")

print("The top of one tree:")
print(export.to_text(model.estimators_[0], max_depth=2))

session = InferenceSession(export.to_onnx(model).SerializeToString())
labels, exported = session.run(["label", "probabilities"], {"X": X_test.to_numpy()})
print(f"Test accuracy in onnxruntime: {np.mean(labels == y_test):.1%}")
print(f"Largest gap to predict_proba: {np.abs(exported - probabilities).max():.1g}")
