"""Writing an ONNX graph as a sequence of calls."""

from collections.abc import Callable, Collection, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ._extras import import_extra

OPSETS = {"": 18, "ai.onnx.ml": 5}
MAX_BYTES = 2**31 - 2**24  # protobuf's limit, less room for the nodes


class Port(NamedTuple):
    """An input or output of a graph. Text has the dtype ``object``."""

    name: str
    dtype: DTypeLike
    shape: Sequence[int | str | None]
    doc: str = ""


def narrowed(integers: np.ndarray) -> np.ndarray:
    """Return integers in the smallest signed type that holds them."""
    farthest = min(int(integers.min(initial=0)), ~int(integers.max(initial=0)))
    return integers.astype(np.min_scalar_type(farthest))


class Graph:
    """Collects nodes and constants. A value in the graph is known by its name.

    Parameters
    ----------
    reserved : collection of str
        The names of the inputs and outputs, which no other value will get.
    """

    def __init__(self, reserved: Collection[str]) -> None:
        self._onnx = import_extra("onnx", "onnx")
        self._names = (n for i in count() if (n := f"v{i}") not in reserved)
        self._nodes: list[Any] = []
        self._first_nodes: list[Any] = []
        self._constants: dict[str, np.ndarray] = {}
        self._n_bytes = 0

    def __call__(
        self, operator: str, *inputs: Any, name: str = "", **attributes: Any
    ) -> str:
        """Add a node and name its output. An input that is no name is a constant.

        An attribute may be a scalar, an array or a list of integers.
        """
        name = name or next(self._names)
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        domain = attributes.pop("domain", None)
        node = self._onnx.helper.make_node(operator, names, [name], domain=domain)
        node.attribute.extend(self._attribute(*item) for item in attributes.items())
        self._nodes.append(node)
        return name

    def constant(self, value: Any) -> str:
        """Store an array. Python's numbers become int64 or float64."""
        array, name = np.asarray(value), next(self._names)
        if isinstance(value, int | list) and array.dtype.kind == "i":
            array = array.astype(np.int64)
        self._constants[name] = self._count(array)
        return name

    def compact_constant(self, integers: np.ndarray, dtype: DTypeLike) -> str:
        """Store integers in their smallest type. The runtime widens them on loading."""
        name, stored = next(self._names), self.constant(narrowed(integers))
        # Outside any loop, it is converted once even by a runtime that folds nothing.
        self._first_nodes.append(
            self._onnx.helper.make_node("Cast", [stored], [name], to=self._type(dtype))
        )
        return name

    def repeat(self, row: np.ndarray, like: str) -> str:
        """Return a matrix that has this row once for each row of another."""
        shape = self("Concat", self("Shape", like, end=1), [len(row)], axis=0)
        return self("Expand", row, shape)

    def argsort(self, vector: str) -> str:
        """Return the places of a vector's items, from the largest down."""
        size, names = self("Shape", vector), [next(self._names), next(self._names)]
        self._nodes.append(self._onnx.helper.make_node("TopK", [vector, size], names))
        return names[1]

    def cast(self, value: str, dtype: DTypeLike) -> str:
        """Convert a value to another element type."""
        return self("Cast", value, to=self._type(dtype))

    def loop(
        self,
        n_turns: str,
        state: Sequence[Port],
        turn: Callable[..., tuple[str, Sequence[Port]]],
    ) -> list[str]:
        """Repeat ``turn(index, *state)``, at most `n_turns` times if that is given.

        It returns whether to go on, and the next state followed by any values to
        stack over the turns. The result names the last state and the stacks.
        """
        counters = [Port("", np.int64, []), Port("", np.bool_, [])]
        inputs = [p._replace(name=next(self._names)) for p in [*counters, *state]]
        outer, self._nodes = self._nodes, []
        again, results = turn(inputs[0].name, *(port.name for port in inputs[2:]))
        body = self._graph("turn", inputs, [Port(again, np.bool_, []), *results])
        self._nodes = outer
        arguments = [n_turns, self.constant(True), *(port.name for port in state)]
        names = [next(self._names) for _ in results]
        outer.append(self._onnx.helper.make_node("Loop", arguments, names, body=body))
        return names

    def by_blocks(
        self, matrix: str, most_rows: int, transform: Callable[[str], Port]
    ) -> str:
        """Transform a matrix a block of rows at a time, which bounds the memory.

        `transform` describes a matrix with as many rows, and a known number of columns.
        """
        # Blocks must be of one size to be stacked, so the last may repeat the last row.
        # No rows make no block, since some runtimes' operators crash on an empty one.
        n_rows, most_rows = self("Shape", matrix, end=1), max(most_rows, 1)
        last = self("Sub", self("Squeeze", n_rows), 1)
        n_blocks = self("Div", self("Add", last, most_rows), most_rows)
        size = self("Div", self("Add", last, n_blocks), self("Max", n_blocks, 1))
        places = self("Range", 0, size, 1)
        results: list[Port] = []

        def turn(index: str) -> tuple[str, list[Port]]:
            rows = self("Min", self("Add", places, self("Mul", index, size)), last)
            results.append(transform(self("Gather", matrix, rows)))
            return self("Identity", True), results

        (blocks,) = self.loop(n_blocks, [], turn)
        stacked = self("Reshape", blocks, [-1, results[0].shape[1]])
        return self("Slice", stacked, [0], n_rows)

    def model(self, name: str, inputs: list[Port], outputs: list[Port]) -> Any:
        """Return the finished ``ModelProto``."""
        helper, self._nodes = self._onnx.helper, self._first_nodes + self._nodes
        opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
        model = helper.make_model(
            self._graph(name, inputs, outputs),
            opset_imports=opsets,
            ir_version=helper.find_min_ir_version_for(opsets),
            producer_name="marginensemble",
        )
        for key, array in self._constants.items():
            model.graph.initializer.append(
                self._onnx.numpy_helper.from_array(array, key)
            )
        return model

    def _graph(self, name: str, inputs: list[Port], outputs: list[Port]) -> Any:
        helper = self._onnx.helper
        declared = [
            [
                helper.make_tensor_value_info(p.name, self._type(p.dtype), *p[2:])
                for p in ports
            ]
            for ports in (inputs, outputs)
        ]
        return helper.make_graph(self._nodes, name, *declared)

    def _type(self, dtype: DTypeLike) -> int:
        return self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

    def _attribute(self, key: str, value: Any) -> Any:
        kind = None
        if isinstance(value, np.ndarray):
            value = self._onnx.numpy_helper.from_array(self._count(value))
        elif isinstance(value, list):
            kind = self._onnx.AttributeProto.INTS  # spares a slow look at every item
        attribute = self._onnx.helper.make_attribute(key, value, attr_type=kind)
        if kind is not None:
            self._reserve(attribute.ByteSize())
        return attribute

    def _count(self, array: np.ndarray) -> np.ndarray:
        self._reserve(array.nbytes)
        if array.dtype == object:
            self._reserve(sum(len(text.encode()) for text in array.flat))
        return array

    def _reserve(self, n_bytes: int) -> None:
        self._n_bytes += n_bytes
        if self._n_bytes > MAX_BYTES:
            raise ValueError(
                "The model would exceed the 2 GB that an ONNX file can hold. Keep "
                "fewer members with prune, or fit smaller trees with min_samples_leaf "
                "or max_samples."
            )
