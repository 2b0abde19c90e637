"""Shares out the networks' time: the most urgent job first, within a budget that is earned frame by frame."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from pipeline.analyzers.people.settings import SETTINGS

# Nominal costs on one core. Only their ratios matter.
FACE_MS, FACE_SEARCH_MS = 0.65, 1.8
RECROP_MS, HAND_MS, PALM_SEARCH_MS = 0.4, 4.4, 4.8
BODY_MS, BODY_SEARCH_MS = 7.5, 5.6


class Job(NamedTuple):
    urgency: float  # it is due from 1, and grows while it waits
    cost_ms: float
    run: Callable[[], None]


Jobs = Callable[[], Iterable[Job]]


class Scheduler:
    def __init__(self) -> None:
        self._credit_ms = SETTINGS.max_frame_ms

    def run(self, jobs: Jobs, people: int) -> None:
        """Do one frame's jobs. They are listed afresh after each, as one may bring on or settle another."""
        earned_ms = SETTINGS.budget_ms + SETTINGS.budget_per_other_ms * max(people - 1, 0)
        self._credit_ms = min(self._credit_ms + min(earned_ms, SETTINGS.max_budget_ms), SETTINGS.saved_ms)
        room_ms = SETTINGS.max_frame_ms
        while self._credit_ms > 0 and room_ms >= HAND_MS and (job := _most_urgent(jobs, room_ms)):
            job.run()
            room_ms -= job.cost_ms
            self._credit_ms -= job.cost_ms

    def run_all(self, jobs: Jobs) -> None:
        """Do all that is due, whatever it costs."""
        while job := _most_urgent(jobs, math.inf):
            job.run()


def _most_urgent(jobs: Jobs, room_ms: float) -> Job | None:
    due = (job for job in jobs() if job.urgency >= 1 and job.cost_ms <= room_ms)
    return max(due, key=lambda job: job.urgency, default=None)
