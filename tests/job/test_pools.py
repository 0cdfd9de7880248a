import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus import ReadOptions, ReadPlan, discover
from morphray.pipeline.job.dataflow import estimate_units
from morphray.pipeline.job.pools import ClusterCapacity, plan_pools, reader_options


def plan(cpus, gpus=0, device="auto", n_units=1000):
    return plan_pools(
        ClusterCapacity(cpus, gpus), ClusterCapacity(cpus, gpus), device, n_units, is_elastic=False
    )


@given(st.integers(1, 500), st.integers(0, 8), st.integers(1, 1000))
def test_every_actor_fits(cpus, gpus, n_units):
    pools = plan(cpus, gpus, n_units=n_units)
    assert all(1 <= pool.most <= n_units for pool in pools)
    assert 0 < sum(pool.most * pool.options["num_cpus"] for pool in pools) <= cpus
    assert sum(pool.most * pool.options.get("num_gpus", 0) for pool in pools) <= gpus
    assert reader_options(pools)["num_cpus"] == 0


@pytest.mark.parametrize("cpus", [1, 2, 16])
def test_without_gpus_one_pool_has_an_actor_for_each_core(cpus):
    assert [pool.most for pool in plan(cpus)] == [cpus]


@pytest.mark.parametrize(
    ("cpus", "gigabytes", "used"), [(2, 0.5, 1), (2, 2.5, 1), (2, 4, 2), (64, 22, 16), (8, 500, 8)]
)
def test_a_machine_that_is_short_of_memory_uses_fewer_cores(cpus, gigabytes, used):
    assert ClusterCapacity.within_memory({"CPU": cpus, "memory": gigabytes * 1e9}).cpus == used


def test_the_large_model_needs_more_memory_for_each_core():
    assert ClusterCapacity.within_memory({"CPU": 64, "memory": 22e9}, "large").cpus == 10


def test_a_compressed_input_is_taken_for_more_units(tmp_path):
    def estimate(name):
        (tmp_path / name).write_bytes(b"x" * 1000)
        options = ReadOptions(unit_bytes=100)
        return estimate_units(
            ReadPlan().extended(discover([str(tmp_path / name)], options).sources, options).tasks
        )

    assert (estimate("a.jsonl"), estimate("a.jsonl.gz"), estimate("a.arrow")) == (10, 50, 50)


def test_the_device_is_the_users_choice():
    assert plan(4, gpus=1)[-1].gpus
    assert not plan(4, gpus=1, device="cpu")[-1].gpus
    with pytest.raises(MorphrayError, match="no GPU"):
        plan(4, device="gpu")


def test_a_cluster_that_can_never_run_an_actor_is_refused():
    with pytest.raises(MorphrayError, match="no CPUs"):
        plan(0)
