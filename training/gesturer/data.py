"""Gathers people and rooms from folders of either kind."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.errors import KinesightError
from training.gesturer.clips import Take
from training.gesturer.own_data import own_rooms, own_takes
from training.gesturer.public_data import public_rooms, public_takes
from training.gesturer.rooms import Room


def training_data(folders: Sequence[Path]) -> tuple[list[Take], list[Room]]:
    """The training part of the public data, and all of a user's own recordings."""
    takes: list[Take] = []
    rooms: list[Room] = []
    for folder in folders:
        if not folder.is_dir():
            raise KinesightError(f"{folder} is not a folder.")
        public = next((path for path in (folder / "depth", folder) if (path / "utd_mhad").is_dir()), None)
        new_rooms = public_rooms(public, "train") if public else own_rooms(folder)
        new_takes = public_takes(public, "train") if public else own_takes(folder)
        if not new_rooms and not new_takes:
            raise KinesightError(
                f"{folder} has no recordings in folders named gestures, bystanders and rooms."
            )
        takes, rooms = takes + new_takes, rooms + new_rooms
    if not any(take.role == "gesture" for take in takes):
        raise KinesightError("there is no recording of a gesture. Put one in a folder named gestures.")
    if not rooms:
        raise KinesightError("there is no recording of an empty room. Put one in a folder named rooms.")
    return takes, rooms
