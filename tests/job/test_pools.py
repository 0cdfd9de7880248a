import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.job.pools import Capacity, Pools


def plan(cpus, gpus=0, device="auto", n_units=1000):
    return Pools.plan(Capacity(cpus, gpus), Capacity(cpus, gpus), device, n_units, elastic=False)


@given(st.integers(1, 500), st.integers(0, 8), st.integers(1, 1000))
def test_every_actor_fits(cpus, gpus, n_units):
    pools = plan(cpus, gpus, n_units=n_units)
    analysers, taggers = pools.most
    assert 1 <= min(pools.most) <= max(pools.most) <= n_units
    assert 0 < analysers * pools.cpu["num_cpus"] + taggers * pools.model["num_cpus"] <= cpus
    assert taggers * pools.model.get("num_gpus", 0) <= gpus
    assert pools.readers["num_cpus"] == 0


@pytest.mark.parametrize(("cpus", "sizes"), [(1, (1, 1)), (2, (1, 2)), (16, (8, 12))])
def test_there_are_more_actors_than_cores(cpus, sizes):
    assert plan(cpus).most == sizes


@pytest.mark.parametrize(
    ("cpus", "gigabytes", "used"), [(2, 0.5, 1), (2, 2.5, 1), (2, 4, 2), (64, 22, 16), (8, 500, 8)]
)
def test_a_machine_that_is_short_of_memory_uses_fewer_cores(cpus, gigabytes, used):
    assert Capacity.within_memory({"CPU": cpus, "memory": gigabytes * 1e9}).cpus == used


def test_the_device_is_the_users_choice():
    assert plan(4, gpus=1).on_gpus
    assert not plan(4, gpus=1, device="cpu").on_gpus
    with pytest.raises(MorphrayError, match="no GPU"):
        plan(4, device="gpu")


def test_a_cluster_that_can_never_run_an_actor_is_refused():
    with pytest.raises(MorphrayError, match="no CPUs"):
        plan(0)
