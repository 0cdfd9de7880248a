"""Native code in a process of its own, so that a crash or a hang costs a call and not an actor.

The caller outlives such a failure, and so can tell it from the loss of its machine.
"""

import gc
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, Generic, TypeVar

from morphray.models.base.errors import MorphrayError

T = TypeVar("T")
_STARTUP_SECONDS = 1200
ONE_HEAP = {
    "MALLOC_MMAP_THRESHOLD_": str(1 << 28),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 28),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
"""Large arrays reuse each other's memory. Otherwise a tenth of the time goes on page faults."""


class CallFailedError(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


class Isolated(Generic[T]):
    """The callable that `build` returns, in a child process that is replaced when a call fails."""

    def __init__(self, build: Callable[[], Callable[..., T]]) -> None:
        self._build = build
        self._start()

    def __call__(self, *arguments: Any, seconds: float) -> T:
        try:
            self.wait_until_ready()
            result: T = self._exchange((seconds, arguments))
        except CallFailedError:
            self.close()
            self._start()
            raise
        return result

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()

    def _start(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            serve = f"from {__name__} import serve; serve({theirs.fileno()})"
            command = [sys.executable, "-P", "-c", serve]  # -P: no module of the user's hides one of ours
            self._process = subprocess.Popen(
                command,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env=ONE_HEAP | dict(os.environ),
            )
        self._pipe.send(self._build)
        self._ready = False

    def wait_until_ready(self) -> None:
        """A failure to start is never a document's fault."""
        for last_try in (False, True):
            try:
                self._ready = self._ready or self._exchange(None)
                return
            except CallFailedError as error:
                if last_try:
                    raise MorphrayError(f"cannot load the model or its analyser: {error.detail}") from None
                self.close()
                self._start()

    def _exchange(self, request: object) -> Any:
        try:
            if request:
                self._pipe.send(request)
            reply = self._pipe.recv()
        except (EOFError, OSError):
            code = self._process.wait()
            if code == -signal.SIGALRM:
                raise CallFailedError("hung", "it did not end within the time limit") from None
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            raise CallFailedError("crashed", f"the process ended: {cause}") from None
        if isinstance(reply, Exception):
            raise reply
        return reply


def serve(descriptor: int) -> None:
    """The child's life. The kernel ends it at an alarm, even while native code holds the GIL."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with Connection(descriptor) as pipe, suppress(EOFError, ConnectionError):  # the parent has gone
        try:
            signal.alarm(_STARTUP_SECONDS)
            function = pipe.recv()()
            gc.freeze()  # or each full collection would walk through all that was imported and loaded
            signal.alarm(0)
            pipe.send(True)
            while True:
                pipe.send(_call(function, *pipe.recv()))
        except MorphrayError as error:
            pipe.send(error)
        except Exception as error:
            pipe.send(CallFailedError("crashed", f"{type(error).__name__}: {error}"))


def _call(function: Callable[..., T], seconds: float, arguments: tuple[Any, ...]) -> T:
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return function(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
