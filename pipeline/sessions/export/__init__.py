"""Exports of a session for other tools. Each format has a module of its name, with a `write(job, path)`."""

from typing import Literal

Format = Literal["mp4", "csv", "mot", "coco"]

SUFFIXES: dict[Format, str] = {"mp4": ".mp4", "csv": ".csv", "mot": ".txt", "coco": ""}  # COCO is a folder
