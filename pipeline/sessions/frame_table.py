"""Which frames a session has: its frame table, squared with what its videos really hold."""

from array import array
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from pipeline.sessions.format import COLOR, DEPTH, FRAMES, FrameRow, read_lines, video_name
from pipeline.sessions.held_folder import HeldFolder
from pipeline.sessions.video_reader import VideoReader

ABSENT = -1  # in place of a byte: the frame has no such picture
UNKNOWN = 0  # the table has lost the frame, so the video is searched by time
_RAGGED_FRAMES = 3  # after a crash, the files end this far apart at most
_ROW = np.dtype([(name, np.int64) for name in ("time_ms", "shot", "dropped", COLOR, DEPTH)])


class FrameTable:
    def __init__(self, folder: HeldFolder, videos: Mapping[str, dict[int, str]], problems: list[str]) -> None:
        self.files: dict[int, str] = {}  # by time: the image that a frame came from
        self._folder = folder
        self._rows = self._read(folder.path / FRAMES, problems)
        if videos:
            self._square(videos, problems)
        self.times_ms = np.ascontiguousarray(self._rows["time_ms"])
        self.shots = np.ascontiguousarray(self._rows["shot"])
        self.dropped = self._rows["dropped"]

    def __len__(self) -> int:
        return len(self._rows)

    def byte(self, kind: str, index: int) -> int:
        return int(self._rows[kind][index])

    def has(self, kind: str) -> bool:
        return bool((self._rows[kind] != ABSENT).any())

    def nearest(self, time_s: float) -> int:
        after = min(int(np.searchsorted(self.times_ms, time_s * 1000)), len(self) - 1)
        before = max(0, after - 1)
        return before if 2000 * time_s <= self.times_ms[before] + self.times_ms[after] else after

    def shot_start_ms(self, index: int) -> int:
        return int(self.times_ms[np.searchsorted(self.shots, self.shots[index])])

    def _read(self, path: Path, problems: list[str]) -> NDArray[np.void]:
        numbers = array("q")
        if not path.is_file():
            problems.append(f"{FRAMES} is missing, so breaks and dropped frames are unknown.")
            return np.zeros(0, _ROW)
        last_ms = -1
        for _, row in read_lines(path, msgspec.json.Decoder(FrameRow, strict=False).decode, problems):
            if (time_ms := round(row.time * 1000)) > last_ms:
                last_ms = time_ms
                numbers.extend(
                    (time_ms, row.shot, row.dropped, row.color_at or ABSENT, row.depth_at or ABSENT)
                )
                if row.file is not None:
                    self.files[time_ms] = row.file
        return np.frombuffer(numbers, _ROW).copy()

    def _square(self, videos: Mapping[str, dict[int, str]], problems: list[str]) -> None:
        """Adds the frames that only the videos have, and takes away those that only the table has."""
        listed = len(self._rows)
        tails = {kind: self._tail(kind, files) for kind, files in videos.items()}
        last_ms = self._rows["time_ms"][-1] if listed else -1
        unlisted = sorted({time_ms for tail in tails.values() for time_ms in tail if time_ms > last_ms})
        added = np.zeros(len(unlisted), _ROW)
        added["time_ms"], added["shot"] = unlisted, self._rows["shot"][-1] if listed else 0
        rows = np.concatenate([self._rows, added])
        ends = {}
        for kind in (COLOR, DEPTH):
            end = int(np.searchsorted(rows["time_ms"], max(tails.get(kind, []), default=-1), side="right"))
            lost = np.count_nonzero(rows[kind][end:] != ABSENT)
            if kind in videos and lost > _RAGGED_FRAMES:
                until_s = rows["time_ms"][end] / 1000
                problems.append(f"{video_name(kind, 0)} is cut short: it ends at {until_s:.1f} s.")
            elif kind in videos and lost:
                ends[kind] = end
            rows[kind][end:] = ABSENT
        pictured = np.flatnonzero((rows[COLOR] != ABSENT) | (rows[DEPTH] != ABSENT))
        length = pictured[-1] + 1 if len(pictured) else 0
        self._rows = rows[: min([length, *(end for end in ends.values() if end >= length - _RAGGED_FRAMES)])]

    def _tail(self, kind: str, files: dict[int, str]) -> list[int]:
        """The times of a video's last frames, found without reading the rest of it."""
        times_ms, at = self._rows["time_ms"], self._rows[kind]
        with closing(VideoReader(kind, self._folder, files)) as reader:
            held = np.flatnonzero(reader.holds(times_ms, at))
            # The last keyframe that starts within the file may not end within it.
            earlier = held[at[held] != at[held[-1]]] if len(held) else held
            if len(earlier) and (
                tail := list(reader.times_from(int(times_ms[earlier[-1]]), int(at[earlier[-1]])))
            ):
                return tail
            return list(reader.times_from(0, UNKNOWN))
