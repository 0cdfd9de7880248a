import socket
import subprocess
import sys

import torch
import torch.distributed as dist
from torch import nn

from morphray.models.training.exchange import agree_on_weights, average_gradients

# The rows overlap, repeat and differ in number, and the last worker has none.
ROWS = [[3, 1, 3, 7], [7, 0], []]


def network(seed):
    torch.manual_seed(seed)
    return nn.ModuleList([nn.EmbeddingBag(9, 4, mode="sum", sparse=True), nn.Linear(4, 2), nn.Linear(2, 2)])


def loss(layers, rank):
    table, always, seldom = layers
    states = always(table(torch.tensor(ROWS[rank], dtype=torch.long), torch.tensor([0])))
    return (states if rank else seldom(states)).square().sum()


def work(rank, folder):
    dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=len(ROWS))
    layers = network(seed=rank)
    weights = list(layers.parameters())
    agree_on_weights(weights)
    loss(layers, rank).backward()
    average_gradients(weights)
    torch.save([weight.grad for weight in weights], f"{folder}/{rank}")
    dist.barrier()
    dist.destroy_process_group()


def test_every_worker_gets_the_gradient_of_the_mean_loss(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))
    workers = [subprocess.Popen([sys.executable, __file__, str(rank), tmp_path]) for rank in range(len(ROWS))]
    try:
        assert [worker.wait(120) for worker in workers] == [0] * len(ROWS)
    finally:
        for worker in workers:
            worker.kill()
    alone = network(seed=0)
    (sum(loss(alone, rank) for rank in range(len(ROWS))) / len(ROWS)).backward()
    for rank in range(len(ROWS)):
        gradients = torch.load(tmp_path / str(rank))
        assert gradients[0].coalesce().indices().tolist() == [[0, 1, 3, 7]]
        for gradient, weight in zip(gradients, alone.parameters(), strict=True):
            torch.testing.assert_close(gradient.to_dense(), weight.grad.to_dense())


if __name__ == "__main__":
    work(int(sys.argv[1]), sys.argv[2])
