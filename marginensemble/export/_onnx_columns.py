"""The inputs of the ONNX graph, and their encoding as ``Schema.encode`` does it."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

from .._graph import Graph, Port
from .._method.committee import Committee
from .._table import FIRST_LEVEL, MISSING, OTHER, Encoding, Schema
from .._table.cells import EXACT_INTEGERS
from .._table.levels import Category, round_to_float32
from .._table.names import column_title
from .._table.times import Time

ROWS = "n_rows"
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

# onnxruntime calls str() on each object, so this is how missing values reach it.
_MISSING_TEXT = ("", "nan", "None", "<NA>")
_MISSING_INTEGER = {"i": -(2**63), "u": 2**64 - 1}  # the first is also NaT


def fits_in_matrix(schema: Schema) -> bool:
    """Tell whether floats can stand for all columns."""
    return not any(
        isinstance(rule, Time) or _is_text(rule) or _has_huge_levels(rule)
        for rule in schema.encodings.values()
    )


def column_ports(
    schema: Schema, committee: Committee, dtype: Any, unit: str, taken: Collection[str]
) -> list[Port]:
    """Declare an input for each column, under its own name unless that is taken."""
    names = [""] * schema.n_features if schema.names is None else schema.names.tolist()
    ports, used, given = [], set(taken), set(names)
    for column, own_name in enumerate(names):
        name, rule = own_name or f"x{column}", schema.describe(column)
        while name in used or (name != own_name and name in given):
            name += "_"
        used.add(name)
        if _is_text(rule):
            port = Port(name, object, [ROWS], "Text; empty if missing.")
        elif isinstance(rule, Time):
            port = Port(name, np.int64, [ROWS], _describe_time(rule, unit))
        elif rule.origin or _has_huge_levels(rule):
            integer = _integer_type(schema, committee, column)
            doc = f"Integers; {_MISSING_INTEGER[integer.kind]} if missing."
            port = Port(name, integer, [ROWS], doc)
        else:
            port = Port(name, dtype, [ROWS], "Numbers; NaN if missing.")
        ports.append(port)
    return ports


def encode_matrix(graph: Graph, schema: Schema, port: Port) -> str:
    """Turn one matrix of floats into the encoded matrix."""
    schema.refuse_float32(lambda _: np.dtype(port.dtype) == np.float32)
    matrix = graph.cast(port.name, np.float64)
    if not (rules := {j: schema.describe(j) for j in schema.recoded}):
        return matrix
    recoded = [
        _encode_floats(graph, rule, graph("Gather", matrix, [column], axis=1), port)
        for column, rule in rules.items()
    ]
    places = np.arange(schema.n_features)
    places[list(rules)] = schema.n_features + np.arange(len(rules))
    return graph("Gather", graph("Concat", matrix, *recoded, axis=1), places, axis=1)


def encode_columns(graph: Graph, schema: Schema, ports: list[Port], unit: str) -> str:
    """Turn an input for each column into the encoded matrix."""
    schema.refuse_float32(lambda column: np.dtype(ports[column].dtype) == np.float32)
    columns = []
    for column, port in enumerate(ports):
        rule, kind = schema.describe(column), np.dtype(port.dtype).kind
        if isinstance(rule, Category) and kind == "O":
            codes = dict.fromkeys(_MISSING_TEXT, MISSING) | _codes_of_texts(rule)
            encoded = _from_codes(
                graph, rule, _look_up(graph, port.name, codes, object)
            )
        elif kind == "f":
            values = graph.cast(port.name, np.float64)
            encoded = _encode_floats(graph, rule, values, port)
        else:
            encoded = _encode_integers(graph, rule, port, TICKS_PER_SECOND[unit])
        columns.append(graph("Unsqueeze", encoded, [1]))
    return graph("Concat", *columns, axis=1)


def _codes_of_texts(rule: Category) -> dict[str, int]:
    """List the levels, also as ``str`` writes the booleans and dates that they were."""
    spellings = {*rule.levels, *(level.strip() for level in rule.levels)}
    codes = {text: rule.code(text) for text in sorted(spellings)}
    printed = ["True", "False"]
    for level in rule.levels:
        with suppress(ValueError):
            printed.append(str(datetime.fromisoformat(level)))
    return codes | {t: rule.code(t) for t in printed if rule.code(t) != OTHER}


def _is_text(rule: Encoding) -> bool:
    return isinstance(rule, Category) and rule.holds != "numbers"


def _describe_time(rule: Any, unit: str) -> str:
    since = " since 1970" if rule.kind == "datetime" else ""
    if since and rule.zoned is not False:
        since += " in UTC"
    return f"Time in {unit}{since}; NaT is -2**63."


def _has_huge_levels(rule: Encoding) -> bool:
    return any(isinstance(x, int) and abs(x) > EXACT_INTEGERS for x in rule.levels)


def _integer_type(schema: Schema, committee: Committee, column: int) -> np.dtype:
    """Choose a type for the integers that the model knows in a column."""
    rule, cuts = schema.describe(column), committee.thresholds(column)
    cuts = np.append(cuts[np.isfinite(cuts)], 0.0)
    known = rule.levels or [rule.origin + int(x) for x in (cuts.min(), cuts.max())]
    for dtype in (np.int64, np.uint64):
        limits = np.iinfo(dtype)
        if all(isinstance(x, int) and limits.min <= x <= limits.max for x in known):
            return np.dtype(dtype)
    raise ValueError(
        f"{column_title(schema.names, column)} holds numbers that no ONNX type can "
        "carry exactly. Convert it to floats or to text, and fit again."
    )


def _look_up(graph: Graph, values: str, codes: dict[Any, int], dtype: Any) -> str:
    found = graph(
        "LabelEncoder",
        values,
        domain="ai.onnx.ml",
        keys_tensor=np.array(list(codes), dtype),
        values_tensor=np.array(list(codes.values()), np.int64),
        default_tensor=np.array([OTHER], np.int64),
    )
    return graph.cast(found, np.float64)


def _from_codes(graph: Graph, rule: Category, codes: str) -> str:
    """Turn the codes of an ordinal's levels into their places in its order."""
    if rule.kind == "category":
        return codes
    places = graph("Sub", codes, float(FIRST_LEVEL))
    return graph("Where", graph("Less", places, 0.0), np.nan, places)


