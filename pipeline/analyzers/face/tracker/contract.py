"""What the two trackers have in common. Importing it compiles nothing."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.face.tracker.pose import Bytes, Pose

Depth = NDArray[np.uint16]


@dataclass(frozen=True, slots=True)
class FaceDetail:
    """What the tracker knows, for show. All pictures are 2-D, 0 to 255."""

    skin_map: Bytes  # Bright where the colour is the face's own.
    positives: tuple[Bytes, ...]  # The latest 20x20 patches learned as the face, oldest first.
    negatives: tuple[Bytes, ...]


@dataclass(frozen=True, slots=True)
class Match:
    pose: Pose
    confidence: float


class Tracker(Protocol):
    def update(self, rgb: Bytes, elapsed_s: float, depth_mm: Depth | None = None) -> Match | None:
        """Where the face is in the next frame, or None if it is not there. Depth is registered to colour."""

    def interrupt(self, zoom: float = 1.0) -> None:
        """The next frame does not follow from the last, and is `zoom` times its size."""

    def detail(self, rgb: Bytes) -> FaceDetail: ...
