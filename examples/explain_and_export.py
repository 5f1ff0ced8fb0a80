"""Explain a forest, and run it in onnxruntime. Needs the shap and onnx extras."""

import numpy as np
import shap
from onnxruntime import InferenceSession
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from marginensemble import MarginForestClassifier, export

data = load_wine()
X_train, X_test, y_train, y_test = train_test_split(
    data.data, data.target_names[data.target], random_state=0
)

# shap's TreeExplainer reads only axis-aligned styles. ONNX takes all five.
model = MarginForestClassifier(styles=["coarse", "greedy", "random"], random_state=0)
probabilities = model.fit(X_train, y_train).predict_proba(X_test)

explainer = shap.TreeExplainer(export.to_shap(model))
winner = probabilities[0].argmax()
values = explainer.shap_values(X_test[0])[:, winner]
print(f"Why the first test row is {model.classes_[winner]}:")
print(f"  {explainer.expected_value[winner]:+.3f}  any row")
for column in np.argsort(-np.abs(values)):
    print(f"  {values[column]:+.3f}  {data.feature_names[column]}")
print(f"  {model.predict_shares(X_test)[0, winner]:6.3f}  predict_shares")

session = InferenceSession(export.to_onnx(model).SerializeToString())
labels, exported = session.run(["label", "probabilities"], {"X": X_test})
print(f"Test accuracy in onnxruntime: {np.mean(labels == y_test):.1%}")
print(f"Largest gap to predict_proba: {np.abs(exported - probabilities).max():.1g}")
