"""Turns the weights of a BERT model into an ONNX graph.

Its large matrices become 8-bit, which is what makes a CPU fast enough. It takes one text at a
time, so there is no padding to mask, and no text's result depends on the others in a batch.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

# With all 8 bits, the sums overflow on x86 processors that lack the VNNI instructions.
_WEIGHT_STEPS = 63
_IR_VERSION = 9
_OPSETS = {"": 17, "com.microsoft": 1}


def supports(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") == "bert"
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def graph(config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> bytes:
    """Returns a model that gives its classifier's logits, or with none, each token's vector."""
    build = _Builder(config, weights)
    hidden = build.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = build.layer(f"encoder.layer.{layer}", hidden)
    return build.model(build.classifier(hidden) if "classifier.weight" in weights else hidden)


class _Builder:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = {name.removeprefix("bert."): each for name, each in weights.items()}
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def embeddings(self) -> str:
        tables = ("word", "position", "token_type")
        result = self._fused(
            "EmbedLayerNormalization",
            "input_ids",
            "token_type_ids",
            *(self._weight(f"embeddings.{table}_embeddings.weight") for table in tables),
            *self._affine("embeddings.LayerNorm"),
            epsilon=self._epsilon,
        )
        self._nodes[-1].output.append("unused_mask")
        return result

    def layer(self, name: str, hidden: str) -> str:
        parts = [
            self._linear(f"{name}.attention.self.{it}", hidden) for it in ("query", "key", "value")
        ]
        heads = self._config["num_attention_heads"]
        attended = self._fused("MultiHeadAttention", *parts, num_heads=heads)
        hidden = self._residual(f"{name}.attention.output", attended, hidden)
        wide = self._fused("Gelu", self._linear(f"{name}.intermediate.dense", hidden))
        return self._residual(f"{name}.output", wide, hidden)

    def classifier(self, hidden: str) -> str:
        first = self._node("Gather", hidden, self._constant(np.array(0, np.int64)), axis=1)
        pooled = self._node("Gemm", first, *self._affine("pooler.dense"), transB=1)
        return self._node("Gemm", self._node("Tanh", pooled), *self._affine("classifier"), transB=1)

    def model(self, result: str) -> bytes:
        helper = onnx.helper
        inputs = [
            helper.make_tensor_value_info(name, onnx.TensorProto.INT32, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        output = helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)
        model = helper.make_model(
            helper.make_graph(self._nodes, "bert", inputs, [output], self._constants),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        )
        encoded: bytes = model.SerializeToString()
        return encoded

    def _residual(self, name: str, value: str, skipped: str) -> str:
        return self._fused(
            "SkipLayerNormalization",
            self._linear(f"{name}.dense", value),
            skipped,
            *self._affine(f"{name}.LayerNorm"),
            epsilon=self._epsilon,
        )

    def _linear(self, name: str, value: str) -> str:
        matrix = self._weights[f"{name}.weight"].astype(np.float32).T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _WEIGHT_STEPS
        return self._fused(
            "DynamicQuantizeMatMul",
            value,
            self._constant(np.rint(matrix / scales).astype(np.int8)),
            self._constant(scales),
            "",
            self._weight(f"{name}.bias"),
        )

    def _affine(self, name: str) -> tuple[str, str]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _weight(self, name: str) -> str:
        return self._constant(self._weights[name].astype(np.float32, copy=False))

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(value, name))
        return name

    def _fused(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self._node(operator, *inputs, domain="com.microsoft", **attributes)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name
