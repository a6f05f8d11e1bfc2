"""This module runs a function on many sessions, in a pool of worker processes.

The processes are started in the same way as that of `tokens.counter`.
"""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from subprocess import Popen
from typing import Any, NamedTuple, TypeVar

from inspector.model.errors import CancelledError, InspectorError, Progress
from inspector.tokens.counter import start_helper

Task = TypeVar("Task")
Result = TypeVar("Result")
SERVE = "TRANSCRIPT_INSPECTOR_WORKER"
WORTH_A_PROCESS = 32_000_000
"""Reading this many bytes takes about as long as starting a process."""
SHARE_OF_A_PROCESS = 4 * WORTH_A_PROCESS
"""A job is shared only among as many processes as get this many bytes each, so that starting them adds little."""
_AHEAD = 16
"""At most this many tasks for each worker are queued ahead of the consumer, which bounds the memory used."""
_BEAT = 0.05


class WorkerFailure(NamedTuple):
    cause: str


class _WorkerRequest(NamedTuple):
    work: Callable[[Any, Progress], Any]
    task: Any
    outcome: Future[Any]


def each(
    work: Callable[[Task, Progress], Result], tasks: Sequence[Task], weight: float, progress: Progress
) -> Generator[Result | WorkerFailure, None, None]:
    """Yield the result of `work` for each task, in order. Closing the generator ends the worker processes.

    `weight` is the size of the whole job, as bytes to read. A command does the work itself unless it can be shared
    among several processes. The window's threads also start a single process, so as not to hold Python's lock.
    """
    processes = min(max(1, int(weight / SHARE_OF_A_PROCESS)), _cores(), len(tasks))
    is_command = threading.current_thread() is threading.main_thread()
    if weight < WORTH_A_PROCESS or (is_command and processes == 1):
        for done, task in enumerate(tasks):
            yield _attempt(work, task, lambda share: progress((done + share) / len(tasks)))  # noqa: B023
            if is_command:
                gc.collect(0)  # A command runs with the collector off, and a session's objects have cycles.
        return
    queue: SimpleQueue[_WorkerRequest | None] = SimpleQueue()
    workers = [_Worker(queue) for _ in range(processes)]
    waiting: deque[Future[Any]] = deque()
    try:
        for done in range(len(tasks)):
            for task in tasks[done + len(waiting) : done + _AHEAD * len(workers)]:
                waiting.append(Future())
                queue.put(_WorkerRequest(work, task, waiting[-1]))
            progress(done / len(tasks))
            while not wait([waiting[0]], _BEAT).done:
                progress(done / len(tasks))
            yield waiting.popleft().result()
    finally:
        for worker in workers:
            worker.stop()
            queue.put(None)
        for worker in workers:
            worker.join()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _attempt(work: Callable[[Task, Progress], Result], task: Task, progress: Progress) -> Result | WorkerFailure:
    try:
        return work(task, progress)
    except CancelledError:
        raise
    except InspectorError as error:
        return WorkerFailure(str(error))
    except Exception as error:
        # One session must not stop the others. The error's text may quote it, so only its type is named.
        return WorkerFailure(f"Transcript Inspector failed on it ({type(error).__name__}).")


class _Worker(threading.Thread):
    """A `_Worker` is a thread that hands tasks to one process, and starts a new process if that one dies.

    A process may die of a session that is too large for memory.
    """

    def __init__(self, queue: SimpleQueue[_WorkerRequest | None]) -> None:
        super().__init__(daemon=True)
        self._queue, self._lock, self._stopped = queue, threading.Lock(), False
        self._process: Popen[bytes] | None = None
        self._has_answered = False
        self.start()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()

    def run(self) -> None:
        while request := self._queue.get():
            work, task, outcome = request
            try:
                outcome.set_result(self._ask((work, task)))
            except Exception:
                self._discard()
                with suppress(CancelledError):
                    # If no process could be started, this thread does the work, which is only slower.
                    ended = WorkerFailure("The process that was reading it ended.")
                    outcome.set_result(ended if self._has_answered else _attempt(work, task, self._check))
        self._discard()

    def _check(self, _: float) -> None:
        if self._stopped:
            raise CancelledError("Cancelled.")

    def _ask(self, request: object) -> object:
        with self._lock:
            if self._stopped:
                return None
            process = self._process = self._process or start_helper(SERVE)
        assert process.stdin and process.stdout
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        while not (answer := pickle.load(process.stdout)):
            self._has_answered = True
        return answer[0]

    def _discard(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError), process:
                pass


def serve() -> None:
    """Run as a worker process: do each task that arrives on standard input, until that closes.

    Ctrl+C is left to the parent process, which ends its workers.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    last_beat = time.monotonic()

    def send(answer: tuple[object, ...]) -> None:
        try:
            sys.stdout.buffer.write(pickle.dumps(answer))
            sys.stdout.buffer.flush()
        except OSError:
            os._exit(0)

    def beat(_: float) -> None:
        """Send a heartbeat now and then. Writing fails once the parent is gone, which ends this process."""
        nonlocal last_beat
        if time.monotonic() - last_beat > 10 * _BEAT:
            last_beat = time.monotonic()
            send(())

    send(())
    gc.disable()  # Collect once after each session, as automatic collections would take a sixth of the time.
    with suppress(EOFError):
        while True:
            work, task = pickle.load(sys.stdin.buffer)
            send((_attempt(work, task, beat),))
            gc.collect(0)
