"""What the adapter's and the head's training share."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

_SMALLEST_HALVED = 1024  # weights in a tensor


def half_precision() -> torch.autocast:
    """bfloat16 is many times faster where the processor has it, and many times slower where not."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def optimise(
    networks: dict[nn.Module, float],
    losses: Iterable[Tensor],
    steps: int,
    rate: float,
    decay: float,
) -> None:
    """AdamW on each loss in turn, warming up and then cooling to nothing.

    Each network learns at its own share of `rate`.
    """
    groups = [
        {
            "params": [each for each in network.parameters() if (each.ndim > 1) == matrix],
            "lr": share * rate,
            "weight_decay": decay * matrix,
        }
        for network, share in networks.items()
        for matrix in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.05 * steps), (steps - step) / (0.95 * steps))
    )
    for network in networks:
        network.train()
    for _, loss in zip(range(steps), losses, strict=False):
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    for network in networks:
        network.eval()


def export(
    network: nn.Module,
    inputs: dict[str, Tensor],
    outputs: list[str],
    free_axes: dict[int, str],
    path: Path,
) -> None:
    """Save as ONNX, with large weights stored in half precision."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type, unused-ignore]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=dict.fromkeys([*inputs, *outputs], free_axes),
            opset_version=20,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for tensor in model.graph.initializer:
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.dtype == np.float32 and weights.size >= _SMALLEST_HALVED:
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
