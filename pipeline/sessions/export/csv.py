"""Every event and label of a session as one table."""

import csv
import heapq
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from pipeline.events import Row
from pipeline.sessions.export.job import Job
from pipeline.text import csv_cell

# Every export has these, in this order. An event's own `columns` follow them.
_COLUMNS = (
    *("type", "frame", "time", "clock", "label", "id", "state", "active", "confidence"),
    *("x1", "y1", "x2", "y2", "x", "y", "distance_m", "speed_kmh", "start", "end"),
    *("line", "direction", "action", "model", "reused", "file"),
)
_SPREAD = {"xyxy": ("x1", "y1", "x2", "y2"), "xy": ("x", "y")}


def write(job: Job, path: Path) -> None:
    started_at = job.session.header.started_at
    added = (name for series in job.session.log.series.values() for name in series.kind.columns)
    header = list(dict.fromkeys([*_COLUMNS, *added]))
    event_rows = (row for event in job.events() for row in event.rows())
    # The byte order mark tells Excel that the text is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for row in heapq.merge(event_rows, _label_rows(job), key=lambda row: row["time"]):
            for name, columns in _SPREAD.items():
                if row.get(name):
                    row.update(zip(columns, row[name], strict=True))
            if started_at is not None:
                row["clock"] = (started_at + timedelta(seconds=row["time"])).isoformat(
                    timespec="milliseconds"
                )
            writer.writerow(
                csv_cell(cell) if isinstance(cell, str) else cell for cell in map(row.get, header)
            )


def _label_rows(job: Job) -> Iterator[Row]:
    for label in job.labels:
        end_s = label.end_or(job.session.duration_s)
        if label.start <= job.last_ms / 1000 and end_s >= job.first_ms / 1000:
            place = {"frame": job.session.frames.nearest(label.start), "time": label.start}
            yield {"type": "label", **place, "label": label.label, "start": label.start, "end": label.end}
