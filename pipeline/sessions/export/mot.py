"""Tracks in the text format of the MOT Challenge, whose frames count from 1."""

from pathlib import Path

from pipeline.sessions.export.boxes import Boxes
from pipeline.sessions.export.job import Job


def write(job: Job, path: Path) -> None:
    with path.open("w", encoding="ascii", newline="\n") as file:
        for index, _, boxes in Boxes(job).by_frame():
            for found in boxes:
                if found.track is not None:
                    fields = (
                        index - job.frames.start + 1,
                        found.track,
                        *found.xywh,
                        found.box.score,
                        found.class_id,
                        -1,
                        -1,
                    )
                    file.write(",".join(map(str, fields)) + "\n")
        if not file.tell():
            job.problems.append("The session has no tracks, so the file is empty.")
