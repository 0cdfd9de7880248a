"""A script that clears up after a driver that was killed: `janitor.py FOLDER PID...`.

Left alone, Ray's agents would live on for a minute, and its folder for ever. The driver holds the
other end of stdin, which closes however the driver ends.
"""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress

import psutil


def with_descendants(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    family = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            family |= {process, *process.children(recursive=True)}
    return family


def kill(processes: Iterable[psutil.Process]) -> None:
    """psutil leaves alone a later process that has the same id."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    folder, *pids = sys.argv[1:]
    watched = [process for process in psutil.process_iter() if str(process.pid) in pids]
    sys.stdin.read()
    kill(with_descendants(watched))
    shutil.rmtree(folder, ignore_errors=True)