def _look_up_floats(graph: Graph, rule: Category, values: str, port: Port) -> str:
    """Find the codes of numbers, which like their levels may have been in float32."""
    narrow = np.dtype(port.dtype) == np.float32
    codes = {np.nan: MISSING}
    for level in rule.levels:
        rounded = round_to_float32(level)
        is_float32 = narrow and abs(rounded) < np.finfo(np.float32).max
        codes[rounded] = rule.code(np.float32(rounded) if is_float32 else rounded)
        codes[level] = rule.code(level)
    found = _look_up(graph, values, codes, np.float64)
    if narrow or not rule.float32_levels:
        return found
    rounded_values = graph.cast(graph.cast(values, np.float32), np.float64)
    nearby = _look_up(graph, rounded_values, rule.float32_levels, np.float64)
    return graph("Where", graph("Equal", found, float(OTHER)), nearby, found)


def _encode_floats(graph: Graph, rule: Encoding, values: str, port: Port) -> str:
    if isinstance(rule, Category):
        return _from_codes(graph, rule, _look_up_floats(graph, rule, values, port))
    if not rule.origin:
        return values
    rounded = float(rule.origin)
    rest = float(rule.origin - int(rounded))
    return graph("Sub", graph("Sub", values, rounded), rest)


def _encode_integers(graph: Graph, rule: Encoding, port: Port, per_second: int) -> str:
    """Encode times, or integers too large for floats, with a single rounding."""
    values, dtype = port.name, np.dtype(port.dtype)
    signed, missing = graph.cast(values, np.int64), _MISSING_INTEGER[dtype.kind]

    def wrap(integer: int) -> int:
        return (integer + 2**63) % 2**64 - 2**63

    if isinstance(rule, Category):
        codes = {wrap(missing): MISSING} | {wrap(x): rule.code(x) for x in rule.levels}
        return _from_codes(graph, rule, _look_up(graph, signed, codes, np.int64))
    if isinstance(rule, Time):
        ticks = graph("Mod", values, per_second)
        seconds = graph("Div", graph("Sub", values, ticks), per_second)
        coarse = graph.cast(graph("Sub", seconds, rule.origin), np.float64)
        fine = graph("Div", graph.cast(ticks, np.float64), float(per_second))
    else:  # the difference may not fit in 64 bits, but those of the halves are exact
        low = np.array(2**32 - 1, dtype)
        coarse, fine = (
            graph("Sub", graph.cast(graph("BitwiseAnd", values, mask), np.float64), at)
            for mask, at in [
                (~low, float(rule.origin >> 32 << 32)),
                (low, float(rule.origin % 2**32)),
            ]
        )
    is_missing = graph("Equal", signed, wrap(missing))
    return graph("Where", is_missing, np.nan, graph("Add", coarse, fine))
