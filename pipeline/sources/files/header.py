"""What a video's header says of its rate, length and clock time, weighed against its first packets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import av

from pipeline.options import MAX_FPS
from pipeline.sources.files.timestamps import MAX_OWN_FPS, even_step, is_raw

_RATE_SLACK = 1.1  # rates within this ratio agree


@dataclass(frozen=True, slots=True)
class Header:
    container: av.container.InputContainer
    stream: av.VideoStream
    packets: Sequence[av.Packet[Any]]  # the first few; none of a live stream

    @property
    def _kind(self) -> str:
        return self.container.format.name.partition(",")[0]

    @property
    def _tags(self) -> dict[str, str]:
        return {name.lower(): value for name, value in self.container.metadata.items()}

    @property
    def _stamps(self) -> list[int]:
        return [packet.pts for packet in self.packets if packet.pts is not None]

    @property
    def stamped_as_decoded(self) -> bool:
        """Whether the codec may reorder frames, and their timestamps show none of it."""
        return bool(self.stream.cctx.has_b_frames and self._stamps and self._stamps == sorted(self._stamps))

    @property
    def _codec_fps(self) -> float | None:
        """The rate that is written in the frames themselves."""
        fps = float(self.stream.cctx.framerate or 0)
        return fps if 0 < fps <= MAX_OWN_FPS else None

    @property
    def fps(self) -> float:
        """The nominal rate of the timestamps."""
        if is_raw(self.container):
            return self._codec_fps or 25.0
        fps = float(self.stream.average_rate or self.stream.guessed_rate or 30)
        # An MP4's rate is worked out from all its frames. Others' is only a claim.
        if self._kind != "mov" and (step := even_step(self._stamps)) and self.stream.time_base:
            measured = 1 / step / float(self.stream.time_base)
            fps = measured if _differ(measured, fps) else fps
        return fps if fps <= MAX_FPS else 30.0  # a clock rate, stated in place of a frame rate

    @property
    def truer_fps(self) -> float | None:
        """An AVI has one rate in place of timestamps. A lower one in its frames is the camera's."""
        own = self._codec_fps
        return own if self._kind == "avi" and own and own * _RATE_SLACK < self.fps else None

    @property
    def _capture_fps(self) -> float | None:
        """Of Android's slow motion and time lapse."""
        with suppress(KeyError, ValueError):
            fps = float(self._tags["com.android.capture.fps"])
            return fps if fps > 0 and _differ(fps, self.fps, 1.9) else None
        return None

    def doubt_about_rate(self, name: str) -> str | None:
        if is_raw(self.container) and self._codec_fps is None:
            return (
                f"{name} states no frame rate, so {self.fps:g} fps is assumed. Give the true one with --fps."
            )
        if fps := self.truer_fps:
            return (
                f"{name} plays at the {fps:.4g} fps of its frames, not the {self.fps:.4g} of its header. "
                "--fps changes that."
            )
        if fps := self._capture_fps:
            return (
                f"{name} was filmed at {fps:.4g} fps and plays at {self.fps:.4g}. "
                f"For true times, add --fps {fps:.4g}."
            )
        return None

    @property
    def duration_s(self) -> float | None:
        stream, time_base = self.stream, float(self.stream.time_base or 0)
        stated_s = (stream.duration or 0) * time_base or (self.container.duration or 0) / av.time_base
        # These state when their clock ends, and it may start late. An MP4 in fragments states no frame count.
        if self.packets and (
            self._kind in ("matroska", "asf") or (self._kind == "mov" and not stream.frames)
        ):
            first = self.packets[0]
            start_s = ((first.pts if first.dts is None else first.dts) or 0) * time_base
            stated_s -= start_s if 0 < start_s < stated_s else 0
        return stated_s or None

    @property
    def frame_count(self) -> int | None:
        """The stated count takes in what an edit list cuts, and an AVI's empty frames."""
        if (duration_s := self.duration_s) is None:
            return None
        by_rate = round(duration_s * self.fps)
        return min(self.stream.frames or by_rate, by_rate)

    @property
    def started_at(self) -> datetime | None:
        """An iPhone's own tag outlasts editing, and has the time zone. Android stamps the end."""
        tags = self._tags
        if filmed := _time(tags.get("com.apple.quicktime.creationdate")):
            return filmed if filmed.tzinfo else filmed.astimezone()
        if (created := _time(tags.get("creation_time"))) is None:
            return None
        if "com.android.version" in tags:
            played_s = (self.container.duration or 0) / av.time_base
            created -= timedelta(seconds=played_s * self.fps / (self._capture_fps or self.fps))
        return created.astimezone()


def _differ(a: float, b: float, slack: float = _RATE_SLACK) -> bool:
    return max(a, b) > slack * min(a, b)


def _time(text: str | None) -> datetime | None:
    with suppress(ValueError):
        stated = datetime.fromisoformat((text or "").partition(";")[0])  # FFmpeg lists a repeated tag
        return stated if 1990 < stated.year < 3000 else None  # cameras without a clock write their epoch
    return None
