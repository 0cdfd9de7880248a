"""What data-parallel workers tell each other, by plain sums and broadcasts of dense tensors.

Torch's DistributedDataParallel is no choice: with sparse gradients it now and then corrupts the heap.
"""

from collections.abc import Sequence

import torch
import torch.distributed as dist
from torch import Tensor


def agree_on_weights(weights: Sequence[Tensor]) -> None:
    """Take the first worker's. One seed may draw other numbers on another kind of processor."""
    for weight in weights:
        dist.broadcast(weight.detach(), src=0)


def average_gradients(weights: Sequence[Tensor]) -> None:
    """Give every worker the mean of all workers' gradients. A sparse one stays sparse."""
    dense = []
    for weight in weights:
        if weight.grad is None:
            weight.grad = torch.zeros_like(weight)
        if weight.grad.is_sparse:
            weight.grad = _sparse_sum(weight.grad.coalesce()) / dist.get_world_size()
        else:
            dense.append(weight.grad)
    means = _sum(torch.cat([gradient.flatten() for gradient in dense])) / dist.get_world_size()
    for gradient, mean in zip(dense, means.split([gradient.numel() for gradient in dense]), strict=True):
        gradient.copy_(mean.view_as(gradient))


def _sparse_sum(own: Tensor) -> Tensor:
    """Only the rows that some worker has touched travel."""
    own_rows, rank = own.indices()[0], dist.get_rank()
    counts = own_rows.new_zeros(dist.get_world_size())
    counts[rank] = len(own_rows)
    sizes = _sum(counts).tolist()
    listed = own_rows.new_zeros(sum(sizes))
    listed.split(sizes)[rank].copy_(own_rows)
    rows = _sum(listed).unique()
    values = own.values().new_zeros(len(rows), own.shape[1])  # [rows, width]
    values[torch.searchsorted(rows, own_rows)] = own.values()
    return torch.sparse_coo_tensor(
        rows[None], _sum(values), own.shape, is_coalesced=True, check_invariants=False
    )


def _sum(own: Tensor) -> Tensor:
    dist.all_reduce(own)
    return own
