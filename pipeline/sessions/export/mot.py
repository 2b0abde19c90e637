"""Tracks in the text format of the MOT Challenge, whose frames count from 1."""

from pathlib import Path

from pipeline.sessions.export.boxes import Boxes
from pipeline.sessions.export.job import Job

_NO_WORLD_XYZ = (-1, -1, -1)  # TrackEval takes the first for a class, and refuses any but a pedestrian


def write(job: Job, path: Path) -> None:
    with path.open("w", encoding="ascii", newline="\n") as file:
        for index, _, boxes in Boxes(job).by_frame():
            for found in boxes:
                if found.track is not None:
                    frame = index - job.frames.start + 1
                    fields = (frame, found.track, *found.xywh, found.box.score, *_NO_WORLD_XYZ)
                    file.write(",".join(map(str, fields)) + "\n")
        if not file.tell():
            job.problems.append("The session has no tracks, so the file is empty.")
