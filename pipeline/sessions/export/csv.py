"""Every event and label of a session as one table, with a row for each vehicle."""

import csv
import heapq
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec

from pipeline.sessions.export.job import Job
from pipeline.text import csv_cell

Row = dict[str, Any]

_COLUMNS = (
    *("type", "frame", "time", "clock", "label", "id", "state", "active", "confidence"),
    *("x1", "y1", "x2", "y2", "x", "y", "distance_m", "speed_kmh", "start", "end"),
    *("line", "direction", "action", "model", "reused", "file"),
)
_SPREAD = {"xyxy": ("x1", "y1", "x2", "y2"), "xy": ("x", "y")}
_USER_TEXT = ("label", "file", "action", "model")


def write(job: Job, path: Path) -> None:
    started_at = job.session.header.started_at
    # The byte order mark tells Excel that the text is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for row in heapq.merge(_event_rows(job), _label_rows(job), key=lambda row: row["time"]):
            for name, columns in _SPREAD.items():
                if row.get(name):
                    row.update(zip(columns, row[name], strict=True))
            for name in _USER_TEXT:
                if row.get(name):
                    row[name] = csv_cell(row[name])
            if started_at is not None:
                row["clock"] = (started_at + timedelta(seconds=row["time"])).isoformat(
                    timespec="milliseconds"
                )
            writer.writerow(map(row.get, _COLUMNS))


def _event_rows(job: Job) -> Iterator[Row]:
    for event in job.events():
        row = msgspec.to_builtins(event)
        # A frame with no vehicles keeps its row, which tells it from one that was not analysed.
        for found in row.pop("objects", None) or [None]:
            yield row | found | {"confidence": found["score"]} if found else row


def _label_rows(job: Job) -> Iterator[Row]:
    for label in job.labels:
        end_s = label.end_or(job.session.duration_s)
        if label.start <= job.last_ms / 1000 and end_s >= job.first_ms / 1000:
            place = {"frame": job.session.frames.nearest(label.start), "time": label.start}
            yield {"type": "label", **place, "label": label.label, "start": label.start, "end": label.end}
