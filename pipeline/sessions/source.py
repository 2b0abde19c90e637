"""A session as a source of frames, each with the results that were stored for it."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from pipeline.frame import Frame
from pipeline.memory import content_key
from pipeline.sessions.format import COLOR, DEPTH, SessionError
from pipeline.sessions.frame_table import ABSENT
from pipeline.sessions.session import Session, open_session
from pipeline.sessions.stored import StoredResults
from pipeline.sessions.video_reader import VideoReader
from pipeline.sources.base import Damaged, Source, SourceError, SourceInfo, check_size


class SessionSource(Source):
    """It only reads. `Frame.epoch` is the frame's shot, which rises at each break that was recorded."""

    session: Session  # set by `open`

    def __init__(self, folder: Path | str | Session) -> None:
        self._folder = folder
        self._videos: dict[str, VideoReader] = {}
        self._stored: StoredResults | None = None

    def open(self) -> None:
        self.close()
        try:
            session = self._folder if isinstance(self._folder, Session) else open_session(self._folder)
        except SessionError as error:
            raise SourceError(str(error)) from error
        self.session = session
        name, facts = session.folder.name, session.header.source
        self._videos = {
            kind: VideoReader(kind, session.held, files) for kind, files in session.videos.items()
        }
        self._stored = StoredResults(session.log)
        self._next = 0
        self._read_last = dict.fromkeys(self._videos, -2)
        self._losing = False
        indices = range(len(session.frames) if self._videos else 0)
        self._held = first = next(filter(None, map(self.frame_at, indices)), None)
        if first is None:
            self.close()
            cause = " ".join(session.problems) or "The recording ended before its first frame was written."
            raise SourceError(f"{name} has no frame to show. {cause}")
        check_size(name, *first.size_wh)
        self.info = SourceInfo(
            name=name,
            key=content_key(session.folder / min(min(files.values()) for files in session.videos.values())),
            path=session.folder,
            size_wh=first.size_wh,
            fps=session.fps,
            has_color=first.color_rgb is not None,
            has_depth=session.frames.has(DEPTH),
            depth_registered=facts.depth_registered,
            duration_s=session.duration_s,
            frame_count=len(session.frames),
            photos=facts.photos,
            pixel_aspect=facts.pixel_aspect,
            started_at=session.header.started_at,
            calibration=session.calibration,
            warnings=(f"{name}: {' '.join(session.problems)}",) if session.problems else (),
        )

    def read(self) -> Frame | None:
        while self._next < len(self.session.frames):
            index, held, self._held = self._next, self._held, None
            frame = held if held is not None and held.index == index else self.frame_at(index)
            was_losing, self._losing = self._losing, not self._is_whole(frame, index)
            if self._losing and not was_losing:
                self._held = frame
                time_s = self.session.frames.times_ms[index] / 1000
                raise Damaged(f"{self.info.name} has pictures that cannot be decoded, from {time_s:.1f} s.")
            self._next += 1
            if frame is not None:
                return frame
        return None

    def seek(self, time_s: float) -> None:
        self._next = self.session.frames.nearest(time_s)

    def close(self) -> None:
        for video in self._videos.values():
            video.close()
        if self._stored is not None:
            self._stored.close()
        self._videos, self._stored = {}, None

    def frame_at(self, index: int, depth: bool = True) -> Frame | None:
        """Any frame by its number, or None if its pictures are lost. Reading in order is quickest.

        Without `depth`, which is the slower to decode, only a frame that has no colour gets it.
        """
        assert self._stored is not None, "the source is not open"
        table = self.session.frames
        time_ms, shot = int(table.times_ms[index]), int(table.shots[index])
        color_rgb = self._picture(COLOR, index, time_ms)
        depth_mm = self._picture(DEPTH, index, time_ms) if depth or color_rgb is None else None
        if color_rgb is None and depth_mm is None:
            return None
        stored = self._stored.at(time_ms, shot, table.shot_start_ms(index))
        file, aspect = table.files.get(time_ms), self.session.header.source.pixel_aspect
        return Frame(index, time_ms / 1000, color_rgb, depth_mm, file, stored, shot, pixel_aspect=aspect)

    def _picture(self, kind: str, index: int, time_ms: int) -> NDArray[Any] | None:
        at = self.session.frames.byte(kind, index)
        if at == ABSENT or kind not in self._videos:
            return None
        follows, self._read_last[kind] = index == self._read_last[kind] + 1, index
        return self._videos[kind].read(time_ms, at, follows)

    def _is_whole(self, frame: Frame | None, index: int) -> bool:
        pictures = {COLOR: frame and frame.color_rgb, DEPTH: frame and frame.depth_mm}
        return all(
            picture is not None or self.session.frames.byte(kind, index) == ABSENT
            for kind, picture in pictures.items()
        )
