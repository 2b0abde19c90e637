"""Runs pieces on this machine's cores or on a Dask cluster, and stores each as soon as it is done."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Literal, Self

from pipeline.counting.pieces import Outcome, Stopped, Task, analyse
from pipeline.errors import KinesightError, describe
from pipeline.traffic.study import Study

_CONNECT_S = 10
_MOST_PROCESSES = 61  # Windows can wait for no more


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Closing it gives up the pieces that are under way."""

    def __init__(
        self,
        study: Study,
        tasks: Sequence[Task],
        jobs: int,
        kind: Literal["threads", "processes"] = "processes",
        scheduler: str | None = None,
    ) -> None:
        self.total_s = sum(task.duration_s for task in tasks)
        self._study, self._stack = study, ExitStack()
        self._done_s: dict[Task, float] = {}
        self._finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
        self._closed = False
        self._waiting: dict[Future[Outcome], Task] = {}
        if not tasks:
            return
        jobs = min(jobs, len(tasks), _MOST_PROCESSES)
        threaded = scheduler is None and (kind == "threads" or jobs == 1)
        executor = self._cluster(scheduler) if scheduler else self._pool(jobs, threaded)
        for task in tasks:
            future = executor.submit(analyse, task, partial(self._pulse, task) if threaded else None)
            self._waiting[future] = task
            future.add_done_callback(self._finished.put)

    @property
    def left(self) -> int:
        """How many pieces are still to be stored."""
        return len(self._waiting)

    @property
    def done_s(self) -> float:
        return sum(list(self._done_s.values()))

    def collect(self, timeout_s: float) -> Iterator[str]:
        """Stores the pieces that are done, or waits that long for one. Gives the cause of each failure."""
        with suppress(Empty):
            while True:
                future, timeout_s = self._finished.get(timeout=timeout_s), 0
                task = self._waiting.pop(future)
                self._done_s[task] = task.duration_s
                outcome = _outcome(future, task)
                if outcome.findings is not None:
                    self._study.add(outcome.piece, outcome.findings, replacing=True)
                elif outcome.failure is not None:
                    yield outcome.failure

    def close(self) -> None:
        self._closed = True
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pulse(self, task: Task, done_s: float) -> None:
        if self._closed:
            raise Stopped
        self._done_s[task] = min(done_s, task.duration_s)

    def _pool(self, jobs: int, threaded: bool) -> Executor:
        pool: Executor
        if threaded:
            pool = ThreadPoolExecutor(jobs, "counting")
        else:
            pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _serve_parent)
        self._stack.callback(pool.shutdown, cancel_futures=True)
        if not threaded:
            others = set(multiprocessing.active_children())
            self._stack.callback(_kill_children, others)
        return pool

    def _cluster(self, scheduler: str) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise KinesightError(
                "--scheduler needs Dask. Install Kinesight with its `cluster` extra."
            ) from None
        try:
            client = self._stack.enter_context(Client(scheduler, timeout=_CONNECT_S, set_as_default=False))
        except (OSError, ValueError) as error:
            raise KinesightError(f"no Dask scheduler answers at {scheduler}: {error}") from None
        executor: Executor = client.get_executor(pure=False)
        return executor


def _outcome(future: Future[Outcome], task: Task) -> Outcome:
    try:
        return future.result()
    except BrokenExecutor:
        cause = "a worker process died, perhaps for want of memory. Try again with fewer --jobs."
        return Outcome(task.piece, failure=cause)
    except Exception as error:  # whatever a cluster makes of a lost worker or scheduler
        return Outcome(
            task.piece, failure=f"{task.stretches[-1].clip.name} was not finished: {describe(error)}"
        )


def _kill_children(spared: Collection[object]) -> None:
    for child in multiprocessing.active_children():
        if child not in spared:
            child.kill()


def _serve_parent() -> None:
    """Ctrl-C is the parent's to act on, and a worker does not outlive that."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
