"""Running the job and Ray as a user would, in an environment that cannot reach beyond loopback."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
RAY = str(Path(sys.executable).with_name("ray"))
TIMEOUT = 400


def search_path(*folders):
    """For PYTHONPATH, so that other processes test the same code as this one."""
    return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")]))


def guarded_environment(folder):
    """With a home of its own, and none of the user's settings for Ray or AWS."""
    (folder / "home").mkdir()
    (folder / "contacts").touch()
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("RAY_", "AWS_", "FSSPEC_"))}
    return {k: v for k, v in kept.items() if not k.lower().endswith("_proxy")} | {
        "HOME": str(folder / "home"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": search_path(Path(__file__).with_name("guard")),
        "GUARD_LOG": str(folder / "contacts"),
    }


def annotate_command(source, output, model, *options, lang="nl"):
    job = [sys.executable, ROOT / "jobs/annotate.py", source, "--output", output]
    return list(map(str, [*job, "--lang", lang, "--model", model, "--unit-bytes", 2000, *options]))


def wait_for(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Started:
    """A process whose output goes to a file, and that is killed with its descendants."""

    def __init__(self, command, log, **options):
        self._log = log
        with log.open("wb") as file:
            self._popen = subprocess.Popen(command, stdout=file, stderr=file, **options)
        self.process = psutil.Process(self._popen.pid)

    @property
    def said(self):
        return self._log.read_text()

    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def named(self, title):
        found = []
        for process in self.family():
            with suppress(psutil.Error):
                found += [process] if title in " ".join(process.cmdline()) else []
        return found

    def until(self, condition, what):
        def check():
            ended = self._popen.poll() is not None
            result = condition()
            assert result or not ended, self.said
            return result

        return wait_for(check, what)

    def ends_with(self, status):
        assert self._popen.wait(TIMEOUT) == status, self.said
        return self.said

    def kill(self):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._popen.wait()


def receipts(output):
    return len(list((output / "_units").glob("*")))
