"""Keeps a library in a process of its own, so that a crash or a hang ends only that."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from peer_bench.libraries import Peer
from peer_bench.library import Library, Unavailable
from peer_bench.stopwatch import SET_UP_SECONDS, time_limit

Arguments = ParamSpec("Arguments")
Reply = TypeVar("Reply")

ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
LONGEST_REASON = 300


class PeerError(Exception):
    """Why a peer has no time, with the status that this gives it in a report."""

    def __init__(self, reason: str, status: str = "failed") -> None:
        super().__init__(reason, status)
        self.reason = reason
        self.status = status


def describe(error: Exception) -> str:
    kind = "out of memory" if isinstance(error, MemoryError) else type(error).__name__
    return " ".join(f"{kind}: {error}".split()).removesuffix(":")[:LONGEST_REASON]


def describe_exit(code: int) -> str:
    if code == -signal.SIGALRM:
        return "passed the time limit (--max-call-seconds)"
    if code == -signal.SIGKILL:
        return "its process was killed, as when memory runs out"
    if code < 0:
        return f"its process crashed: {signal.strsignal(-code)}"
    return f"its process ended with status {code}"


def load(peer: Peer) -> Library:
    try:
        with time_limit(SET_UP_SECONDS):
            return peer.load()
    except ModuleNotFoundError as error:
        raise PeerError(f"the Python module {error.name} is not installed", "skipped") from error
    except Unavailable as error:
        raise PeerError(str(error), "skipped") from error


def serve(peer: Peer, parent: Connection) -> None:
    """Answers requests until one fails, since an error can leave a library or its GPU unusable."""
    os.dup2(2, 1)  # Standard output is for the tables.
    os.environ.update(ONE_THREAD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    try:
        request = parent.recv()
        library = load(peer)
        while True:
            function, arguments, keywords = request
            parent.send(function(library, *arguments, **keywords))
            request = parent.recv()
    except (EOFError, BrokenPipeError):
        return
    except Exception as error:
        parent.send(error if isinstance(error, PeerError) else PeerError(describe(error)))


class Worker:
    """Starts the process at the first request, and again after a failure."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._running: tuple[BaseProcess, Connection] | None = None

    def ask(
        self,
        function: Callable[Concatenate[Library, Arguments], Reply],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Reply:
        """Calls the function with the library, in its process. Raises PeerError."""
        process, child = self._running = self._running or self._start()
        reply: Any
        try:
            child.send((function, arguments, keywords))
            reply = child.recv()
        except (EOFError, ConnectionError):
            process.join()
            reply = PeerError(describe_exit(process.exitcode or 0))
        if isinstance(reply, PeerError):
            self.close()
            raise reply
        return cast(Reply, reply)

    def close(self) -> None:
        if self._running:
            process, child = self._running
            process.kill()
            process.join()
            child.close()
        self._running = None

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        child, parent = context.Pipe()
        process = context.Process(target=serve, args=(self._peer, parent), daemon=True)
        process.start()
        parent.close()  # Otherwise the child's death would not end a wait for its reply.
        return process, child
