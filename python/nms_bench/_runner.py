"""Runs a library in this process (Local), or in a child that may crash or hang (Worker)."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from nms_bench._contest import SET_UP_SECONDS, Entrant, Job, contest
from nms_bench._implementation import describe
from nms_bench._library import Library, Peer, Unavailable
from nms_bench._report import Json
from nms_bench._strategies import Strategy, strategies_for

ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class NoTime(Exception):
    """A library could not be timed. Carries the reason and the status for the report."""

    def __init__(self, reason: str, status: str = "failed") -> None:
        super().__init__(reason, status)
        self.reason = reason
        self.status = status


class Local:
    def __init__(
        self, name: str, library: Library, allow: Callable[[float], object] = lambda seconds: None
    ) -> None:
        self.name = name
        self.device = library.device
        self._library = library
        self._allow = allow

    def facts(self) -> tuple[dict[str, str], Json]:
        """The library's versions and its GPU."""
        return self._library.versions, self._library.gpu

    def strategies(self, job: Job) -> list[Strategy]:
        return strategies_for(self._library, job.boxes)

    def entrant(self, job: Job, strategy: Strategy) -> Entrant:
        return Entrant(self.name, self._library, strategy, job, self._allow)

    def time(self, job: Job, strategy: Strategy) -> Json:
        (result,) = contest(job, [self.entrant(job, strategy)])
        if result["status"] != "ok":
            raise NoTime(result["reason"])
        return result

    def close(self) -> None:
        pass


def _describe_exit(code: int) -> str:
    if code == -signal.SIGALRM:
        return "passed the time limit (--max-call-seconds)"
    if code == -signal.SIGKILL:
        return "its process was killed, as when memory runs out"
    if code < 0:
        return f"its process crashed: {signal.strsignal(-code)}"
    return f"its process ended with status {code}"


def _load(peer: Peer) -> Library:
    try:
        return peer.load()
    except ModuleNotFoundError as error:
        raise NoTime(f"the Python module {error.name} is not installed", "skipped") from error
    except Unavailable as error:
        raise NoTime(str(error), "skipped") from error


def _serve(name: str, peer: Peer, parent: Connection) -> None:
    """Answers requests until one fails, since an error can leave a library or its GPU unusable."""
    os.dup2(2, 1)  # Standard output is for the tables.
    os.environ.update(ONE_THREAD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process.
    # SIGALRM's default action ends the process even inside a library's native code.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    allow = partial(signal.setitimer, signal.ITIMER_REAL)
    try:
        method, arguments = parent.recv()
        allow(SET_UP_SECONDS)
        local = Local(name, _load(peer), allow)
        while True:
            reply = getattr(local, method)(*arguments)
            allow(0)
            parent.send(reply)
            method, arguments = parent.recv()
    except (EOFError, BrokenPipeError):
        return
    except Exception as error:
        parent.send(error if isinstance(error, NoTime) else NoTime(describe(error)))


class Worker:
    """The same interface as Local, in a child process that is restarted after a failure."""

    def __init__(self, name: str, peer: Peer) -> None:
        self.name = name
        self.device = peer.device
        self._peer = peer
        self._running: tuple[BaseProcess, Connection] | None = None

    def facts(self) -> tuple[dict[str, str], Json]:
        versions, gpu = self._ask("facts")
        return versions, gpu

    def strategies(self, job: Job) -> list[Strategy]:
        return list(self._ask("strategies", job))

    def time(self, job: Job, strategy: Strategy) -> Json:
        return dict(self._ask("time", job, strategy))

    def close(self) -> None:
        if self._running:
            process, child = self._running
            process.kill()
            process.join()
            child.close()
        self._running = None

    def _ask(self, method: str, *arguments: object) -> Any:
        process, child = self._running = self._running or self._start()
        try:
            child.send((method, arguments))
            reply = child.recv()
        except (EOFError, ConnectionError):
            process.join()
            reply = NoTime(_describe_exit(process.exitcode or 0))
        if isinstance(reply, NoTime):
            self.close()
            raise reply
        return reply

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        child, parent = context.Pipe()
        process = context.Process(target=_serve, args=(self.name, self._peer, parent), daemon=True)
        process.start()
        parent.close()  # Otherwise the child's death would not end a wait for its reply.
        return process, child


Runner = Local | Worker
