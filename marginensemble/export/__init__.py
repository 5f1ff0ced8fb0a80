"""Fitted models in the formats of other tools."""

from ._onnx import to_onnx
from ._shap import to_shap
from ._text import to_text

__all__ = ["to_onnx", "to_shap", "to_text"]
