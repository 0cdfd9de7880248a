import pytest
from job.processes import Started


@pytest.fixture
def start(tmp_path):
    """Starts processes that end with the test."""
    started = []

    def start(command, **options):
        started.append(Started(command, tmp_path / f"log-{len(started)}", **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
