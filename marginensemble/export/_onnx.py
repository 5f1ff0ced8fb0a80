"""A committee of trees as an ONNX model."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._graph import Graph, Port
from .._method.calibration import calibrate_in_graph
from ._model import read_model, warn_of_rounding
from ._onnx_columns import (
    ROWS,
    TICKS_PER_SECOND,
    column_ports,
    encode_columns,
    encode_matrix,
    fits_in_matrix,
)

_LABEL, _PROBABILITIES = _OUTPUTS = ("label", "probabilities")


def to_onnx(
    estimator: Any,
    *,
    dtype: DTypeLike = np.float64,
    by_column: bool = False,
    time_unit: str = "us",
) -> Any:
    """Convert a committee of decision trees to ONNX. Needs the ``onnx`` extra.

    A model of numbers takes one matrix, ``X``. A model of text or times takes a
    vector for each column, named after it, or ``x0``, ``x1``, ... if it has no name.
    The outputs are ``label`` and ``probabilities``, which agree with ``predict``
    and ``predict_proba``.

    Parameters
    ----------
    estimator : MarginForestClassifier or MarginSubspaceClassifier
        A fitted committee of decision trees.
    dtype : {numpy.float64, numpy.float32}, default=numpy.float64
        The type in which numbers are passed in. The graph works in float64.
    by_column : bool, default=False
        Whether to take a vector for each column even if all are numbers. Integers
        beyond 2**53 are then passed in exactly, as int64 or uint64.
    time_unit : {"s", "ms", "us", "ns"}, default="us"
        The unit of the int64 in which datetimes and durations are passed in.

    Returns
    -------
    onnx.ModelProto
        The model. Each input's ``doc_string`` says how to mark a missing value.

    Raises
    ------
    ValueError
        If a member is not a decision tree, if ONNX has no type for a column or for
        the labels, or if the file would exceed 2 GB.

    Notes
    -----
    The graph does not parse text: a category must be spelt as in training, with or
    without the spaces around it, and numbers and times must be passed as numbers.
    It reads an infinity, which ``predict`` refuses, as the largest finite number.

    Examples
    --------
    >>> from onnxruntime import InferenceSession
    >>> from sklearn.datasets import load_iris
    >>> from marginensemble import MarginForestClassifier, export
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MarginForestClassifier(random_state=0).fit(X, y)
    >>> session = InferenceSession(export.to_onnx(model).SerializeToString())
    >>> labels, probabilities = session.run(None, {"X": X[:2]})
    >>> labels.tolist()
    [0, 0]
    """
    model = read_model(estimator)
    if dtype not in (np.float64, np.float32, float, "float64", "float32"):
        raise ValueError(f"dtype must be float64 or float32; got {dtype!r}.")
    if time_unit not in list(TICKS_PER_SECOND):
        raise ValueError(
            f"time_unit must be one of {list(TICKS_PER_SECOND)}; got {time_unit!r}."
        )
    schema, labels = model.schema, _typed_labels(model.classes)
    if by_column or not fits_in_matrix(schema):
        inputs = column_ports(schema, model.committee, dtype, time_unit, _OUTPUTS)
        graph = Graph({port.name for port in inputs})
        encoded = encode_columns(graph, schema, inputs, time_unit)
    else:
        for column in [j for j, rule in schema.encodings.items() if rule.origin][:1]:
            warn_of_rounding(schema, column, "Pass by_column=True to keep them exact.")
        inputs = [Port("X", dtype, [ROWS, schema.n_features], "NaN if missing.")]
        graph = Graph(())
        encoded = encode_matrix(graph, schema, inputs[0])

    shares = model.committee.add_to_graph(graph, encoded, model.voting)
    calibrated = calibrate_in_graph(graph, shares, len(labels), model.temperature)
    graph("Identity", calibrated, name=_PROBABILITIES)
    winners = graph("ArgMax", shares, axis=1, keepdims=0)
    graph("Gather", labels, winners, name=_LABEL)
    outputs = [
        Port(_LABEL, labels.dtype, [ROWS]),
        Port(_PROBABILITIES, np.float64, [ROWS, len(labels)]),
    ]
    return graph.model(type(estimator).__name__, inputs, outputs)


def _typed_labels(classes: np.ndarray) -> np.ndarray:
    """Return the labels in a type that ONNX has."""
    values = classes.tolist()
    if all(isinstance(label, str) for label in values):
        return np.array(values, dtype=object)
    labels = np.array(values) if classes.dtype == object else classes
    if labels.dtype.kind in "biuf" and labels.tolist() == values:
        return labels
    raise ValueError(
        f"ONNX has no type for labels such as {classes[-1]!r}. Fit on labels that "
        "are text, booleans or numbers of at most 64 bits."
    )
