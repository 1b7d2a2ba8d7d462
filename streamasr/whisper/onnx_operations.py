"""Whisper's operations as an ONNX graph with int8 weights."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from streamasr.whisper.encoder import HEAD_WIDTH, Weights

_FUSED = "com.microsoft"
# Seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, and full weights would saturate.
_LARGEST_WEIGHT = 63
_GELU_DEPTH = np.array([0.2], np.float32)  # it never goes this far below zero
_KEPT_FLOAT = ("conv1", "head.senones")  # narrow inputs, so cheap, and the most hurt by rounding


class OnnxOperations:
    """A tensor is its name. Operations add the inputs that they need:

    positions   [rows]
    bias        [past + rows] or [rows, past + rows], added to the attention logits
    scored      [1], how many rows the head reads
    keys.L      [heads, 64, past], for each layer L, if the graph `remembers`
    values.L    [heads, past, 64]

    Such a graph also gives the rows' own `new_keys.L` and `new_values.L`, laid out alike.
    """

    def __init__(self, weights: Weights, remembers: bool) -> None:
        self._weights, self._remembers = weights, remembers
        self._heads = weights["positions"].shape[1] // HEAD_WIDTH
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: dict[str, onnx.ValueInfoProto] = {}
        self._outputs: dict[str, str] = {}

    def input(self, name: str, shape: list[int | str] | None = None, kind: int = TensorProto.FLOAT) -> str:
        self._inputs[name] = helper.make_tensor_value_info(name, kind, shape)
        return name

    def integers(self, name: str) -> str:
        return self.input(name, kind=TensorProto.INT64)

    def node(self, kind: str, *inputs: str | np.ndarray | list[int], **attributes: Any) -> str:
        return self._add_node(kind, inputs, 1, attributes)[0]

    def _add_node(
        self, kind: str, inputs: Sequence[Any], results: int, attributes: dict[str, Any]
    ) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{kind}{len(self._nodes)}.{index}" for index in range(results)]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def _constant(self, value: np.ndarray | list[int]) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def linear(self, x: str, name: str) -> str:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        if name in _KEPT_FLOAT:
            return self.node("Gemm", x, weight, bias)
        scale = np.abs(weight).max(axis=0).clip(min=1e-12) / np.float32(_LARGEST_WEIGHT)
        rounded = np.round(weight / scale).astype(np.int8)
        if not name.endswith(".narrow"):
            return self.node("DynamicQuantizeMatMul", x, rounded, scale, "", bias, domain=_FUSED)
        # After GELU, one loud row would leave the others a few of the 256 levels. So all are made as loud.
        peaks = self.add(self.node("ReduceMax", x, axes=[1]), self._constant(_GELU_DEPTH))
        levelled = self.node("Mul", x, self.node("Reciprocal", peaks))
        product = self.node("DynamicQuantizeMatMul", levelled, rounded, scale, domain=_FUSED)
        return self.add(self.node("Mul", product, peaks), self._constant(bias))

    def norm(self, x: str, name: str) -> str:
        return self.node(
            "LayerNormalization", x, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        )

    def gelu(self, x: str) -> str:
        return self.node("Gelu", x, domain=_FUSED)

    def add(self, x: str, branch: str) -> str:
        return self.node("Add", x, branch)

    def join(self, parts: Sequence[str]) -> str:
        return self.node("Slice", self.node("Concat", *parts, axis=1), [0], self.integers("scored"))

    def windows(self, x: str, stride: int) -> str:
        ends = (-2, -1, np.iinfo(np.int32).max)
        taps = [self.node("Slice", x, [tap], [end], [0], [stride]) for tap, end in enumerate(ends)]
        return self.node("Concat", *taps, axis=1)

    def place(self, x: str) -> str:
        return self.add(x, self.node("Gather", self._weights["positions"], self.integers("positions")))

    def attend(self, queries_keys_values: str, layer: int) -> str:
        queries, keys, values = self.by_head(queries_keys_values, 3)
        keys = self.transposed(keys)
        if not self._remembers:
            shares = self._shares(self._logits(queries, keys), self.input("bias"))
            return self._by_row(self.node("MatMul", shares, values))
        # Past and new rows are multiplied apart: joining them would copy the whole past at every step.
        self._outputs |= {f"new_keys.{layer}": keys, f"new_values.{layer}": values}
        past_keys = self.input(f"keys.{layer}", [self._heads, HEAD_WIDTH, "past"])
        past_values = self.input(f"values.{layer}", [self._heads, "past", HEAD_WIDTH])
        logits = [self._logits(queries, part) for part in (past_keys, keys)]
        shares = self._shares(self.node("Concat", *logits, axis=2), self.input("bias"))
        sizes = self.node("Concat", *(self.node("Shape", part, start=2) for part in logits), axis=0)
        past_shares, new_shares = self._add_node("Split", [shares, sizes], 2, {"axis": 2})
        return self._by_row(
            self.add(self.node("MatMul", past_shares, past_values), self.node("MatMul", new_shares, values))
        )

    def attend_to(self, queries: str, keys: str, values: str, bias: str) -> str:
        """A few queries, and many keys [heads, rows, 64] and values [heads, 64, rows]. A product copies its
        second operand, so the large one goes first."""
        shares = self._shares(self.transposed(self._logits(keys, self.transposed(queries))), bias)
        return self._by_row(self.transposed(self.node("MatMul", values, self.transposed(shares))))

    def by_head(self, x: str, parts: int) -> list[str]:
        """Each of the parts that lie side by side in `x`, as [heads, rows, 64]."""
        x = self.node("Reshape", x, [-1, parts * self._heads, HEAD_WIDTH])
        x = self.node("Transpose", x, perm=[1, 0, 2])
        return self._add_node("Split", [x, [self._heads] * parts], parts, {}) if parts > 1 else [x]

    def transposed(self, x: str) -> str:
        return self.node("Transpose", x, perm=[0, 2, 1])

    def _shares(self, logits: str, bias: str) -> str:
        return self.node("Softmax", self.add(logits, bias))

    def _logits(self, queries: str, keys: str) -> str:
        return self.node("FusedMatMul", queries, keys, alpha=HEAD_WIDTH**-0.5, domain=_FUSED)

    def _by_row(self, x: str) -> str:
        return self.node("Reshape", self.node("Transpose", x, perm=[1, 0, 2]), [-1, self._heads * HEAD_WIDTH])

    def save(self, outputs: Mapping[str, str], path: Path) -> None:
        """`outputs` names tensors; they come before the keys and values."""
        named = {**outputs, **self._outputs}
        renamed = {tensor: name for name, tensor in named.items()}
        for node in self._nodes:
            for tensors in (node.input, node.output):
                tensors[:] = [renamed.get(tensor, tensor) for tensor in tensors]
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            list(self._inputs.values()),
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in named],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        # ONNX Runtime maps weights that lie in a file of their own, instead of parsing a copy.
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")
