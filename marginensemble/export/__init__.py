"""Fitted models in the formats of other tools."""

from ._onnx import to_onnx
from ._shap import to_shap

__all__ = ["to_onnx", "to_shap"]
