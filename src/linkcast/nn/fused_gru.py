"""A GRU cell for a node memory on a CPU, where it is most of a training step's arithmetic."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from linkcast.history.compiled import summing_kernel
from linkcast.nn.gather import LazyGather, Vectors, as_array


def fused_gru(cell: nn.GRUCell, parts: Sequence[Vectors]) -> Tensor:
    """`cell(x, x[:, :width])`, where `x` is `parts` side by side, and needs no gradient.

    The state is part of the input, so each gate's two weights for it are added up and applied once.
    """
    lookups = [LazyGather.of(part) for part in parts]
    inputs = cell.weight_ih.new_empty(len(lookups[0].index), cell.input_size)
    columns = inputs.split([table.shape[1] for table, _ in lookups], 1)
    for (table, index), out in zip(lookups, columns, strict=True):
        torch.index_select(table, 0, index, out=out)
    return _FusedGRU.apply(inputs, cell.weight_ih, cell.bias_ih, cell.weight_hh, cell.bias_hh)


class _FusedGRU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, *weights: Tensor) -> Tensor:
        weight, bias, own_weight, own_bias = weights
        width = own_weight.shape[1]
        state, gated, weight, bias = inputs[:, :width], 2 * width, weight.clone(), bias.clone()
        weight[:gated, :width] += own_weight[:gated]
        bias[:gated] += own_bias[:gated]
        units = torch.addmm(bias, inputs, weight.T)
        recalled = torch.addmm(own_bias[gated:], state, own_weight[gated:].T)
        reset, keep, read = units.chunk(3, 1)
        units[:, :gated].sigmoid_()
        candidate = read.addcmul(reset, recalled).tanh_()
        ctx.save_for_backward(inputs, units, recalled, candidate)
        return candidate.lerp(state, keep)

    @staticmethod
    def backward(ctx: Any, by_result: Tensor) -> tuple[Tensor | None, ...]:
        inputs, units, recalled, _ = saved = ctx.saved_tensors
        width, by_units, by_recalled = recalled.shape[1], *map(torch.empty_like, (units, recalled))
        _differentiate(*map(as_array, (*saved, by_result, by_units, by_recalled)))
        by_weight, by_bias = by_units.T @ inputs, by_units.sum(0)
        by_own_weight = by_weight[: 2 * width, :width], by_recalled.T @ inputs[:, :width]
        by_own_bias = by_bias[: 2 * width], by_recalled.sum(0)
        return None, by_weight, by_bias, torch.cat(by_own_weight), torch.cat(by_own_bias)


@summing_kernel
def _differentiate(
    inputs: Any, units: Any, recalled: Any, candidate: Any,
    by_result: Any, by_units: Any, by_recalled: Any,
) -> None:  # fmt: skip
    """The gradients before the activations, in one pass."""
    rows, width = candidate.shape
    for row in range(rows):
        keeps, by_keep = units[row, width:], by_units[row, width:]
        by_read = by_units[row, 2 * width :]
        for i in range(width):
            new, by_new = candidate[row, i], by_result[row, i] - by_result[row, i] * keeps[i]
            by_read[i] = by_new - by_new * new * new
            by_keep[i] = by_new * keeps[i] * (inputs[row, i] - new)
        for i in range(width):
            reset = units[row, i]
            by_recalled[row, i] = by_read[i] * reset
            by_units[row, i] = by_read[i] * recalled[row, i] * (reset - reset * reset)
