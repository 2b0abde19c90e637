"""The models that run: those that are wanted, those that they require, and their shares of the cores."""

import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pkgutil import resolve_name

from pipeline.engine.ring import Ring
from pipeline.engine.worker import Worker
from pipeline.errors import KinesightError
from pipeline.frame import Frame, Result
from pipeline.model.requirements import with_required
from pipeline.model.spec import ModelSpec
from pipeline.notice import Notice
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

_MAX_MODEL_THREADS = 4


class Team:
    """One thread changes it. Its dictionaries are replaced, never changed, so any thread may read them."""

    def __init__(
        self,
        source: SourceInfo,
        ring: Ring,
        publish: Callable[[str, Result], None],
        notify: Callable[[Notice], None],
    ) -> None:
        self.workers: dict[str, Worker] = {}
        self.wanted: dict[str, Worker] = {}  # those whose results are published, in that order
        self._source, self._ring, self._publish, self._notify = source, ring, publish, notify
        self._retired: list[Worker] = []  # stopped, and perhaps still busy with a frame

    def arrange(self, wanted: Sequence[ModelSpec], options: Options, anew: Collection[str] = ()) -> None:
        """Starts, stops and reconfigures workers until these models run, and no others than they require."""
        needed = with_required(wanted, self._source, options)
        live = not self._ring.lossless
        options = replace(options, threads=_thread_share(needed, live), offline=not live)
        # A model that is started anew gives those that it requires another try.
        retried = with_required((spec for spec in wanted if spec.name in anew), self._source, options)
        workers: dict[str, Worker] = {}
        for spec in needed:
            required = spec.requires(self._source, options)
            # The last of them in order has the others' results before it, if it requires those too.
            leads = [] if spec.every_frame else [w for name, w in workers.items() if name in required]
            lead, worker = leads[-1] if leads else None, self.workers.get(spec.name)
            restart = spec.name in anew and spec.name in self.wanted
            if (
                worker is None
                or restart
                or worker.lead is not lead
                or (spec in retried and not worker.active)
            ):
                if refusal := spec.refusal(self._source, options):
                    raise KinesightError(refusal)
                analyzer = resolve_name(spec.analyzer)(self._source, options)
                worker = Worker(
                    spec, analyzer, self._ring, lead, self._upstream, self._publish_wanted, self._notify
                )
            workers[spec.name] = worker
        self._adopt(workers, [spec.name for spec in wanted], options)

    def stop(self) -> None:
        for worker in self.workers.values():
            worker.stop()

    def join(self, deadline: float) -> None:
        """Waits for every worker that was ever started, until that `time.monotonic()`."""
        for worker in (*self.workers.values(), *self._retired):
            worker.thread.join(max(0.0, deadline - time.monotonic()))

    def clear(self) -> None:
        self.workers, self.wanted, self._retired = {}, {}, []

    def _adopt(self, workers: dict[str, Worker], wanted: Sequence[str], options: Options) -> None:
        before = list(self.workers.values())
        leaving = [worker for worker in before if worker not in workers.values()]
        for worker in leaving:
            worker.stop()
        self._retired = [worker for worker in (*self._retired, *leaving) if worker.thread.is_alive()]
        for worker in workers.values():
            worker.inputs = (*worker.spec.requires(self._source, options), *worker.spec.uses)
        self.wanted = {name: workers[name] for name in wanted}
        self.workers = self.wanted | workers
        for worker in workers.values():
            if worker in before:
                worker.reconfigure(options)
            else:
                worker.thread.start()

    def _publish_wanted(self, name: str, result: Result) -> None:
        if name in self.wanted:
            self._publish(name, result)

    def _upstream(self, reader: Worker, frame: Frame) -> Mapping[str, Result]:
        workers = {name: worker for name, worker in self.workers.items() if name in reader.inputs}
        if self._ring.lossless:
            for worker in workers.values():
                worker.await_frame(frame.position, None)
        return results_at(frame, workers)


def results_at(frame: Frame, workers: Mapping[str, Worker]) -> dict[str, Result]:
    found = {name: worker.result_at(frame.position) for name, worker in workers.items()}
    return {name: result for name, result in found.items() if result is not None}


def _thread_share(specs: Sequence[ModelSpec], live: bool) -> int:
    """Threads for each model. Live, one core is kept for capture, recording, the window and quick models."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    sharing = sum(not spec.every_frame for spec in specs)
    return max(1, min(_MAX_MODEL_THREADS, (cores - live) // max(1, sharing)))
