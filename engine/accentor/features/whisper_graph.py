"""Builds the int8 ONNX graphs of the whisper-tiny encoder.

Each row of activations is quantised by its own maximum, so that no frame changes another's
numbers. The output joins two layers, each layer-normalised.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from accentor.arrays import Floats
from accentor.audio.grid import BLOCK_FRAMES
from accentor.features.whisper_model import (
    HEAD_SIZE,
    HEADS,
    LAYERS,
    OUTPUT_LAYERS,
    PAST_FRAMES,
    WIDTH,
)

# Two products of 255 × 64 fit the int16 sums of x86 without VNNI; larger weights saturate them.
_WEIGHT_LIMIT = 64
_END = 2**31


class _Builder:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = attributes.pop("output", f"n{len(self.nodes)}")
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def split(self, x: str, sizes: list[int], axis: int) -> list[str]:
        outputs = [f"n{len(self.nodes)}.{part}" for part in range(len(sizes))]
        self.nodes.append(helper.make_node("Split", [x, self._constant(sizes)], outputs, axis=axis))
        return outputs

    def _constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """`weight` is (inputs, outputs)."""
        step = np.abs(weight).max(axis=0) / _WEIGHT_LIMIT + np.float32(1e-12)
        peak = self.op("ReduceMax", self.op("Abs", x), [-1])  # never 0: every input has a bias
        unit, zero_point = np.float32(1 / 127), np.uint8(128)
        rows = self.op("QuantizeLinear", self.op("Div", x, peak), unit, zero_point)
        quantised = np.round(weight / step).astype(np.int8)
        product = self.op(
            "MatMulIntegerToFloat", rows, quantised, unit, step, zero_point, domain="com.microsoft"
        )
        return self.op("Add", self.op("Mul", product, peak), bias)

    def dense(self, x: str, name: str) -> str:
        return self.linear(x, self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"])

    def convolution(self, x: str, name: str, stride: int) -> str:
        """Three taps with no padding, over (streams, time, channels)."""
        taps = [self.op("Slice", x, [tap], [tap - 2 or _END], [1], [stride]) for tap in range(3)]
        kernel = self.weights[f"{name}.weight"]
        weight = kernel.transpose(2, 1, 0).reshape(-1, len(kernel))
        joined, bias = self.op("Concat", *taps, axis=2), self.weights[f"{name}.bias"]
        if stride == 1:  # few inputs, and fine differences between them: stay in floats
            return self.gelu(self.op("Add", self.op("MatMul", joined, weight), bias))
        return self.gelu(self.linear(joined, weight, bias))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain="com.microsoft")

    def normalised_linear(self, x: str, norm: str, weight: Floats, bias: Floats) -> str:
        scale, shift = self.weights[f"{norm}.weight"], self.weights[f"{norm}.bias"]
        return self.linear(self.op("LayerNormalization", x, scale, shift), weight, bias)

    def attention(self, x: str, layer: int, live: bool) -> tuple[str, str, str]:
        """The attended values, and the new keys and values."""
        prefix, scale = f"layers.{layer}.self_attn", np.float32(HEAD_SIZE**-0.5)
        q, k, v = (self.weights[f"{prefix}.{part}_proj.weight"].T for part in "qkv")
        q_bias, v_bias = (self.weights[f"{prefix}.{part}_proj.bias"] for part in "qv")
        projected = self.normalised_linear(
            x,
            f"{prefix}_layer_norm",
            np.hstack([q * scale, k, v]),
            np.hstack([q_bias * scale, np.zeros_like(q_bias), v_bias]),
        )
        split = self.op("Reshape", projected, [0, 0, 3 * HEADS, HEAD_SIZE])
        heads = self.op("Transpose", split, perm=[0, 2, 1, 3])
        queries, keys, values = self.split(heads, [HEADS] * 3, axis=1)
        keys = self.op("Transpose", keys, perm=[0, 1, 3, 2])
        scores = self.op("MatMul", queries, keys)
        if live:  # the past is multiplied where it lies; joining it to the block would copy it
            scores = self.op("Concat", self.op("MatMul", queries, f"keys{layer}"), scores, axis=3)
        shares = self.op("Softmax", self.op("Add", scores, "mask"))
        if live:
            past, present = self.split(shares, [PAST_FRAMES, BLOCK_FRAMES], axis=3)
            old, new = self.op("MatMul", past, f"values{layer}"), self.op("MatMul", present, values)
            mixed = self.op("Add", old, new)
        else:
            mixed = self.op("MatMul", shares, values)
        joined = self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, WIDTH])
        return self.dense(joined, f"{prefix}.out_proj"), keys, values

    def feed_forward(self, x: str, layer: int) -> str:
        prefix = f"layers.{layer}"
        weight, bias = self.weights[f"{prefix}.fc1.weight"].T, self.weights[f"{prefix}.fc1.bias"]
        hidden = self.normalised_linear(x, f"{prefix}.final_layer_norm", weight, bias)
        return self.dense(self.gelu(hidden), f"{prefix}.fc2")


def build_encoder(weights: Mapping[str, Floats], live: bool) -> bytes:
    graph = _Builder(weights)
    x = graph.convolution(graph.convolution("mel", "conv1", 1), "conv2", 2)
    x = graph.op("Add", x, graph.op("Gather", graph.weights["embed_positions.weight"], "positions"))
    states, keys, values = [], [], []
    for layer in range(LAYERS):
        attended, new_keys, new_values = graph.attention(x, layer, live)
        x = graph.op("Add", x, attended)
        x = graph.op("Add", x, graph.feed_forward(x, layer))
        keys.append(new_keys)
        values.append(new_values)
        if layer in OUTPUT_LAYERS:
            states.append(graph.op("LayerNormalization", x, np.ones(WIDTH, np.float32)))

    inputs, outputs = ["mel", "mask"], [graph.op("Concat", *states, axis=2, output="states")]
    if live:
        for name, parts in (("keys", keys), ("values", values)):
            inputs += [f"{name}{layer}" for layer in range(LAYERS)]
            layers = [graph.op("Unsqueeze", part, [1]) for part in parts]
            outputs.append(graph.op("Concat", *layers, axis=1, output=f"new_{name}"))
    declared = helper.make_graph(
        graph.nodes,
        "whisper-tiny encoder",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in inputs]
        + [helper.make_tensor_value_info("positions", TensorProto.INT64, None)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(declared, opset_imports=opsets, ir_version=9).SerializeToString()
