"""Linear layers in 8-bit integers, for predicting on a processor that has the instructions for them."""

import threading

import torch
from torch import Tensor, nn

_LARGEST = 127
_SMALLEST_LAYER = 512  # inputs; below that, rounding them costs more than it saves
_last = threading.local()


class Int8Linear(nn.Module):
    """Each output's weights and each token's inputs have their own scale, so an outlier harms no other."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias  # as they are saved
        weights = layer.weight.detach().float()
        self.scales = weights.abs().amax(dim=1).clamp(min=1e-12) / _LARGEST
        self.zeros = torch.zeros(len(weights), dtype=torch.int64)
        self.packed = torch.ops.onednn.qlinear_prepack(
            (weights / self.scales[:, None]).round().to(torch.int8), None
        )

    def forward(self, inputs: Tensor) -> Tensor:
        whole, scales = _rounded(inputs)
        products = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, inputs.dtype, "none", [], ""
        )
        outputs = (
            products.mul_(scales)
            if self.bias is None
            else torch.addcmul(self.bias, products, scales, out=products)
        )
        return outputs.view(*inputs.shape[:-1], -1)


def _rounded(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Queries, keys and values come from one tensor, which is rounded once."""
    if getattr(_last, "inputs", None) is not inputs:
        rows = inputs.reshape(-1, inputs.shape[-1])
        scales = rows.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12).div_(_LARGEST - 1)
        # The fast kernel takes unsigned inputs, so 128 stands for zero.
        whole = (rows / scales).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        _last.inputs, _last.rounded = inputs, (whole, scales)
    return _last.rounded


def quantise(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and min(layer.in_features, layer.out_features) >= _SMALLEST_LAYER:
                setattr(parent, name, Int8Linear(layer))
