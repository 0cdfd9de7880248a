import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from job.processes import ROOT

from morphray.pipeline.runtime.nodes import BroadcastModel


def test_only_the_embedded_ray_needs_private_names():
    """So a Ray that has renamed one still serves a cluster."""
    private = re.compile(r"^\s*(from|import) ray\S*(\._|\.experimental| import .*\b_)", re.MULTILINE)
    paths = [path for folder in ("jobs", "models", "pipeline") for path in (ROOT / folder).rglob("*.py")]
    users = {path.stem for path in paths if private.search(path.read_text())}
    assert users == {"embedded", "rendezvous"}
    eager = re.compile(r"^from morphray\S+\.(embedded|rendezvous) import", re.MULTILINE)
    assert not [path for path in paths if eager.search(path.read_text())]


def test_a_node_fetches_a_model_once_and_gets_what_its_links_point_to(tmp_path, monkeypatch):
    (model := tmp_path / "model").mkdir()
    (tmp_path / "session").mkdir()
    (tmp_path / "weights").write_bytes(b"encoder")
    (model / "encoder").symlink_to(tmp_path / "weights")
    fetched = []
    context = SimpleNamespace(get_temp_dir=lambda: tmp_path, get_session_name=lambda: "session")
    monkeypatch.setattr("ray.put", lambda value: value)
    monkeypatch.setattr("ray.get", lambda value: fetched.append(value) or value)
    monkeypatch.setattr("ray.get_runtime_context", lambda: context)
    broadcast = BroadcastModel(model, "f" * 64)
    with ThreadPoolExecutor(8) as actors:
        [folder] = set(actors.map(lambda _: broadcast.local_folder(), range(8)))
    assert len(fetched) == 1
    assert ((folder / "encoder").is_symlink(), (folder / "encoder").read_bytes()) == (False, b"encoder")
