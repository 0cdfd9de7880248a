import re

from job.processes import ROOT


def test_only_the_embedded_ray_needs_private_names():
    """So a Ray that has renamed one still serves a cluster."""
    private = re.compile(r"^\s*(from|import) ray\S*(\._|\.experimental| import .*\b_)", re.MULTILINE)
    paths = [path for folder in ("jobs", "models", "pipeline") for path in (ROOT / folder).rglob("*.py")]
    users = {path.stem for path in paths if private.search(path.read_text())}
    assert users == {"embedded", "rendezvous"}
    eager = re.compile(r"^from morphray\S+\.(embedded|rendezvous) import", re.MULTILINE)
    assert not [path for path in paths if eager.search(path.read_text())]
