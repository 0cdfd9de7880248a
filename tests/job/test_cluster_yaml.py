import json

import yaml
from job.processes import ROOT
from ray.autoscaler._private.util import prepare_config, validate_config

from morphray.pipeline.job.pools import ClusterCapacity, plan_pools

CONFIG = yaml.safe_load((ROOT / "cluster.yaml").read_text())
NODE_TYPES = CONFIG["available_node_types"]


def test_ray_accepts_it():
    validate_config(prepare_config(CONFIG))


def test_nobody_can_reach_it_from_outside():
    assert CONFIG["auth_mode"] == "token"
    assert CONFIG["provider"]["use_internal_ips"]
    assert "--dashboard-host=127.0.0.1" in CONFIG["head_start_ray_commands"][-1]
    for node_type in NODE_TYPES.values():
        [interface] = node_type["node_config"]["NetworkInterfaces"]
        assert interface["Groups"]
        assert interface["AssociatePublicIpAddress"] is False


def test_only_cpu_workers_are_spot_machines():
    spot = [name for name, kind in NODE_TYPES.items() if "InstanceMarketOptions" in kind["node_config"]]
    assert spot == ["cpu_spot"]


def test_the_pools_grow_from_a_bare_head_onto_all_workers(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert ClusterCapacity.allowed() == (0, 0)
    (tmp_path / "ray_bootstrap_config.yaml").write_text(
        json.dumps(prepare_config(CONFIG))
    )  # as `ray up` does
    limit = ClusterCapacity.allowed()
    assert limit == (320, 4)
    cpu, gpu = plan_pools(
        ClusterCapacity.of(NODE_TYPES["head"]["resources"]), limit, "auto", 10**5, is_elastic=True
    )
    assert (cpu.first, gpu.first) == (1, 1)
    assert (cpu.most * cpu.cpus, gpu.most * gpu.gpus) == limit
