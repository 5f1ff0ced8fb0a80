"""Making the arrays of a state small without loss, and checksumming a state.

A state is made of dictionaries, lists, arrays, strings, numbers and None. Anything
else, such as a user's learner, passes through untouched.
"""

import zlib
from typing import Any

import numpy as np

_LEAST_SIZE = 256  # a smaller array is not worth describing
_SPARSE_SHARE = 1 / 16
_INTEGERS = (np.uint8, np.int8, np.uint16, np.int16, np.int32)
_MARK = "compressed_dtype"


def compress(state: Any) -> Any:
    """Store each array in the least dtype that holds it, leaving out runs of zeros."""
    if isinstance(state, dict):
        return {key: compress(value) for key, value in state.items()}
    if isinstance(state, list):
        return [compress(value) for value in state]
    is_numeric = isinstance(state, np.ndarray) and state.dtype.kind in "iuf"
    if not is_numeric or state.size < _LEAST_SIZE:
        return state
    values, places = state.ravel(), None
    if np.count_nonzero(values) < _SPARSE_SHARE * values.size:
        places = _narrow(np.flatnonzero(values))
        values = values[places]
    return {
        _MARK: state.dtype.name,
        "shape": list(state.shape),
        "places": places,
        "values": _narrow(values),
    }


def expand(state: Any) -> Any:
    """Undo `compress`. No array of the result is mapped to a file."""
    if isinstance(state, list):
        return [expand(value) for value in state]
    if not isinstance(state, dict):
        return np.array(state) if isinstance(state, np.ndarray) else state
    if _MARK not in state:
        return {key: expand(value) for key, value in state.items()}
    array = np.zeros(state["shape"], state[_MARK])
    places = slice(None) if state["places"] is None else state["places"]
    array.ravel()[places] = state["values"]
    return array


def checksum(state: Any, start: int = 0) -> int:
    """Return a CRC-32 that is the same on every machine. It detects damage only."""
    if isinstance(state, dict):
        state = sorted(state.items())
    if isinstance(state, np.ndarray) and state.dtype.kind in "biuf":
        little_endian = np.ascontiguousarray(state, state.dtype.newbyteorder("<"))
        start = checksum([little_endian.dtype.str, *state.shape], start)
        return zlib.crc32(little_endian.ravel().view(np.uint8).data, start)
    if isinstance(state, np.ndarray | np.generic):
        state = state.tolist()
    if isinstance(state, list | tuple):
        for item in state:
            start = checksum(item, start)
        return zlib.crc32(b"]", start)
    is_plain = state is None or type(state) in (str, int, float, bool)
    return zlib.crc32(ascii(state).encode() if is_plain else b"?", start)


def _narrow(array: np.ndarray) -> np.ndarray:
    low, high = array.min(initial=0), array.max(initial=0)
    for dtype in _INTEGERS:
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            narrow = array.astype(dtype, copy=False)
            exact = array.dtype.kind != "f" or np.array_equal(narrow, array)
            return narrow if exact else array
    return array
